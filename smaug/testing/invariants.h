#pragma once

#include "backends/scratchpad/schedule.h"

namespace smaug::testing {

/// Plans, times and runs `graph`, and says which invariant of docs/architecture.md that breaks, if
/// any. Its program is held whole and reordered, so keep the graph small.
std::optional<std::string> brokenInvariant(const Graph& graph, const Hardware& hardware,
                                           const PlanOptions& options, uint64_t seed = 0);

}  // namespace smaug::testing
