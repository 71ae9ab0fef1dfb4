#include "backends/scratchpad/cost/estimate.h"

namespace smaug {
namespace {

/// The transfers that fall between one call and the next.
struct Burst {
  double exposed = 0, loads = 0, stores = 0, bus = 0, latency = 0, exposedLatency = 0;

  void add(const Flow& flow, double times) {
    const double share = times / flow.count;
    (flow.isWrite ? stores : loads) += flow.queueCycles * share;
    bus += flow.busCycles * share;
    if (flow.overlaps) {
      latency = std::max(latency, flow.latency * times);
    } else {
      exposed += std::max(flow.queueCycles, flow.busCycles) * share;
      if (!flow.isWrite) exposedLatency = std::max(exposedLatency, flow.latency * times);
    }
  }

  /// Two buffers take turns, so each has two periods to be filled and used.
  double period(double compute) const {
    return std::max({compute + exposed + exposedLatency, loads, stores, bus,
                     (compute + std::max(loads, stores) + latency) / 2});
  }
};

}  // namespace

double estimateCycles(std::span<Flow> flows, double calls, double computeCycles) {
  std::ranges::sort(flows, std::greater{}, &Flow::count);
  const double call = computeCycles / calls;
  // The first loads and the last store overlap nothing. Between them, a call at which one operand
  // is refilled also refills those that change more often.
  Burst fill, drain, burst, all;
  double bursty = 0, periods = calls - 1;
  for (Flow flow : flows) {
    if (flow.count < 1) break;
    const double refills = std::min(flow.count - 1, periods);
    bursty += (periods - refills) * burst.period(call);
    periods = refills;
    burst.add(flow, 1);
    all.add(flow, flow.count - 1);
    flow.overlaps = false;
    Burst& end = std::exchange(flow.isWrite, false) ? drain : fill;
    end.add(flow, 1);
  }
  bursty += periods * burst.period(call);
  // The spare buffers absorb part of each burst.
  constexpr double kAbsorbed = 0.25;
  const double smooth = all.period(computeCycles - call);
  return fill.period(call) + (1 - kAbsorbed) * bursty + kAbsorbed * smooth + drain.period(0);
}

Ranking::Ranking(const Machine& machine, Objective objective)
    : objective(objective), machine_(machine), cyclesPerByte_(1 / machine.peakBytesPerCycle) {
  if (!needsEnergy()) return;
  Activity byte{.dramBytes = 1};
  byte.scratchpadBytes[machine.inputScratchpad] = 1;
  joulesPerByte_ = machine.energy(byte, 0).joules();
  joulesPerCycle_ = machine.energy({}, 1).joules();
}

Cost Ranking::of(const Figures& figures) const {
  return {static_cast<double>(figures.cycles), static_cast<double>(figures.dramBytes()),
          needsEnergy() ? machine_.energy(figures.activity, figures.cycles).joules() : 0};
}

}  // namespace smaug
