#include <numeric>

#include "backends/scratchpad/cost/closed_form.h"
#include "smaug/simulator.h"
#include "smaug/testing/strategy_test_helper.h"
#include "tests/backends/scratchpad/support.h"
#include "tests/support/effort.h"

namespace smaug {
namespace {

using testing::keepsInvariants;
using testing::randomHardware;
using testing::randomNetwork;

TEST(Invariants, HoldUnderTheSearch) { EXPECT_TRUE(keepsInvariants(searchTilings, cases(300))); }

TEST(Invariants, HoldUnderAnyValidPlan) {
  for (int seed = 0; seed < cases(300); ++seed)
    ASSERT_TRUE(keepsInvariants(testing::randomStrategy(seed), 1, 100'000 + seed));
}

TEST(Invariants, HoldInChains) {
  int chains = 0;
  for (int seed = 0; seed < cases(150); ++seed) {
    const Graph graph = randomNetwork(seed, 4);
    const Hardware hardware = edgeWith(2048 << seed % 4);
    const PlanOptions options{.objective = Objective::Traffic};
    for (const ScheduledNest& nest : scheduleOf(graph, hardware, options).nests)
      chains += nest.chain > 1;
    ASSERT_EQ(testing::brokenInvariant(graph, hardware, options).value_or(""), "") << seed;
  }
  EXPECT_GT(chains, cases(150) / 8);
}

TEST(Invariants, TheHelperCatchesABadStrategy) {
  EXPECT_FALSE(keepsInvariants(
      [](const TilingProblem& problem) { return std::vector{wholeTiling(problem.nest)}; }));
}

TEST(Invariants, FiguresDependNeitherOnValuesNorOnThreads) {
  for (int seed = 0; seed < 20; ++seed) {
    const Graph graph = randomNetwork(seed, 3);
    const Simulator timed(graph, randomHardware(seed), {.threads = 1});
    Simulator run(graph, randomHardware(seed), {.threads = 2});
    run.run(testing::randomInputs(graph, seed));
    EXPECT_EQ(run.total().cycles, timed.total().cycles);
    EXPECT_EQ(run.schedule().plan(), timed.schedule().plan());
  }
}

TEST(Invariants, MoreScratchpadNeverRaisesTheLeastTraffic) {
  for (int seed = 0; seed < cases(60); ++seed) {
    const Graph graph = randomNetwork(seed, 1);
    int64_t before = std::numeric_limits<int64_t>::max();
    for (int64_t bytes = 200; bytes < 40'000; bytes += bytes / 4) {
      const int64_t now =
          totalOf(graph, edgeWith(bytes), {.objective = Objective::Traffic}).dramBytes();
      ASSERT_LE(now, before) << "seed " << seed << " at " << bytes << " bytes";
      before = now;
    }
  }
}

TEST(Invariants, FusionIsNeverWorse) {
  for (int seed = 0; seed < cases(100); ++seed) {
    const auto objective = static_cast<Objective>(seed % 4);
    const auto scoreWith = [&](bool fusion) {
      const Simulator simulator(randomNetwork(seed, 3), randomHardware(seed),
                                {.objective = objective, .fusion = fusion});
      return score(simulator.total(), simulator.schedule().machine, objective);
    };
    EXPECT_LE(scoreWith(true), scoreWith(false)) << seed;
  }
}

/// Visits every tile size and loop order that fits, with one buffer each and with two.
template <class Visit>
void forEveryTiling(const TilingProblem& problem, int mostBuffers, Visit visit) {
  const Nest& nest = problem.nest;
  Tiling tiling = smallestTiling(nest);
  tiling.serpentine = true;
  for (size_t id = 0; id < nest.operands.size(); ++id)
    tiling.buffering[id].slide = nest.operands[id].isRead();
  for (int axis = 0; axis < nest.rank();) {
    for (int depth = 1; depth <= mostBuffers; ++depth) {
      for (Buffering& buffering : tiling.buffering) buffering.depth = depth;
      if (whyInvalid(problem, tiling)) continue;
      const auto isWhole = [&](int each) { return tiling.tile[each] == nest.axes[each].extent; };
      std::iota(tiling.order.begin(), tiling.order.end(), 0);
      const auto cut = std::stable_partition(tiling.order.begin(), tiling.order.end(), isWhole);
      do visit(tiling);
      while (std::next_permutation(cut, tiling.order.end()));
    }
    for (axis = 0; axis < nest.rank() && ++tiling.tile[axis] > nest.axes[axis].extent; ++axis)
      tiling.tile[axis] = 1;
  }
}

std::vector<Graph> smallLayers() {
  const Attributes last{{"channels_last", 1}};
  const Attributes padded{{"channels_last", 1}, {"pads", Dims{1, 0, 1, 0}}};
  const Attributes strided{{"channels_last", 1}, {"strides", Dims{2, 1}}};
  std::vector<Graph> layers{oneNode("MatMul", DType::Int8, {{13, 11}, {11, 17}}),
                            oneNode("MatMul", DType::Float32, {{7, 23}, {23, 5}}),
                            oneNode("Conv", DType::Int8, {{1, 5, 4, 6}, {7, 1, 1, 6}}, last),
                            oneNode("Conv", DType::Float32, {{1, 7, 3, 4}, {5, 3, 1, 4}}, padded),
                            oneNode("Conv", DType::Int8, {{1, 11, 3, 5}, {6, 3, 1, 5}}, strided)};
  layers.resize(std::min<size_t>(layers.size(), cases(5)));
  return layers;
}

TEST(Search, FindsTheLeastTrafficThatBruteForceDoes) {
  for (const Graph& graph : smallLayers()) {
    for (const int64_t bytes : {96, 160, 256, 400, 640}) {
      const Schedule schedule =
          scheduleOf(graph, edgeWith(bytes), {.objective = Objective::Traffic});
      const TilingProblem problem = schedule.problem(0, Objective::Traffic);
      const NestCosts costs(problem.workload, problem.nest, problem.machine);
      int64_t least = std::numeric_limits<int64_t>::max();
      forEveryTiling(problem, 1, [&](const Tiling& tiling) {
        least = std::min(least, closedForm(costs, tiling, 0).dramBytes());
      });
      EXPECT_EQ(timeSchedule(schedule).total.dramBytes(), least)
          << toString(graph.type(0)) << " in " << bytes << " bytes";
    }
  }
}

// Cycles are searched by estimates, which are coarsest on layers as tiny as these.
TEST(Search, ComesWithinSixPercentOfTheFewestCyclesThatBruteForceFinds) {
  for (const Graph& graph : smallLayers()) {
    for (const int64_t bytes : {400, 800, 4096}) {
      const Schedule schedule =
          scheduleOf(graph, edgeWith(bytes, {{"array.rows", "2"}, {"array.cols", "2"}}));
      const TilingProblem problem = schedule.problem(0, Objective::Cycles);
      Cycles fewest = std::numeric_limits<Cycles>::max();
      const NestCosts costs(problem.workload, problem.nest, problem.machine);
      const Cycles found = timeSchedule(schedule).total.cycles;
      forEveryTiling(problem, 2, [&](const Tiling& tiling) {
        const Figures counts = closedForm(costs, tiling, 0);
        if (std::max(counts.engineCycles, counts.busCycles) <= found)
          fewest = std::min(fewest, timeTiling(problem, tiling).cycles);
      });
      EXPECT_LE(100 * found, 106 * fewest)
          << toString(graph.type(0)) << " in " << bytes << " bytes";
    }
  }
}

}  // namespace
}  // namespace smaug
