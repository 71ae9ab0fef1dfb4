#pragma once

#include "backends/scratchpad/hardware/machine.h"

namespace smaug {

/// The memory system that all queues share. Transfers are booked in program order, which is not the
/// order of time: a load that runs ahead uses the gaps between the stores booked before it.
class Bus {
 public:
  /// Takes `cycles` of idle time from `start` on, and returns when the last of them ends.
  Cycles book(Cycles start, Cycles cycles) {
    if (cycles == 0) return start;
    auto gap = gaps_.end();
    while (gap != gaps_.begin() && (gap - 1)->end > start) --gap;
    while (gap != gaps_.end()) {
      const Interval before{gap->begin, std::max(start, gap->begin)};
      const Cycles end = std::min(before.end + cycles, gap->end);
      cycles -= end - before.end;
      gap->begin = end;
      if (gap->empty()) gap = gaps_.erase(gap);
      if (!before.empty()) gap = gaps_.insert(gap, before) + 1;
      if (cycles == 0) return end;
    }
    if (gaps_.size() >= kMostGaps) gaps_.erase(gaps_.begin(), gaps_.end() - kMostGaps / 2);
    if (start > busyUntil_) gaps_.push_back({busyUntil_, start});
    return busyUntil_ = std::max(start, busyUntil_) + cycles;
  }

 private:
  /// No transfer runs so far ahead that it could use older gaps.
  static constexpr size_t kMostGaps = 64;

  Cycles busyUntil_ = 0;
  std::vector<Interval> gaps_;
};

}  // namespace smaug
