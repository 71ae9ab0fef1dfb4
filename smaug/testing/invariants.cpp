#include "smaug/testing/invariants.h"

#include <cmath>

#include "backends/scratchpad/cost/closed_form.h"
#include "backends/scratchpad/device.h"
#include "backends/scratchpad/executor.h"
#include "core/parallel.h"
#include "smaug/testing/random_cases.h"
#include "smaug/testing/recorded_program.h"

namespace smaug::testing {
namespace {

/// Integers must be equal, and floats within `tolerance` of the largest expected value.
void requireEqual(const std::vector<Tensor>& found, const std::vector<Tensor>& expected,
                  double tolerance, std::string_view what) {
  for (size_t output = 0; output < expected.size(); ++output) {
    const std::vector<double> a = found[output].toDoubles(), b = expected[output].toDoubles();
    double largest = 0;
    for (const double value : b) largest = std::max(largest, std::abs(value));
    const double allowed = isFloat(expected[output].dtype()) ? tolerance * largest : 0;
    for (size_t i = 0; i < b.size(); ++i)
      require(a[i] == b[i] || std::abs(a[i] - b[i]) <= allowed,
              "{}: element {} of output {} is {}, not {}", what, i, output, a[i], b[i]);
  }
}

/// Runs the commands in another order, on scratchpads that start full of `poison`.
std::vector<Tensor> runShuffled(const Schedule& schedule, const RecordedProgram& program,
                                const std::vector<Tensor>& inputs, uint64_t seed,
                                std::byte poison) {
  Device device(schedule);
  device.dram.prepareConstants();
  device.dram.bind(inputs);
  for (int core = 0; core < schedule.machine.cores; ++core)
    for (int pad = 0; pad < std::ssize(schedule.machine.scratchpads); ++pad)
      std::ranges::fill(device.scratchpad(core, pad), poison);
  for (const int command : program.shuffled(seed)) device(program.commands[command]);
  return device.dram.result(false).outputs;
}

void checkWaits(const Schedule& schedule, const RecordedProgram& program) {
  std::vector<Event> events;
  timeSchedule(schedule, [&](const Event& event) { events.push_back(event); });
  require(events.size() == program.commands.size(), "{} commands are timed, but {} are run",
          events.size(), program.commands.size());
  for (size_t command = 0; command < events.size(); ++command)
    for (const int earlier : program.waits[command])
      require(events[command].start >= events[earlier].end,
              "command {} starts before command {}, which it must wait for, ends", command,
              earlier);
}

auto countsOf(const Figures& figures) {
  return std::array{figures.dramReadBytes, figures.dramWriteBytes, figures.transfers,
                    figures.tiles,         figures.engineCycles,   figures.computeCycles};
}

void checkBounds(const Figures& figures) {
  require(figures.lowerBoundCycles <= figures.cycles, "the bound of {} cycles exceeds the {} taken",
          figures.lowerBoundCycles, figures.cycles);
  require(figures.lowerBoundBytes <= figures.dramBytes(), "{} bytes move, but {} must",
          figures.dramBytes(), figures.lowerBoundBytes);
  require(figures.transferCycles() >= 0 && figures.hostCycles >= 0, "a count is negative");
  require(figures.computeCycles + figures.hostCycles > 0, "the work is free");
}

void checkFigures(const Schedule& schedule, const Timing& timing) {
  Cycles sum = 0;
  for (const Figures& nest : timing.nests) sum += nest.cycles;
  Cycles last = 0;
  const Figures walked =
      timeSchedule(schedule, [&](const Event& event) { last = std::max(last, event.end); }).total;
  require(countsOf(walked) == countsOf(timing.total) && walked.cycles == timing.total.cycles,
          "skipping steady states changes the figures");
  require(sum == timing.total.cycles && last <= sum, "the layers' cycles do not add up");
  checkBounds(timing.total);
  forEachStep(schedule, [&](const Step& step) {
    for (int index = step.first; index < step.end(); ++index)
      within(step.workload.nests[index].name, [&] { checkBounds(timing.nests[index]); });
    const ScheduledNest& scheduled = step.nests[0];
    if (step.nests.size() > 1 || scheduled.onHost) return;
    const NestCosts costs(step.workload, step.workload.nests[step.first], step.machine);
    Figures closed = closedForm(costs, scheduled.tiling,
                                schedule.problem(step.first, Objective::Cycles).resident);
    for (int id = 0; id < costs.operands(); ++id)
      if (scheduled.placements[id].loadsWhole) record(closed, costs.wholeBuffer(id), 1);
    require(countsOf(closed) == countsOf(timing.nests[step.first]),
            "{}: the closed form differs from the program", costs.nest.name);
  });
}

}  // namespace

std::optional<std::string> brokenInvariant(const Graph& graph, const Hardware& hardware,
                                           const PlanOptions& options, uint64_t seed) try {
  constexpr double kTolerance = 1e-4;
  const auto workload = std::make_shared<const Workload>(
      lower(graph, options.fusion ? Fusion::AcrossNodes : Fusion::WithinNodes));
  const Schedule schedule = makeSchedule(workload, Machine(hardware), options);
  const Timing timing = timeSchedule(schedule);
  checkFigures(schedule, timing);

  const std::vector<Tensor> inputs = randomInputs(graph, seed);
  std::vector<Tensor> outputs;
  withThreads(2, [&] { outputs = Executor(schedule).run(inputs).outputs; });
  requireEqual(outputs, runReference(graph, inputs), kTolerance, "beside the reference");
  const RecordedProgram program(schedule);
  checkWaits(schedule, program);
  for (const std::byte poison : {std::byte{0xff}, std::byte{0x55}})
    requireEqual(runShuffled(schedule, program, inputs, seed++, poison), outputs, 0,
                 "reordered, on poisoned scratchpads");

  PlanOptions replay{.fusion = options.fusion, .forced = schedule.plan()};
  const Figures replayed = timeSchedule(makeSchedule(workload, schedule.machine, replay)).total;
  require(countsOf(replayed) == countsOf(timing.total) && replayed.cycles == timing.total.cycles,
          "its plan replays to other figures");
  return {};
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace smaug::testing
