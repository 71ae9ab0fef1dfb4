#include <gmock/gmock.h>

#include "tests/support/product_types.h"

namespace smaug {
namespace {

using ::testing::HasSubstr;

/// A random convolution or its transpose, against the sum that defines it.
void checkRandomConvolution(uint64_t seed, bool transposed) {
  SCOPED_TRACE(seed);
  Dice dice(seed);
  const int rank = dice.among({1, 2, 2, 2, 3});
  const bool last = dice.flip();
  const int64_t batch = dice.between(1, 2), groups = dice.among({1, 1, 2, 19});
  const int64_t channels = groups == 19 ? dice.between(1, 2) : dice.among({1, 3, 6});
  const int64_t columns = groups == 19 ? dice.between(1, 2) : dice.among({1, 5, 18});
  Dims in, out, kernel, strides, dilations, pads(2 * rank), extra;
  for (int i = 0; i < rank; ++i) {
    kernel.push_back(dice.between(1, rank == 3 ? 2 : 3));
    strides.push_back(dice.among({1, 1, 2, rank == 3 ? 2 : 4}));
    dilations.push_back(dice.among({1, 1, 2, 3}));
    extra.push_back(dice.between(0, 1));
    in.push_back(dice.between(1, 9 / rank));
    pads[i] = dice.among({0, 0, 1, 4 - rank, -1});
    pads[rank + i] = dice.among({0, 0, 1, 2, -1});
    const int64_t reach = (kernel[i] - 1) * dilations[i] + 1, both = pads[i] + pads[rank + i];
    const auto room = [&] {
      return transposed ? (in[i] - 1) * strides[i] + reach + extra[i] - both - 1
                        : in[i] + both - reach;
    };
    while (room() < 0) ++in[i];
    out.push_back(room() / (transposed ? 1 : strides[i]) + 1);
  }

  const auto arrange = [last](int64_t first, int64_t channel, Dims spatial) {
    spatial.insert(last ? spatial.end() : spatial.begin(), channel);
    spatial.insert(spatial.begin(), first);
    return spatial;
  };
  const bool inputsFirst = transposed && !last;
  const RandomProduct types(dice, groups * columns);
  const Dims xDims = arrange(batch, groups * channels, in);
  const Dims yDims = arrange(batch, groups * columns, out);
  const Dims wDims = inputsFirst ? arrange(groups * channels, columns, kernel)
                                 : arrange(groups * columns, channels, kernel);
  const Tensor x = dice.tensor(xDims, types.x), w = dice.tensor(wDims, types.w);
  const Tensor bias = dice.flip() ? dice.tensor({groups * columns}, types.result) : Tensor();

  const std::vector<double> xs = x.toDoubles(), ws = w.toDoubles();
  const std::vector<double> biases = bias ? bias.toDoubles() : std::vector(groups * columns, 0.0);
  std::vector<double> y;
  forEachPoint(yDims, [&](const Dims& at) { y.push_back(biases[last ? at.back() : at[1]]); });
  const int64_t xStep = last ? 1 : product(in), yStep = last ? 1 : product(out);
  const int64_t wStep = last ? 1 : product(kernel), wPitch = w.size() / wDims[0];
  for (int64_t n = 0; n < batch; ++n) {
    forEachPoint(transposed ? in : out, [&](const Dims& base) {
      forEachPoint(kernel, [&](const Dims& tap) {
        Dims far(rank);
        for (int i = 0; i < rank; ++i) {
          far[i] = base[i] * strides[i] + tap[i] * dilations[i] - pads[i];
          if (far[i] < 0 || far[i] >= (transposed ? out : in)[i]) return;
        }
        const double* from = &xs[offsetOf(arrange(n, 0, transposed ? base : far), xDims)];
        const double* weights = &ws[offsetOf(arrange(0, 0, tap), wDims)];
        double* to = &y[offsetOf(arrange(n, 0, transposed ? far : base), yDims)];
        for (int64_t m = 0; m < groups * columns; ++m) {
          for (int64_t c = 0; c < channels; ++c) {
            const int64_t input = m / columns * channels + c;
            const int64_t weight =
                inputsFirst ? input * wPitch + m % columns * wStep : m * wPitch + c * wStep;
            to[m * yStep] += types.term(from[input * xStep], weights[weight], m);
          }
        }
      });
    });
  }

  Attributes attributes = types.attributes();
  attributes.insert({{"strides", strides},
                     {"dilations", dilations},
                     {"pads", pads},
                     {"group", groups},
                     {"channels_last", last}});
  if (transposed) attributes["output_padding"] = extra;
  NodeUnderTest(dice, transposed ? "ConvTranspose" : "Conv", {x, w, bias}, attributes)
      .expect(yDims, types.result, y);
}

TEST(Conv, EqualsItsDefinition) {
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) checkRandomConvolution(seed, false);
}

TEST(ConvTranspose, EqualsItsDefinition) {
  for (int seed = 0; seed < 200 && !HasFailure(); ++seed) checkRandomConvolution(seed, true);
}

TEST(Conv, StagesNoGapsBetweenFarTaps) {
  // Of the 2 x 2 x 2 windows of 2 x 2 x 2 taps, two have a tap on the one element.
  Dice dice(0);
  const int64_t far = 1'000'000;
  const Tensor w = Tensor::of<float>({1, 1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  NodeUnderTest(dice, "Conv", {Tensor::of<float>({1, 1, 1, 1, 1}, {10}), w},
                {{"strides", Dims(3, far)}, {"dilations", Dims(3, far)}, {"pads", Dims(6, far)}})
      .expect({1, 1, 2, 2, 2}, DType::Float32, {80, 70, 60, 50, 40, 30, 20, 10});
}

TEST(Conv, DeclaresItsAxesAndSkipsUntouchedPixels) {
  Dice dice(0);
  const Tensor x(TensorType{{1, 8, 7, 7}}), w(TensorType{{6, 4, 1, 1}});
  const Workload workload =
      NodeUnderTest(dice, "Conv", {x, w}, {{"strides", Dims{2, 2}}, {"group", 2}}).workload();
  ASSERT_EQ(workload.nests.size(), 1);
  std::string axes;
  for (const Axis& axis : workload.nests[0].axes) axes += axis.name + std::to_string(axis.extent);
  EXPECT_EQ(axes, "n1h4w4g2k3c4r1s1");
  EXPECT_EQ(workload.nests[0].operands[0].view.size(), 8 * 4 * 4);
}

TEST(ConvTranspose, CountsEachInputTimesEachTap) {
  Dice dice(0);
  const Tensor x(TensorType{{1, 2, 5, 5}}), w(TensorType{{2, 7, 3, 3}});
  const Workload workload =
      NodeUnderTest(dice, "ConvTranspose", {x, w}, {{"strides", Dims{2, 2}}}).workload();
  EXPECT_EQ(workload.nests.size(), 4);
  int64_t macs = 0;
  for (const Nest& nest : workload.nests) macs += nest.macs;
  EXPECT_EQ(macs, 5 * 5 * 2 * 7 * 3 * 3);
}

TEST(Conv, RefusesWhatDoesNotFit) {
  const TensorType x{{1, 4, 5, 5}}, w{{6, 4, 3, 3}};
  EXPECT_THAT(refusal("Conv", {x, {{6, 3, 3, 3}}}), HasSubstr("take 3 channels"));
  EXPECT_THAT(refusal("Conv", {x, {{6, 4, 7, 3}}}), HasSubstr("a window of 7 does not fit"));
  EXPECT_THAT(refusal("Conv", {x, {{6, 4, 3, 3}, DType::Int8}}), HasSubstr("fp32 by int8"));
  EXPECT_THAT(refusal("Conv", {x, w, {{5}}}), HasSubstr("6 output channels"));
  EXPECT_THAT(refusal("Conv", {x, w}, {{"group", 0}}), HasSubstr("group is 0"));
  EXPECT_THAT(refusal("Conv", {x, w}, {{"strides", Dims{1, 0}}}), HasSubstr("strides has the"));
  EXPECT_THAT(refusal("Conv", {x, w}, {{"pads", Dims{1, 1}}}), HasSubstr("expected 4"));
  EXPECT_THAT(refusal("Conv", {x, w}, {{"x_zero_point", 3}}), HasSubstr("does not suit fp32"));
  EXPECT_THAT(refusal("ConvTranspose", {x, {{4, 1, 1, 1}}}, {{"strides", Dims{99, 99}}}),
              HasSubstr("more than 4096"));
}

}  // namespace
}  // namespace smaug
