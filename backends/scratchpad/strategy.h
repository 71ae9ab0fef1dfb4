#pragma once

#include <functional>

#include "backends/scratchpad/hardware/machine.h"
#include "backends/scratchpad/plan.h"
#include "core/workload.h"

namespace smaug {

/// One nest to tile, in the room that the rest of the network leaves it.
struct TilingProblem {
  const Workload& workload;
  const Nest& nest;
  const Machine& machine;
  Objective objective = Objective::Cycles;
  /// Free bytes in each scratchpad.
  ScratchpadBytes capacity{};
  /// A bit for each operand that lies whole in a scratchpad already, and needs no buffer.
  uint32_t resident = 0;
  /// The user's choices for this nest, if any. They override a strategy's.
  const NestPlan* forced = nullptr;
};

/// The whole nest as one tile, in declared order, single buffered: a start for a strategy to edit.
Tiling wholeTiling(const Nest& nest);

/// The same with the smallest tiles, which need the least room of all.
Tiling smallestTiling(const Nest& nest);

/// The bytes that `tiling` needs in each scratchpad.
ScratchpadBytes footprint(const TilingProblem& problem, const Tiling& tiling);

/// Why `tiling` cannot run, or nothing if it can.
std::optional<std::string> whyInvalid(const TilingProblem& problem, const Tiling& tiling);

/// Proposes tilings; the planner checks them and takes the best on the timeline. It returns none if
/// nothing fits. It is asked once for nests of equal shape, and must give equal answers each time.
using Strategy = std::function<std::vector<Tiling>(const TilingProblem&)>;

/// Define one at namespace scope to make a strategy known by name.
struct RegisterStrategy {
  RegisterStrategy(const std::string& name, Strategy strategy);
};

/// Refuses an unknown name.
const Strategy& findStrategy(std::string_view name);
std::vector<std::string> strategyNames();

/// The default strategy, "search": branch and bound. The best tiling comes first.
std::vector<Tiling> searchTilings(const TilingProblem& problem);

}  // namespace smaug
