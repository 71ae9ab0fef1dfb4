#pragma once

#include "backends/scratchpad/hardware/machine.h"
#include "backends/scratchpad/plan.h"

namespace smaug {

/// What a nest, a layer or a network costs. Those of the parts add up to those of the whole.
struct Figures {
  /// Elapsed: computeCycles + hostCycles + the cycles spent waiting for transfers.
  Cycles cycles = 0;
  /// In which a compute engine is busy; with several cores, the busiest one's.
  Cycles computeCycles = 0;
  /// In which the accelerator waits for the host.
  Cycles hostCycles = 0;
  /// Busy time summed over the cores: of the compute engines, and of the load and store queues.
  Cycles engineCycles = 0, loadCycles = 0, storeCycles = 0;
  /// Busy time of the memory system.
  Cycles busCycles = 0;
  int64_t macs = 0;
  /// The cycles that `macs` would take at the peak rate of all cores.
  double peakCycles = 0;
  /// Payload.
  int64_t dramReadBytes = 0, dramWriteBytes = 0;
  /// Kernel calls, and DMA commands to and from DRAM.
  int64_t tiles = 0, transfers = 0;
  /// The most in use at once in one core. Not a sum: the largest of the parts'.
  int64_t scratchpadPeakBytes = 0;
  /// No tiling does better, given the tensors that stay on chip and the transfers that run ahead.
  Cycles lowerBoundCycles = 0;
  int64_t lowerBoundBytes = 0;
  Activity activity;

  Cycles transferCycles() const { return cycles - computeCycles - hostCycles; }
  int64_t dramBytes() const { return dramReadBytes + dramWriteBytes; }
  Figures& operator+=(const Figures& other);
};

/// The figure that `objective` minimises.
double score(const Figures& figures, const Machine& machine, Objective objective);

}  // namespace smaug
