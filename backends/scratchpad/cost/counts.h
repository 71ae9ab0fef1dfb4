#pragma once

#include "backends/scratchpad/hardware/machine.h"

namespace smaug {

/// The largest count of cycles or bytes. A few such counts can be added without overflow.
constexpr int64_t kMaxCount = int64_t{1} << 60;

inline void checkCount(bool fits) {
  require(fits, "a count of cycles or bytes passes the limit of 2^60");
}

/// total += each x times
inline void addTimes(int64_t& total, int64_t each, int64_t times) {
  const __int128 sum = total + __int128{each} * times;
  checkCount(sum <= kMaxCount);
  total = static_cast<int64_t>(sum);
}

inline void addTimes(Activity& total, const Activity& each, int64_t times) {
  total.weightedMacs += each.weightedMacs * static_cast<double>(times);
  total.weightedVectorOps += each.weightedVectorOps * static_cast<double>(times);
  for (int pad = 0; pad < kMaxScratchpads; ++pad)
    addTimes(total.scratchpadBytes[pad], each.scratchpadBytes[pad], times);
  addTimes(total.dramBytes, each.dramBytes, times);
  addTimes(total.cacheBytes, each.cacheBytes, times);
  addTimes(total.hostCycles, each.hostCycles, times);
}

}  // namespace smaug
