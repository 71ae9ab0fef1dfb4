#include "backends/scratchpad/hardware/machine.h"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "core/error.h"

namespace smaug {
namespace {

Machine edge(const Settings& settings = {}) { return Machine(Hardware("edge", settings)); }

/// An array of 8 rows and 4 columns.
Cycles smallArray(Settings settings, const MatrixShape& shape) {
  settings.insert(settings.end(), {{"array.rows", "8"}, {"array.cols", "4"}});
  return edge(settings).matrix(shape).cycles;
}

constexpr MatrixShape kProduct{.m = 20, .n = 6, .k = 17};

TEST(SystolicArray, PaysLoadFillAndDrainForEachFoldOrOnce) {
  // 3 x 2 folds of 20 vectors. Weights take 8 cycles to load, and the skew is 8 + 4 - 2.
  EXPECT_EQ(smallArray({{"array.overlap", "none"}}, kProduct), 6 * (8 + 20 + 10));
  EXPECT_EQ(smallArray({{"array.overlap", "folds"}}, kProduct), 8 + 6 * 20 + 10);
  EXPECT_EQ(smallArray({{"array.overlap", "calls"}}, kProduct), 6 * 20);
  EXPECT_EQ(smallArray({{"array.overlap", "calls"}}, {.m = 1, .n = 6, .k = 17}), 6 * 8);
}

TEST(SystolicArray, TheDataflowDecidesWhatStreams) {
  const auto cycles = [](const char* dataflow) {
    return smallArray({{"array.overlap", "none"}, {"array.dataflow", dataflow}}, kProduct);
  };
  EXPECT_EQ(cycles("os"), 3 * 2 * (17 + 10 + 8));
  EXPECT_EQ(cycles("is"), 3 * 5 * (8 + 6 + 10));
}

TEST(BlockSystolicArray, ShortRowsWaitForItsLatency) {
  const Machine gemmini(Hardware("gemmini", {{"array.blocks.latency_cycles", "6"}}));
  EXPECT_EQ(gemmini.matrix({.m = 160, .n = 16, .k = 16, .mRun = 16}).cycles, 160);
  // Five blocks of 2 positions are in flight, each for 2 + 16 + 16 + 6 cycles.
  EXPECT_EQ(gemmini.matrix({.m = 160, .n = 16, .k = 16, .mRun = 2}).cycles, 80 * 40 / 5);
}

TEST(DotProductArray, CountsStepsAndScratchpadTraffic) {
  const MatrixCost cost =
      Machine(Hardware("textbook")).matrix({.m = 10, .n = 20, .k = 3, .taps = 9});
  EXPECT_EQ(cost.cycles, 10 * 2 * 9);
  EXPECT_EQ(cost.inputBytes, 10 * 27 * 2);
  EXPECT_EQ(cost.weightBytes, 27 * 20);
  EXPECT_EQ(cost.sumBytes, 10 * 20 * 4 * (9 + 8));
}

TEST(Array, RatesSparsityGroupsAndBandwidthChangeTheCycles) {
  const auto cycles = [](const Settings& settings, const MatrixShape& shape) {
    return Machine(Hardware("textbook", settings)).matrix(shape).cycles;
  };
  constexpr MatrixShape kDense{.m = 10, .n = 16, .k = 64};
  EXPECT_EQ(cycles({}, kDense), 40);
  EXPECT_EQ(cycles({{"array.rates.int8", "2"}}, kDense), 20);
  EXPECT_EQ(cycles({{"array.rates.int8", "0.25"}}, kDense), 160);
  EXPECT_EQ(cycles({{"array.count", "4"}}, kDense), 10);
  EXPECT_EQ(cycles({{"scratchpads.input.bytes_per_cycle", "4"}}, kDense), 10 * 64 / 4);

  constexpr MatrixShape kSparse{.m = 10, .n = 16, .k = 64, .density = 0.25};
  EXPECT_EQ(cycles({}, kSparse), 40);
  EXPECT_EQ(cycles({{"array.sparse_speedup", "2"}}, kSparse), 20);
  EXPECT_EQ(cycles({{"array.sparse_speedup", "8"}}, kSparse), 10);

  constexpr MatrixShape kDepthwise{.groups = 32, .m = 10, .taps = 9};
  EXPECT_EQ(cycles({}, kDepthwise), 32 * 90);
  EXPECT_EQ(cycles({{"array.parallel_groups", "8"}}, kDepthwise), 4 * 90);
  EXPECT_EQ(cycles({{"array.parallel_groups", "64"}}, kDepthwise), 2 * 90);
}

TEST(Array, CuttingAProductNeverSavesCyclesNorBeatsThePeak) {
  std::mt19937 random(1);
  const auto draw = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  const auto pick = [&](std::vector<std::string> words) { return words[random() % words.size()]; };
  for (int design = 0; design < 200; ++design) {
    const Machine machine =
        edge({{"array.kind", pick({"systolic", "block-systolic", "dot-product"})},
              {"array.dataflow", pick({"os", "ws", "is"})},
              {"array.overlap", pick({"none", "folds", "calls"})},
              {"array.packs_taps", pick({"true", "false"})},
              {"array.rates.int8", pick({"0.5", "1", "1.5", "2"})},
              {"array.parallel_groups", pick({"1", "3", "32"})},
              {"array.count", pick({"1", "3"})},
              {"array.rows", std::to_string(draw(17))},
              {"array.cols", std::to_string(draw(17))}});
    for (int trial = 0; trial < 20; ++trial) {
      const MatrixShape whole{draw(9) + 1, draw(40) + 1, draw(40) + 1, draw(40) + 1, draw(9) + 1};
      const Cycles cycles = machine.matrix(whole).cycles;
      ASSERT_GE(cycles * machine.peakMacsPerCycle(DType::Int8, DType::Int8),
                whole.groups * whole.m * whole.n * whole.k * whole.taps);
      for (const auto size : {&MatrixShape::groups, &MatrixShape::m, &MatrixShape::n,
                              &MatrixShape::k, &MatrixShape::taps}) {
        MatrixShape first = whole, rest = whole;
        first.*size = draw(whole.*size - 1);
        rest.*size -= first.*size;
        ASSERT_GE(machine.matrix(first).cycles + machine.matrix(rest).cycles, cycles)
            << machine.hardware.toText();
      }
    }
  }
}

TEST(VectorUnit, PricesEachKindOfOperation) {
  const Machine machine = edge({{"vector.rates.int8", "4"}, {"vector.lacks.divide", "true"}});
  EXPECT_EQ(machine.vectorCycles(VectorOp::Special, DType::Float32), 4.0 / 32);
  EXPECT_EQ(machine.vectorCycles(VectorOp::Add, DType::Int8), 1.0 / 128);
  EXPECT_FALSE(machine.supports(VectorOp::Divide));
  EXPECT_TRUE(machine.supports(VectorOp::Special));
}

/// 16 bytes in a cycle, in bursts of 64.
Machine plainDram(Settings settings = {}) {
  settings.insert(settings.begin(),
                  {{"dram.gbps", "16"}, {"dram.efficiency", "1"}, {"dram.channels", "1"}});
  return edge(settings);
}

Transfer strided(int64_t run, int64_t stride) {
  return {.bytes = 1024 * run, .runs = 1024, .strideBytes = stride};
}

TEST(Dram, RoundsRunsUpToBursts) {
  const Machine machine = plainDram();
  EXPECT_EQ(machine.transfer({.bytes = 6400}).bus, 400);
  EXPECT_EQ(machine.transfer(strided(16, 256)).dramBytes, 1024 * 64);
  // Runs of 64 bytes, 96 apart: every other one straddles two bursts.
  EXPECT_EQ(machine.transfer(strided(64, 96)).dramBytes, 1024 * 96);
  EXPECT_EQ(Machine(Hardware("textbook")).transfer(strided(3, 7)).dramBytes, 1024 * 3);
}

TEST(Dram, WithoutHashingAStrideCanLandOnOneBankOrChannel) {
  const Transfer oneBank = strided(64, 8 * 4096);
  EXPECT_EQ(plainDram({{"dram.activate_ns", "0"}}).transfer(oneBank).bus, 1024 * 41 / 8);
  EXPECT_EQ(plainDram({{"dram.activate_ns", "10"}}).transfer(oneBank).bus, 1024 * 10);
  EXPECT_EQ(plainDram({{"dram.hashing", "false"}}).transfer(oneBank).bus, 1024 * 41);

  const Transfer oneChannel = strided(2048, 4 * 4096);
  EXPECT_EQ(plainDram({{"dram.channels", "4"}}).transfer(oneChannel).bus, 1024 * 128);
  EXPECT_EQ(plainDram({{"dram.channels", "4"}, {"dram.hashing", "false"}}).transfer(oneChannel).bus,
            4 * 1024 * 128);
}

TEST(Dram, UnlimitedBandwidthTakesNoTimeOnAnyPattern) {
  const TransferCost cost = edge({{"dram.gbps", "inf"}}).transfer(strided(4, 65536));
  EXPECT_EQ(cost.bus + cost.queue, 0);
}

TEST(Dma, IsLimitedByItsLinkItsRequestsAndItsTlb) {
  const Transfer transfer = strided(64, 1024);
  EXPECT_EQ(edge({{"dma.bytes_per_cycle", "2"}}).transfer(transfer).queue, 1024 * 32);
  EXPECT_EQ(edge({{"dma.requests_in_flight", "4"}}).transfer(transfer).queue, 1024 * 80 / 4);
  const double pages = (1023 * 1024 + 64) / 4096.0;
  EXPECT_EQ(edge({{"dma.page_cycles", "64"}}).transfer(transfer).queue, 64 * pages);
  EXPECT_EQ(edge().transfer({.bytes = 64, .runs = 4, .descriptors = 4}).setup, 4 * 8);
}

TEST(Cache, ServesWhatFitsAndWhatIsReused) {
  const Machine machine = plainDram({{"cache.size", "1MiB"}});
  Transfer transfer{.bytes = 6400, .workingSetBytes = 1 << 20};
  EXPECT_EQ(machine.transfer(transfer).dramBytes, 0);
  EXPECT_EQ(machine.transfer(transfer).bus, 100);
  EXPECT_EQ(machine.transfer(transfer).latency, 20);
  transfer.workingSetBytes = 4 << 20;
  EXPECT_EQ(machine.transfer(transfer).cacheBytes, 1600);
  transfer.isWeight = true;
  EXPECT_EQ(machine.transfer(transfer).cacheBytes, 0);
  transfer.reuse = {.passes = 4, .distanceBytes = 2 << 20};
  EXPECT_EQ(machine.transfer(transfer).cacheBytes, 6400 * 3 / 4 / 2);
}

TEST(Host, FlushesForDmaButNotForCoherentAccess) {
  const auto queue = [](const char* access, bool isWeight, bool isWrite = false) {
    const Machine machine =
        edge({{"host.flush_ns", "50"}, {"host.invalidate_ns", "20"}, {"host.access", access}});
    return machine.transfer({.bytes = 6400, .isWrite = isWrite, .isWeight = isWeight}).queue;
  };
  EXPECT_EQ(queue("dma", false), 100 * 50);
  EXPECT_EQ(queue("dma", false, true), 100 * 20);
  EXPECT_EQ(queue("coherent", true), 6400 / 8);
  EXPECT_EQ(queue("coherent_activations", false), 6400 / 8);
  EXPECT_EQ(queue("coherent_activations", true), 100 * 50);
}

TEST(Host, PacksScatteredTilesAndRunsWhatIsLacking) {
  const Machine machine = edge({{"host.packs_tiles", "true"}, {"host.threads", "2"}});
  const TransferCost cost = machine.transfer(strided(16, 256));
  EXPECT_EQ(cost.host, (2 * 1024 * 16 / 8 + 1024 * 10) / 2);
  EXPECT_EQ(cost.dramBytes, 1024 * 16);
  EXPECT_EQ(machine.transfer({.bytes = 4096}).host, 0);
  EXPECT_EQ(machine.hostCycles(1600, 160), 1600 / 8 / 2);
  EXPECT_EQ(machine.hostCycles(160, 3200), 3200 / 8 / 2);
}

TEST(Silicon, FollowsItsTablesAtTheirNode) {
  const Machine machine(Hardware("textbook"));
  const double weight = machine.macEnergyWeight(DType::Int8, DType::Int8);
  const Energy energy = machine.energy(
      {.weightedMacs = 1e12 * weight, .scratchpadBytes = {1'000'000}, .dramBytes = 1'000'000}, 0);
  EXPECT_NEAR(energy.matrixJoules, 0.3 + 0.43, 1e-9);
  EXPECT_NEAR(energy.dramJoules, 64e-6, 1e-12);
  EXPECT_NEAR(energy.scratchpadJoules, 0.1224e-6 * std::pow(32, 0.587), 1e-12);

  const Area area = machine.area();
  EXPECT_NEAR(area.matrixMm2, 256 * (11880 + 287) * 1e-6, 1e-9);
  EXPECT_NEAR(area.scratchpadMm2, 3 * 0.00404 * std::pow(32, 0.972), 1e-9);
  const double milliwatts = 2.1 * area.scratchpadMm2 + 12.6 * (area.mm2() - area.scratchpadMm2);
  EXPECT_NEAR(machine.energy({}, 1'000'000'000).joules(), milliwatts / 1000, 1e-9);
}

TEST(Silicon, ScalesToWhatCactiGivesAt22nm) {
  const Machine machine = edge();
  const double joules = machine.energy({.scratchpadBytes = {1'000'000'000'000}}, 0).joules();
  EXPECT_NEAR(joules / (0.03406 * std::pow(1024, 0.574)), 1, 0.1);
  EXPECT_NEAR(machine.area().scratchpadMm2 / (0.001048 * std::pow(1024, 0.970)), 1, 0.05);
  EXPECT_DOUBLE_EQ(edge({{"cores", "3"}}).area().mm2(), 3 * machine.area().mm2());
}

TEST(Machine, NoAcceptedSettingGivesACostThatIsNegativeOrNotFinite) {
  const Hardware base("gemmini");
  int accepted = 0;
  for (const std::string& key : base.keys()) {
    for (const char* value : {"0", "0.001", "0.1", "1", "1000", "65536", "1e6", "1TiB", "inf"}) {
      std::optional<Machine> machine;
      try {
        machine.emplace(base.with({{key, value}}));
      } catch (const InputError&) {
        continue;
      }
      ++accepted;
      const TransferCost cost = machine->transfer(strided(24, 4096));
      const Cycles matrix = machine->matrix(kProduct).cycles;
      const double joules = machine->energy({1, 1, {1}, 1, 1, 1}, 1).joules();
      for (const double figure :
           {double(cost.host), double(cost.queue), double(cost.bus), double(cost.latency), joules,
            double(matrix - 1), double(machine->move(0, 9)), double(machine->hostCycles(9, 9)),
            machine->area().mm2(), machine->vectorCycles(VectorOp::Add, DType::Int8)}) {
        ASSERT_TRUE(std::isfinite(figure) && figure >= 0) << key << " = " << value;
      }
    }
  }
  EXPECT_GT(accepted, 300);
}

TEST(Machine, RefusesACostThatWouldOverflow) {
  EXPECT_THROW(edge().matrix({.m = 1 << 30, .n = 1 << 30, .k = 1 << 30}), InputError);
}

}  // namespace
}  // namespace smaug
