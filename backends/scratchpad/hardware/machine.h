#pragma once

#include <array>
#include <memory>

#include "backends/scratchpad/hardware/hardware.h"
#include "core/nest.h"

namespace smaug {

/// Accelerator clock cycles.
using Cycles = int64_t;

/// The most scratchpads of a core.
constexpr int kMaxScratchpads = 4;
/// A byte count for each scratchpad of a core.
using ScratchpadBytes = std::array<int64_t, kMaxScratchpads>;

struct Scratchpad {
  std::string name;
  int64_t bytes = 0;
};

/// The matrix products of one kernel call; see MatrixWork.
struct MatrixShape {
  int64_t groups = 1, m = 1, n = 1, k = 1, taps = 1;
  DType inputType = DType::Int8, weightType = DType::Int8;
  double density = 1;
  /// The tile's size along the innermost axis of `m`, such as an image's columns. 0: all of `m`.
  int64_t mRun = 0;
};

/// Cutting a product into smaller ones never lowers the sum of their costs.
struct MatrixCost {
  Cycles cycles = 0;
  /// Scratchpad traffic of the array's operands.
  int64_t inputBytes = 0, weightBytes = 0, sumBytes = 0;
};

/// Tile sizes that fill the array: multiples of these waste nothing.
struct Granules {
  int64_t groups = 1, m = 1, n = 1, k = 1;
};

/// How often a nest moves the same data of one operand; see reuseOf. Only a cache cares.
struct Reuse {
  double passes = 1;
  /// The data that the nest touches between two passes.
  int64_t distanceBytes = 0;
  bool operator==(const Reuse&) const = default;
};

/// One DMA command between DRAM and a scratchpad: `runs` pieces, each contiguous in DRAM.
struct Transfer {
  /// Payload of all runs together.
  int64_t bytes = 0;
  int64_t runs = 1;
  /// From the start of one run to the next; 0 if there is one run, or if they are scattered.
  int64_t strideBytes = 0;
  /// One, or one for each index of a gather.
  int64_t descriptors = 1;
  bool isWrite = false;
  bool isWeight = false;
  /// All the DRAM that its nest touches, for a cache to compare with its size.
  int64_t workingSetBytes = 0;
  Reuse reuse;
  /// The tile along its operand's last dimension, such as one pixel's channels. 0: a whole run.
  int64_t rowBytes = 0;
  bool operator==(const Transfer&) const = default;
};

/// The host prepares a transfer; then it holds its DMA queue for `setup` and for the longer of
/// `queue` and `bus`; its data can be used `latency` later.
struct TransferCost {
  Cycles host = 0;
  Cycles setup = 0;
  /// What the core's own link and its requests in flight allow.
  Cycles queue = 0;
  /// Time on the memory system that all cores share.
  Cycles bus = 0;
  Cycles latency = 0;
  /// Bytes that DRAM moves, rounded up to bursts, and bytes that a cache serves in its place.
  int64_t dramBytes = 0, cacheBytes = 0;
};

/// What costs energy.
struct Activity {
  /// Multiply-accumulates, weighted by Machine::macEnergyWeight.
  double weightedMacs = 0;
  /// Vector operations, weighted by Machine::vectorEnergyWeight.
  double weightedVectorOps = 0;
  ScratchpadBytes scratchpadBytes{};
  int64_t dramBytes = 0, cacheBytes = 0;
  Cycles hostCycles = 0;
};

struct Energy {
  double matrixJoules = 0, vectorJoules = 0, scratchpadJoules = 0, cacheJoules = 0, dramJoules = 0,
         hostJoules = 0, leakageJoules = 0;

  double joules() const {
    return matrixJoules + vectorJoules + scratchpadJoules + cacheJoules + dramJoules + hostJoules +
           leakageJoules;
  }
};

struct Area {
  double matrixMm2 = 0, vectorMm2 = 0, scratchpadMm2 = 0, cacheMm2 = 0, otherMm2 = 0;

  double mm2() const { return matrixMm2 + vectorMm2 + scratchpadMm2 + cacheMm2 + otherMm2; }
};

/// The prices of a Hardware: the one cost model that planner, closed form and timeline share.
/// Each core has its own scratchpads, engines, load queue and store queue.
class Machine {
 public:
  explicit Machine(const Hardware& description);

  Hardware hardware;
  int cores = 1;
  double clockHz = 0;
  std::vector<Scratchpad> scratchpads;
  /// Which of them holds inputs, weights, and accumulators with outputs.
  int inputScratchpad = 0, weightScratchpad = 0, outputScratchpad = 0;
  /// The most tiles of an operand that a scratchpad may hold: 1 forbids double buffering.
  int maxBuffers = 2;
  /// False if a core loads, computes and stores strictly in turn.
  bool overlapsTransfers = true;
  /// True if the vector unit finishes results while the array works on the rest of the tile.
  bool overlapsVector = true;
  /// Paid by the core for each kernel call, and by the host before each nest.
  Cycles callCycles = 0, launchCycles = 0;
  /// Paid by the host to issue each kernel call, before the call's loads. It may run ahead.
  Cycles issueCycles = 0;
  /// True if each kernel call loads its tiles anew, even those that the last call used.
  bool reloadsTiles = false;
  /// False if transfers cost the same whatever their `workingSetBytes` and `reuse`.
  bool hasCache = false;
  /// No transfer holds the memory system for less than its payload over this. May be infinite.
  double peakBytesPerCycle = 0;

  MatrixCost matrix(const MatrixShape& shape) const;
  Granules granules(DType inputType, DType weightType) const;
  /// Of one core, with dense operands.
  double peakMacsPerCycle(DType inputType, DType weightType) const;
  /// For one operation on one element; the sum over a kernel call is rounded up.
  double vectorCycles(VectorOp op, DType dtype) const;

  TransferCost transfer(const Transfer& transfer) const;
  /// A copy within a scratchpad, made by the load queue.
  Cycles move(int scratchpad, int64_t bytes) const;

  /// False if the accelerator lacks the operation, so that a nest that needs it runs on the host.
  /// Move means a nest that only copies.
  bool supports(VectorOp op) const;
  /// The host running a whole nest: its arithmetic, and the bytes that it reads and writes.
  Cycles hostCycles(double operations, int64_t bytes) const;

  double macEnergyWeight(DType inputType, DType weightType) const;
  double vectorEnergyWeight(VectorOp op, DType dtype) const;
  /// Linear in both arguments.
  Energy energy(const Activity& activity, Cycles elapsed) const;
  Area area() const;

  int scratchpadFor(Role role) const {
    if (role == Role::Input) return inputScratchpad;
    return role == Role::Weight ? weightScratchpad : outputScratchpad;
  }

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace smaug
