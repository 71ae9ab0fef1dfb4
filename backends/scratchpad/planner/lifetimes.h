#pragma once

#include "backends/scratchpad/planner/tiler.h"

namespace smaug {

/// How the nests of a workload use one buffer.
struct Lifetime {
  int firstUse = -1, lastUse = -1, writers = 0;
  /// The scratchpad that could hold it for all its uses, or -1, and the room that it would take.
  int scratchpad = -1;
  int64_t bytes = 0;
  /// The least that its uses move if it stays in DRAM.
  double traffic = 0;
};

/// One for each buffer.
std::vector<Lifetime> lifetimesOf(const Workload& workload, const Tiler& tiler);

}  // namespace smaug
