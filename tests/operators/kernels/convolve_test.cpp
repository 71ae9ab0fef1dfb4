#include "core/parallel.h"
#include "operators/kernels/channelwise.h"
#include "tests/support/product_types.h"

namespace smaug {
namespace {

std::vector<Isa> isasOfHost() {
  std::vector<Isa> isas{Isa::Baseline, Isa::Avx2, Isa::Avx512};
  std::erase_if(isas, [](Isa isa) { return isa > hostIsa(); });
  return isas;
}

/// Sizes lie on both sides of the limits of a panel and of a block of registers.
TEST(Convolve, AllInstructionSetsAndThreadCountsAgreeWithPlainLoops) {
  for (int seed = 0; seed < 180 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto [rows, groups, depth, columns] =
        dice.among<std::array<int64_t, 4>>({{601, 1, 3, 9},
                                            {15, 1, 301, 17},
                                            {9, 1, 7, 200},
                                            {14, 2, 5, 96},
                                            {300, 21, 1, 1},
                                            {7, 1, 101, 1}});
    constexpr int64_t kTaps = 3;
    const RandomProduct types(dice, groups * columns);
    const Tensor x = dice.tensor({rows, groups, depth}, types.x);
    const Tensor w = dice.tensor({kTaps, depth, groups, columns}, types.w);
    const int64_t width = groups * columns;

    const std::vector<double> xs = x.toDoubles(), ws = w.toDoubles();
    std::vector<double> y(rows * width, 0);
    for (int64_t i = 0; i < rows * width; ++i) {
      for (int64_t k = 0; k < kTaps * depth; ++k) {
        const int64_t row = i / width + k / depth - 1, m = i % width;
        if (row < 0 || row >= rows) continue;
        y[i] +=
            types.term(xs[(row * groups + m / columns) * depth + k % depth], ws[k * width + m], m);
      }
    }

    Windows input{x.data(), x.dtype()};
    input.along[3] = {rows, groups * depth, rows, 1, kTaps, 1, -1};
    input.channels = {{{}, {groups, depth}, {depth, 1}}};
    Filters filters{w.data(), w.dtype(), columns, 1, width, columns, {0, 0, 0, depth * width}};
    if (types.wZeros != Dims{0}) filters.zeroPoints = types.wZeros.data();
    if (types.wZeros.size() > 1) filters.zeroGroupStride = columns, filters.zeroColumnStride = 1;
    for (const Isa isa : isasOfHost()) {
      const auto sumsWith = [&](int threads) {
        const Tensor sums = dice.tensor({std::ssize(y)}, laneOf(types.result));
        withThreads(threads, [&] {
          convolve(input, types.xZero, filters, {sums.data(), sums.dtype(), width}, isa);
        });
        return sums.toDoubles();
      };
      const std::vector<double> found = sumsWith(1);
      EXPECT_TRUE(found == sumsWith(2)) << "instructions " << static_cast<int>(isa);
      double worst = 0;
      for (size_t i = 0; i < y.size(); ++i)
        if (!(std::abs(found[i] - y[i]) <= worst)) worst = std::abs(found[i] - y[i]);
      EXPECT_LE(worst, isFloat(types.x) ? 1e-4 : 0) << "instructions " << static_cast<int>(isa);
    }
  }
}

TEST(Convolve, ExtremeIntegersDoNotSaturate) {
  constexpr int64_t kDepth = 1000;
  const std::vector<int8_t> weights(kDepth, -128);
  const std::vector<uint8_t> bytes(kDepth, 255);
  const std::vector<int16_t> shorts(kDepth, -32768);
  const int64_t zeroPoint = 127;
  for (const Isa isa : isasOfHost()) {
    Filters filters{reinterpret_cast<const std::byte*>(weights.data()), DType::Int8, 1, 1, 1};
    const auto dot = [&]<class Sum>(const void* data, DType dtype, Sum sum) {
      convolve(matrixRows(static_cast<const std::byte*>(data), dtype, {}, {kDepth, 1}), 0, filters,
               {reinterpret_cast<std::byte*>(&sum), dtypeOf<Sum>(), 1}, isa);
      return sum;
    };
    EXPECT_EQ(dot(bytes.data(), DType::UInt8, int32_t{}), kDepth * 255 * -128);
    filters.zeroPoints = &zeroPoint;
    EXPECT_EQ(dot(shorts.data(), DType::Int16, int64_t{}), kDepth * 32768 * 255);
  }
}

TEST(Pool, NanWinsWithAllInstructionSets) {
  const Tensor x = Tensor::of<float>({4}, {1, NAN, 3, 2});
  Windows input{x.data(), x.dtype()};
  input.along[3] = {.size = 4, .stride = 1, .count = 3, .taps = 2};
  for (const Isa isa : isasOfHost()) {
    for (const Fold fold : {Fold::Max, Fold::Min}) {
      const Tensor y(TensorType{{3}});
      pool(input, fold, {y.data(), y.dtype(), 1}, isa);
      EXPECT_TRUE(std::isnan(y.data<float>()[0]) && std::isnan(y.data<float>()[1]));
      EXPECT_EQ(y.data<float>()[2], fold == Fold::Max ? 3 : 2);
    }
  }
}

}  // namespace
}  // namespace smaug
