#include "backends/scratchpad/figures.h"

#include "backends/scratchpad/cost/counts.h"

namespace smaug {

Figures& Figures::operator+=(const Figures& other) {
  for (const auto count :
       {&Figures::cycles, &Figures::computeCycles, &Figures::hostCycles, &Figures::engineCycles,
        &Figures::loadCycles, &Figures::storeCycles, &Figures::busCycles, &Figures::macs,
        &Figures::dramReadBytes, &Figures::dramWriteBytes, &Figures::tiles, &Figures::transfers,
        &Figures::lowerBoundCycles, &Figures::lowerBoundBytes})
    addTimes(this->*count, other.*count, 1);
  peakCycles += other.peakCycles;
  scratchpadPeakBytes = std::max(scratchpadPeakBytes, other.scratchpadPeakBytes);
  addTimes(activity, other.activity, 1);
  return *this;
}

double score(const Figures& figures, const Machine& machine, Objective objective) {
  const auto cycles = static_cast<double>(figures.cycles);
  if (objective == Objective::Cycles) return cycles;
  if (objective == Objective::Traffic) return static_cast<double>(figures.dramBytes());
  const double joules = machine.energy(figures.activity, figures.cycles).joules();
  return objective == Objective::Energy ? joules : joules * cycles / machine.clockHz;
}

}  // namespace smaug
