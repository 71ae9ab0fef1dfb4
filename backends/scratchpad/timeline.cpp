#include "backends/scratchpad/timeline.h"

#include "backends/scratchpad/buffers.h"
#include "backends/scratchpad/cost/closed_form.h"
#include "backends/scratchpad/step_timer.h"

namespace smaug {
namespace {

Cycles cyclesToMove(int64_t bytes, const Machine& machine) {
  return static_cast<Cycles>(static_cast<double>(bytes) / machine.peakBytesPerCycle);
}

/// Any schedule does the arithmetic, reads the inputs and constants, and writes the outputs.
void setTotalBounds(const Workload& workload, const Machine& machine, Figures& total) {
  std::vector<int64_t> bytes(workload.buffers.size()), hostBytes = bytes;
  Cycles working = 0;
  for (const Nest& nest : workload.nests) {
    const NestCosts costs(workload, nest, machine);
    const bool onHost = costs.needsHost();
    working += onHost ? costs.onHost().cycles : costs.leastComputeCycles();
    for (int id = 0; id < costs.operands(); ++id) {
      const int buffer = nest.operands[id].view.buffer;
      if (buffer < 0 || workload.buffers[buffer].kind == Buffer::Kind::Intermediate) continue;
      int64_t& least = (onHost ? hostBytes : bytes)[buffer];
      least = nest.operands[id].isRead() ? std::max(least, costs.leastBytes(id))
                                         : least + costs.leastBytes(id);
    }
  }
  int64_t overBus = total.lowerBoundBytes = 0;
  for (size_t buffer = 0; buffer < bytes.size(); ++buffer) {
    overBus += bytes[buffer];
    total.lowerBoundBytes += std::max(bytes[buffer], hostBytes[buffer]);
  }
  total.lowerBoundCycles = std::max(working, cyclesToMove(overBus, machine));
}

}  // namespace

// Chains were walked when they were planned.
void checkObservable(const Schedule& schedule) {
  forEachStep(schedule, [&](const Step& step) {
    if (step.nests.size() > 1 || step.nests[0].onHost) return;
    const TilingProblem problem = schedule.problem(step.first, Objective::Cycles);
    const Figures figures = closedForm(NestCosts(step.workload, problem.nest, step.machine),
                                       step.nests[0].tiling, problem.resident);
    checkWalk(problem.nest, static_cast<double>(figures.tiles + figures.transfers));
  });
}

Timing timeSchedule(const Schedule& schedule, const std::function<void(const Event&)>& observer) {
  if (observer) checkObservable(schedule);
  Timing timing;
  timing.nests.reserve(schedule.nests.size());
  StepTimer timer(*schedule.workload, schedule.machine, observer);
  forEachStep(schedule, [&](const Step& step) { timer.time(step, timing); });
  for (const Figures& nest : timing.nests) timing.total += nest;
  setTotalBounds(*schedule.workload, schedule.machine, timing.total);
  return timing;
}

Figures timeTiling(const TilingProblem& problem, const Tiling& tiling) {
  const auto index = static_cast<int>(&problem.nest - problem.workload.nests.data());
  SMAUG_CHECK(index >= 0 && index < std::ssize(problem.workload.nests));
  const NestCosts costs(problem.workload, problem.nest, problem.machine);
  ScheduledNest nest{.tiling = tiling, .occupied = footprint(problem, tiling)};
  nest.placements = buffersFor(costs, tiling, problem.resident);
  return StepTimer(problem.workload, problem.machine)
      .time({problem.workload, problem.machine, index, {&nest, 1}});
}

double boundWithoutFusion(const Workload& workload, const Machine& machine, Objective objective) {
  Figures least;
  int64_t overBus = 0;
  for (const Nest& nest : workload.nests) {
    const NestCosts costs(workload, nest, machine);
    if (costs.needsHost()) {
      least += costs.onHost();
      continue;
    }
    // A nest cannot start to read before the nest that wrote its input has ended.
    int64_t activations = costs.leastBytes(costs.operands() - 1);
    for (int id = 0; id < costs.operands(); ++id) {
      least.dramReadBytes += costs.leastBytes(id);
      overBus += costs.leastBytes(id);
      const int buffer = nest.operands[id].view.buffer;
      if (&nest != &workload.nests[0] && buffer == (&nest - 1)->output().view.buffer &&
          nest.operands[id].isRead())
        activations += costs.leastBytes(id);
    }
    const Cycles computing = costs.leastComputeCycles() + machine.launchCycles;
    least.cycles += std::max(computing, cyclesToMove(activations, machine));
    const Activity activity = costs.call(sizesOf(nest.box(), nest.rank()), true).activity;
    least.activity.weightedMacs += activity.weightedMacs;
    least.activity.weightedVectorOps += activity.weightedVectorOps;
  }
  least.cycles = std::max(least.cycles, cyclesToMove(overBus, machine));
  return score(least, machine, objective);
}

}  // namespace smaug
