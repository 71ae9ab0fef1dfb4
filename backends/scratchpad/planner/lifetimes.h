#pragma once

#include "backends/scratchpad/planner/residents.h"
#include "backends/scratchpad/planner/tiler.h"

namespace smaug {

/// How the nests of a workload use one buffer.
struct Lifetime {
  int firstUse = -1, lastUse = -1, writers = 0;
  /// The scratchpad that could hold it for all its uses, or -1, and the room that it would take.
  int scratchpad = -1;
  int64_t bytes = 0;
  /// The least that its uses still to come move if it stays in DRAM.
  double traffic = 0;

  /// Whether a chain of the nests from `first` to before `end` would pass it on in a window.
  bool isWindowOf(int first, int end) const {
    return writers > 0 && firstUse >= first && firstUse + 1 < end;
  }
};

/// The lifetime of each buffer, as the planner passes through the nests.
class Lifetimes {
 public:
  Lifetimes(const Workload& workload, const Tiler& tiler);

  const Lifetime& operator[](int buffer) const { return lifetimes_[buffer]; }
  /// Takes the uses by `nest` out of the traffic to come.
  void pass(int nest) { addTraffic(nest, -1); }
  /// The least that the nests to come move, if only `residents` are on chip.
  double trafficWith(const Residents& residents) const;

 private:
  void addTraffic(int nest, double sign);

  const Workload& workload_;
  const Tiler& tiler_;
  std::vector<Lifetime> lifetimes_;
  /// The sum over all buffers, which would take too long to add up at each nest.
  double traffic_ = 0;
};

}  // namespace smaug
