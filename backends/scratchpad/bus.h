#pragma once

#include "backends/scratchpad/hardware/machine.h"

namespace smaug {

/// The memory system that all queues share. Transfers are booked in program order, which is not the
/// order of time: a load that runs ahead uses the gaps between the stores booked before it.
class Bus {
 public:
  explicit Bus(int cores) : mostGaps_(std::min<size_t>(kGapsPerCore * cores, kMostGaps)) {}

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
    if (start > busyUntil_) gaps_.push_back({busyUntil_, start});
    if (gaps_.size() > mostGaps_)
      gaps_.erase(gaps_.begin(), gaps_.end() - std::ptrdiff_t(mostGaps_));
    return busyUntil_ = std::max(start, busyUntil_) + cycles;
  }

  /// Calls `visit` on every time that later bookings depend on.
  template <class Visit>
  void forEachTime(Visit visit) {
    visit(busyUntil_);
    for (Interval& gap : gaps_) {
      visit(gap.begin);
      visit(gap.end);
    }
  }

 private:
  /// No transfer runs so far ahead that it could use older gaps.
  static constexpr size_t kGapsPerCore = 8, kMostGaps = 256;

  size_t mostGaps_;
  Cycles busyUntil_ = 0;
  std::vector<Interval> gaps_;
};

}  // namespace smaug
