#include "backends/scratchpad/bus.h"
#include "smaug/testing/random_cases.h"
#include "tests/backends/scratchpad/support.h"

namespace smaug {
namespace {

/// One lane, and an ideal DRAM that moves `bytesPerCycle`.
Hardware simple(int bytesPerCycle, Settings settings = {}) {
  settings.insert(settings.begin(), {{"vector.lanes", "1"},
                                     {"dram.standard", "ideal"},
                                     {"dram.gbps", std::to_string(bytesPerCycle)},
                                     {"dma.setup_cycles", "0"}});
  return Hardware("edge", settings);
}

/// Four tiles of 100 fp32 elements: 400 bytes in, 100 cycles of compute, 400 bytes out.
Figures fourTiles(const Hardware& hardware, int depth, NestPlan plan = {}) {
  plan.name = "layer";
  plan.tile = {{"d0", 100}};
  plan.operands = {{"input", {depth}}, {"output", {depth}}};
  return totalOf(oneNode("Relu", DType::Float32, {{400}}), hardware, forcing(plan));
}

TEST(Timeline, TransfersHideBehindComputeWithTwoBuffers) {
  const Figures figures = fourTiles(simple(40), 2);
  EXPECT_EQ(figures.cycles, 10 + 4 * 100 + 10);
  EXPECT_EQ(figures.computeCycles, 400);
  EXPECT_EQ(figures.dramReadBytes, 1600);
  EXPECT_EQ(figures.dramWriteBytes, 1600);
  EXPECT_EQ(figures.scratchpadPeakBytes, 4 * 400);
}

TEST(Timeline, OneBufferExposesEveryTransfer) {
  EXPECT_EQ(fourTiles(simple(40), 1).cycles, 4 * (10 + 100 + 10));
}

TEST(Timeline, ASlowBusIsIdleOnlyDuringTheLastCall) {
  EXPECT_EQ(fourTiles(simple(2), 2).cycles, 8 * 200 + 100);
}

TEST(Timeline, SetupAndLatencyShowAtTheEnds) {
  const Hardware hardware = simple(40, {{"dma.setup_cycles", "7"}, {"dram.latency_ns", "30"}});
  EXPECT_EQ(fourTiles(hardware, 2).cycles, 2 * (7 + 10 + 30) + 4 * 100);
}

TEST(Timeline, HardwareWithoutOverlapWorksInTurn) {
  EXPECT_EQ(fourTiles(simple(40, {{"dma.overlaps_compute", "false"}}), 2).cycles, 4 * 120);
}

TEST(Timeline, TwoCoresShareTheBus) {
  // The second core's first load waits for the first's.
  const Figures figures =
      fourTiles(simple(40, {{"cores", "2"}}), 2, {.splitAxis = "d0", .cores = 2});
  EXPECT_EQ(figures.cycles, 10 + 10 + 2 * 100 + 10);
}

TEST(Timeline, TheNextLayersWeightsArriveDuringThisOne) {
  Graph graph;
  const ValueId x = graph.addInput("x", {{4096, 32}});
  const ValueId hidden = graph.add("MatMul", {x, seeded(graph, {32, 32})});
  graph.addOutput(graph.add("MatMul", {hidden, seeded(graph, {32, 48})}));
  Cycles firstEnds = 0, weightsStart = std::numeric_limits<Cycles>::max();
  PlanOptions options;
  options.fusion = false;
  timeSchedule(scheduleOf(graph, simple(1000), options), [&](const Event& event) {
    if (event.nest == 0 && event.kind == CommandKind::Compute) firstEnds = event.end;
    if (event.nest == 1 && event.transfer.isWeight)
      weightsStart = std::min(weightsStart, event.start);
  });
  EXPECT_LT(weightsStart, firstEnds);
}

/// An observer must see every command, so nothing is skipped for it.
void expectSkippingChangesNothing(const Schedule& schedule) {
  const auto countsOf = [](const Figures& f) {
    return std::array{
        f.cycles,          f.computeCycles, f.loadCycles,  f.storeCycles,
        f.busCycles,       f.tiles,         f.dramBytes(), f.activity.scratchpadBytes[0],
        f.lowerBoundCycles};
  };
  EXPECT_EQ(countsOf(timeSchedule(schedule).total),
            countsOf(timeSchedule(schedule, [](const Event&) {}).total));
}

TEST(Timeline, SkippingSteadyStatesChangesNothing) {
  const Attributes padded{{"channels_last", 1}, {"pads", Dims(4, 2)}};
  const std::array graphs{oneNode("MatMul", DType::Int8, {{190, 170}, {170, 150}}),
                          oneNode("Conv", DType::Int8, {{1, 150, 90, 3}, {5, 5, 5, 3}}, padded),
                          oneNode("Softmax", DType::Float32, {{100, 1000}})};
  for (int seed = 0; seed < 36; ++seed) {
    const PlanOptions options{.strategy =
                                  seed % 2 == 0 ? searchTilings : testing::randomStrategy(seed)};
    SCOPED_TRACE(seed);
    expectSkippingChangesNothing(
        scheduleOf(graphs[seed % 3], testing::randomHardware(seed), options));
  }
}

TEST(Timeline, CoresOutOfStepAreSkippedExactly) {
  // 301 tiles are shared out as 101, 101 and 99, so the last core gains on the others.
  const Graph graph = oneNode("MatMul", DType::Int8, {{301, 9}, {9, 40}});
  for (const int bytesPerCycle : {1, 3, 40})
    for (const char* issue : {"0", "2", "30"})
      for (const auto& order : {std::vector<std::string>{"n", "k", "m"}, {"k", "m", "n"}})
        expectSkippingChangesNothing(
            scheduleOf(graph, simple(bytesPerCycle, {{"cores", "3"}, {"host.issue_ns", issue}}),
                       forcing({.name = "layer",
                                .tile = {{"m", 1}, {"n", 2}, {"k", 3}},
                                .order = order,
                                .splitAxis = "m",
                                .cores = 3})));
}

/// 10^12 tiles of 100 elements, with two buffers each.
Schedule trillionTiles(const Hardware& hardware) {
  return scheduleOf(
      oneNode("Relu", DType::Float32, {{100'000'000'000'000}}), hardware,
      forcing(
          {.name = "layer", .tile = {{"d0", 100}}, .operands = {{"input", {2}}, {"output", {2}}}}));
}

TEST(Timeline, ATrillionTilesAreTimedBySkipping) {
  const auto cyclesWith = [](const char* issue) {
    return timeSchedule(trillionTiles(simple(40, {{"host.issue_ns", issue}}))).total.cycles;
  };
  EXPECT_EQ(cyclesWith("0"), 10 + 100'000'000'000'000 + 10);
  // A quick host holds up only the first call, and a slow one all of them.
  EXPECT_EQ(cyclesWith("7"), 7 + 10 + 100'000'000'000'000 + 10);
  EXPECT_EQ(cyclesWith("300"), 300'000'000'000'000 + 10 + 100 + 10);
}

TEST(Timeline, TooManyCommandsAreRefusedBeforeTheFirstIsObserved) {
  // 2^27 calls are within the limit, but not with a load and a store for each.
  const Schedule schedule = scheduleOf(oneNode("Relu", DType::Float32, {{1 << 27}}), simple(40),
                                       forcing({.name = "layer", .tile = {{"d0", 1}}}));
  EXPECT_THAT(refusal([&] { timeSchedule(schedule, [](const Event&) { fail("observed"); }); }),
              ::testing::HasSubstr("limit of 2^28 commands"));
}

TEST(Bus, ALaterBookingFillsEarlierGaps) {
  Bus bus(1);
  EXPECT_EQ(bus.book(100, 10), 110);
  EXPECT_EQ(bus.book(20, 30), 50);
  // 20 cycles from 0, 50 from 50, and the last 5 after 110.
  EXPECT_EQ(bus.book(0, 75), 115);
}

}  // namespace
}  // namespace smaug
