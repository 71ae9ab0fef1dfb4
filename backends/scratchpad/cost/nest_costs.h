#pragma once

#include "backends/scratchpad/figures.h"
#include "core/nest_limits.h"
#include "core/workload.h"

namespace smaug {

/// The size of each interval of a box.
Extents sizesOf(const Box& box, int rank);

/// The scratchpad of an operand. A kernel's weights have theirs to themselves, as they often fill
/// it exactly: the constants of its finish lie with the inputs.
inline int scratchpadFor(const Machine& machine, const Nest& nest, const Operand& operand) {
  const bool besideWeights = operand.role == Role::Weight && operand.finishOnly && nest.kernel;
  return machine.scratchpadFor(besideWeights ? Role::Input : operand.role);
}

/// One kernel call.
struct CallCost {
  Cycles cycles = 0;
  Activity activity;
};

/// One load or store.
struct PricedTransfer {
  Transfer transfer;
  TransferCost cost;
  int scratchpad = 0;

  /// The time for which it holds its queue if the memory system is free.
  Cycles queueCycles() const { return cost.host + cost.setup + std::max(cost.queue, cost.bus); }
  /// The time for which it holds the busier of the two things that all cores share.
  Cycles sharedCycles() const { return std::max(cost.bus, cost.host); }
};

/// What the commands of one nest cost. The search, the closed form and the timeline all ask here.
class NestCosts {
 public:
  NestCosts(const Workload& workload, const Nest& nest, const Machine& machine);

  const Workload& workload;
  const Nest& nest;
  const Machine& machine;

  int operands() const { return static_cast<int>(nest.operands.size()); }
  int scratchpadOf(int operand) const {
    return scratchpadFor(machine, nest, nest.operands[operand]);
  }
  /// The width of an element in a scratchpad, and in DRAM.
  int heldBits(int operand) const { return layouts_[operand].heldBits; }
  double storedBits(int operand) const { return layouts_[operand].storedBits; }
  /// The accumulator that the output can be written over, or -1.
  int overlaid() const { return overlaid_; }

  /// Moving a region of `sizes`. For an accumulator, that is a spill or its reload.
  PricedTransfer transfer(int operand, const Extents& sizes, bool isWrite, Reuse reuse = {}) const;
  /// Loading the whole buffer that the operand lies in.
  PricedTransfer wholeBuffer(int operand) const;
  /// A call on a tile of `sizes`. If it `finishes`, it also runs the stages.
  CallCost call(const Extents& sizes, bool finishes) const;
  /// The cycles of such a call that does not finish, and of one that does.
  std::array<Cycles, 2> callCycles(const Extents& sizes) const;

  /// Whether the accelerator lacks one of its operations.
  bool needsHost() const;
  /// The host running all of it.
  Figures onHost() const;
  /// The cycles that its multiply-accumulates take at the peak rate of all cores.
  double peakCycles() const;
  /// The energy of its arithmetic, uncut.
  double workJoules() const;
  /// No tiling computes it in fewer cycles, or moves fewer bytes of an operand.
  Cycles leastComputeCycles() const;
  int64_t leastBytes(int operand) const { return layouts_[operand].leastBytes; }

 private:
  struct Layout {
    int heldBits = 0;
    double storedBits = 0;
    int64_t leastBytes = 0;
    /// From the shortest stride in DRAM to the longest.
    std::array<int8_t, kMaxRank> dims{};
  };

  MatrixShape shapeOf(const MatrixWork& work, const Extents& sizes) const;
  std::array<Cycles, 2> cyclesAround(Cycles matrix, const Extents& sizes) const;
  PricedTransfer priced(int operand, Transfer transfer) const;

  std::array<Layout, kMaxOperands> layouts_;
  int64_t workingSetBytes_ = 0;
  int overlaid_ = -1;
  /// The finish, for each element of the output.
  double finishCycles_ = 0, finishEnergy_ = 0, finishOperations_ = 0;
};

/// The room that `elements` of `bits` take in a scratchpad: whole words, so that all stay aligned.
constexpr int64_t roomFor(int64_t elements, int bits) { return ceilDiv(elements * bits, 64) * 8; }

/// Adds `times` such commands to `figures`, all but their elapsed time.
void record(Figures& figures, const PricedTransfer& transfer, int64_t times);
void record(Figures& figures, const CallCost& call, int64_t times);

}  // namespace smaug
