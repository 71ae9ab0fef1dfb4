#pragma once

#include <span>

#include "backends/scratchpad/figures.h"

namespace smaug {

/// The loads or the stores of one operand, as the busiest core sees them.
struct Flow {
  double count = 0;
  /// For all of them: in the core's queue, and on the memory system with every core's together.
  double queueCycles = 0, busCycles = 0;
  /// For each.
  double latency = 0;
  bool isWrite = false;
  /// A second buffer lets it run while the engine works.
  bool overlaps = false;
};

/// The elapsed time of `calls` kernel calls that take `computeCycles` in all, without walking them.
/// It reorders `flows`.
double estimateCycles(std::span<Flow> flows, double calls, double computeCycles);

/// The figures that plans are chosen by.
struct Cost {
  double cycles = 0, bytes = 0, joules = 0;

  Cost operator+(const Cost& other) const {
    return {cycles + other.cycles, bytes + other.bytes, joules + other.joules};
  }
};

/// Orders costs by an objective.
class Ranking {
 public:
  Ranking(const Machine& machine, Objective objective);

  const Objective objective;

  /// Lower is better. Near ties in cycles go to less traffic, and ties in traffic to fewer cycles.
  double operator()(const Cost& cost) const {
    constexpr double kTrafficWeight = 0.02, kTypicalCycles = 1e7;
    switch (objective) {
      case Objective::Cycles: return cost.cycles + kTrafficWeight * cyclesPerByte_ * cost.bytes;
      case Objective::Traffic: return cost.bytes + cost.cycles / (cost.cycles + kTypicalCycles);
      case Objective::Energy: return cost.joules;
      default: return cost.joules * cost.cycles;
    }
  }

  bool needsEnergy() const { return objective >= Objective::Energy; }
  Cost of(const Figures& figures) const;
  /// Moving `bytes` within `cycles`, on top of work that takes `joules`.
  Cost of(double cycles, double bytes, double joules) const {
    return {cycles, bytes, joules + joulesPerByte_ * bytes + joulesPerCycle_ * cycles};
  }
  /// Moving `bytes` at the full bandwidth.
  Cost ofMoving(double bytes) const { return of(cyclesPerByte_ * bytes, bytes, 0); }

 private:
  const Machine& machine_;
  double cyclesPerByte_, joulesPerByte_ = 0, joulesPerCycle_ = 0;
};

}  // namespace smaug
