#include <numeric>

#include <gmock/gmock.h>

#include "tests/support/node_under_test.h"

namespace smaug {
namespace {

using enum DType;

TEST(Pools, EqualTheirDefinitions) {
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::string op = dice.among({"MaxPool", "MinPool", "SumPool", "AveragePool"});
    const DType dtype = op == "AveragePool" || dice.flip()
                            ? dice.among({Float32, Float16, BFloat16, Float64})
                            : dice.among({Int8, UInt8, Int16, Int32});
    const int rank = dice.among({1, 2, 2, 3}), first = dice.between(1, 2);
    const bool ceil = dice.flip(), countPadding = dice.flip();
    Dims in, out, kernel, strides, dilations, pads(2 * rank);
    for (int i = 0; i < rank; ++i) {
      kernel.push_back(dice.between(1, rank == 3 ? 2 : 3));
      strides.push_back(dice.among({1, 2, 4}));
      dilations.push_back(dice.among({1, 1, 2}));
      pads[i] = dice.between(0, kernel[i] - 1);
      pads[rank + i] = dice.between(0, kernel[i] - 1);
      const int64_t reach = (kernel[i] - 1) * dilations[i] + 1;
      in.push_back(reach + dice.between(0, 6 / rank));
      const int64_t room = in[i] + pads[i] + pads[rank + i] - reach;
      const bool extra =
          ceil && room % strides[i] != 0 && (room / strides[i] + 1) * strides[i] < in[i] + pads[i];
      out.push_back(room / strides[i] + 1 + extra);
    }
    // `first` is the position of the first spatial dimension.
    const int64_t batch = dice.between(1, 2), channels = dice.among({1, 3, 17});
    const auto arrange = [&](Dims dims) {
      dims.insert(first == 1 ? dims.end() : dims.begin(), channels);
      dims.insert(dims.begin(), batch);
      return dims;
    };
    const Tensor x = dice.tensor(arrange(in), dtype);

    const std::vector<double> xs = x.toDoubles();
    std::vector<double> y;
    forEachPoint(arrange(out), [&](const Dims& at) {
      std::vector<double> taps;
      int64_t padded = 0;
      forEachPoint(kernel, [&](const Dims& tap) {
        Dims from = at;
        bool inside = true;
        for (int i = 0; i < rank; ++i) {
          const int64_t position = at[first + i] * strides[i] + tap[i] * dilations[i] - pads[i];
          if (position >= in[i] + pads[rank + i]) return;
          inside &= position >= 0 && position < in[i];
          from[first + i] = position;
        }
        ++padded;
        if (inside) taps.push_back(xs[offsetOf(from, x.dims())]);
      });
      const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
      y.push_back(op == "MaxPool"   ? std::ranges::max(taps)
                  : op == "MinPool" ? std::ranges::min(taps)
                  : op == "SumPool" ? sum
                                    : sum / (countPadding ? padded : taps.size()));
    });
    NodeUnderTest(dice, op, {x},
                  {{"kernel_shape", kernel},
                   {"strides", strides},
                   {"dilations", dilations},
                   {"pads", pads},
                   {"ceil_mode", ceil},
                   {"count_include_pad", countPadding},
                   {"channels_last", first == 1}})
        .expect(arrange(out), op == "SumPool" ? accumulatorFor(dtype) : dtype, y);
  }
}

TEST(Pools, AverageOfWholePlanes) {
  Dice dice(0);
  const Tensor x = Tensor::of<float>({1, 2, 2, 2}, {1, 2, 3, 6, 10, 20, 30, 60});
  NodeUnderTest(dice, "AveragePool", {x}, {{"kernel_shape", Dims{2, 2}}})
      .expect({1, 2, 1, 1}, Float32, {3, 30});
}

TEST(Pools, AWindowOfPaddingGivesTheIdentity) {
  Dice dice(0);
  const Attributes window{{"kernel_shape", 1}, {"pads", Dims{1, 0}}};
  const Tensor bytes = Tensor::of<int8_t>({1, 1, 1}, {5}),
               longs = Tensor::of<int64_t>({1, 1, 1}, {5});
  NodeUnderTest(dice, "MaxPool", {bytes}, window).expect({1, 1, 2}, Int8, {-128, 5});
  NodeUnderTest(dice, "MinPool", {bytes}, window).expect({1, 1, 2}, Int8, {127, 5});
  NodeUnderTest(dice, "MinPool", {longs}, window).expect({1, 1, 2}, Int64, {0x1p63, 5});
  NodeUnderTest(dice, "AveragePool", {Tensor::of<float>({1, 1, 1}, {5})}, window)
      .expect({1, 1, 2}, Float32, {0, 5});
}

TEST(Pools, RefuseWhatDoesNotFit) {
  using ::testing::HasSubstr;
  const TensorType x{{1, 2, 4, 4}};
  EXPECT_THAT(refusal("MaxPool", {x}), HasSubstr("kernel_shape"));
  EXPECT_THAT(refusal("MaxPool", {x}, {{"kernel_shape", Dims{5, 1}}}), HasSubstr("does not fit"));
  EXPECT_THAT(refusal("MaxPool", {x}, {{"kernel_shape", Dims(2, 9999)}, {"pads", Dims(4, 5000)}}),
              HasSubstr("exceeds the input's 16 positions"));
  EXPECT_THAT(refusal("AveragePool", {{{1, 2, 4}, Int8}}, {{"kernel_shape", 2}}),
              HasSubstr("expected floats"));
}

}  // namespace
}  // namespace smaug
