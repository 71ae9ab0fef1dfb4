#pragma once

#include "backends/scratchpad/planner/chainer.h"
#include "backends/scratchpad/planner/residents.h"

namespace smaug {

/// How the planner runs the nests from `first` to before `end`: one nest, or a chain.
struct Decision {
  int first = 0, end = 0;
  /// The tensors on chip while it runs.
  Residents residents;
  const ChainProposal* chain = nullptr;
};

/// A bit for each operand of `nest` that lies in one of `residents`.
uint32_t residentOperands(const Nest& nest, const Residents& residents);

/// Gives every buffer of consecutive `decisions` its address.
std::vector<ScheduledNest> placeBuffers(const Workload& workload, const Machine& machine,
                                        const std::vector<Decision>& decisions, Tiler& tiler);

}  // namespace smaug
