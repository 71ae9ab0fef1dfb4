#pragma once

#include "backends/scratchpad/planner/chainer.h"
#include "backends/scratchpad/planner/residents.h"

namespace smaug {

/// How the planner runs the nests from `first` to before `end`: one nest, or a chain.
struct Decision {
  int first = 0, end = 0;
  /// The tensors on chip while it runs.
  Residents residents;
  /// A bit for each operand of the last nest that joins them here.
  uint32_t kept = 0;
  const ChainProposal* chain = nullptr;
};

/// A bit for each operand of `nest` that lies in one of `residents`.
uint32_t residentOperands(const Nest& nest, const Residents& residents);

/// Gives every buffer its address, for one decision after another.
class Placer {
 public:
  Placer(const Workload& workload, const Machine& machine, Tiler& tiler);

  /// Appends the decision's nests to `nests`.
  void place(const Decision& decision);

  std::vector<ScheduledNest> nests;

 private:
  const Workload& workload_;
  const Machine& machine_;
  Tiler& tiler_;
  std::vector<bool> isOnChip_;
  bool fromTop_ = true;
};

}  // namespace smaug
