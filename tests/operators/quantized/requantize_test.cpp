#include <random>

#include <gemmlowp/fixedpoint/fixedpoint.h>
#include <gmock/gmock.h>

#include "backends/reference/reference.h"
#include "operators/quantized/fixed_point.h"

namespace smaug {
namespace {

using namespace quantized;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(FixedPoint, MultipliersHoldTheirFactors) {
  EXPECT_EQ(Multiplier::of(0.75), (Multiplier{3 << 29, 0}));
  EXPECT_EQ(Multiplier::of(1 - 0x1p-40), (Multiplier{1 << 30, 1}));
  EXPECT_EQ(Multiplier::of(0x1p-32), (Multiplier{1 << 30, -31}));
  EXPECT_EQ(Multiplier::of(0x1p-33), Multiplier{});
  EXPECT_THROW(Multiplier::of(0x1p30), InputError);
  EXPECT_THROW(Multiplier::of(NAN), InputError);
}

TEST(FixedPoint, BranchFreePrimitivesEqualGemmlowps) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200'000; ++trial) {
    const int32_t x = static_cast<int32_t>(random()) >> random() % 32;
    const int32_t mantissa = static_cast<int32_t>(random() >> 1) & -(1 << random() % 31);
    ASSERT_EQ(highProduct(x, mantissa), gemmlowp::SaturatingRoundingDoublingHighMul(x, mantissa));
    ASSERT_EQ(roundingShift(x, trial % 32), gemmlowp::RoundingDivideByPOT(x, trial % 32));
  }
}

TEST(FixedPoint, FloatsRoundAsTheLibraryDoes) {
  for (const float x : {0.49999997F, 0.5F, 1.5F, 2.5F, 99.49F, 32766.5F}) {
    for (const float sign : {-1.0F, 1.0F}) {
      EXPECT_EQ(roundAway(sign * x, -32768, 32767), std::round(sign * x));
      EXPECT_EQ(roundEven(sign * x, -32768, 32767), std::nearbyint(sign * x));
    }
  }
  EXPECT_EQ(roundAway(INFINITY, -3, 5), 5);
  EXPECT_EQ(roundEven(NAN, -3, 5), -3);
}

Tensor values(const Dims& dims, DType dtype, const std::vector<double>& list,
              QuantizationPtr quantization = {}) {
  return Tensor::fromValues({dims, dtype, std::move(quantization)}, list);
}

std::vector<Tensor> run(const char* op, const std::vector<Tensor>& inputs,
                        Attributes attributes = {}, std::optional<Element> result = {}) {
  Graph graph;
  Node node{.op = op, .attributes = std::move(attributes), .result = std::move(result)};
  for (const Tensor& input : inputs) node.inputs.push_back(graph.addInput("x", input.type()));
  for (const ValueId output : graph.addNode(node)) graph.addOutput(output);
  return runReference(graph, inputs);
}

TEST(Requantize, EachRuleRoundsInItsOwnWay) {
  // A quarter of each: 1.25, 1.5, 2.5, -1.5, -1.75.
  const Tensor x = values({5}, DType::Int8, {5, 6, 10, -6, -7}, makeQuantization({1}, {0}));
  const auto rounded = [&](const char* rule) {
    return run("Requantize", {x}, {{"rounding", rule}},
               Element{DType::Int8, makeQuantization({4}, {0})})[0]
        .toIntegers();
  };
  EXPECT_THAT(rounded("double"), ElementsAre(2, 2, 3, -2, -2));  // 5 -> 2.5 -> 3 -> 1.5 -> 2
  EXPECT_THAT(rounded("single"), ElementsAre(1, 2, 3, -1, -2));
  EXPECT_THAT(rounded("wide"), ElementsAre(1, 2, 3, -1, -2));
  EXPECT_THAT(rounded("float64"), ElementsAre(1, 2, 3, -2, -2));
  EXPECT_THAT(rounded("float32"), ElementsAre(1, 2, 2, -2, -2));
}

TEST(Requantize, ProductsTakeAScaleForEachChannelAndBounds) {
  const Tensor x = values({2, 1}, DType::Int8, {11, -19}, makeQuantization({0.5}, {1}));
  const Tensor w =
      values({1, 3}, DType::Int8, {4, 4, 4}, makeQuantization({0.25, 1, 8}, {0, 0, 0}, 1));
  for (const char* rule : {"double", "single", "wide", "float64", "float32"}) {
    const Tensor y = run("MatMul", {x, w}, {{"rounding", rule}, {"min", -30.0}},
                         Element{DType::Int8, makeQuantization({1}, {7})})[0];
    EXPECT_THAT(y.toIntegers(), ElementsAre(7 + 5, 7 + 20, 127, 7 - 10, 7 - 30, 7 - 30)) << rule;
  }
}

TEST(QuantizeLinear, RoundsToEvenAndSaturates) {
  const Tensor x = values({5}, DType::Float32, {1, 3, -3, 1000, -1000});
  const Tensor two = values({}, DType::Float32, {2});
  EXPECT_THAT(run("QuantizeLinear", {x, two})[0].toIntegers(), ElementsAre(0, 2, 0, 255, 0));
  EXPECT_THAT(run("QuantizeLinear", {x, two, values({}, DType::Int4, {1})})[0].toIntegers(),
              ElementsAre(1, 3, -1, 7, -8));
}

TEST(DequantizeLinear, FollowsAnAxisOrBlocks) {
  const Tensor x = values({2, 3}, DType::Int8, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(run("DequantizeLinear",
                  {x, values({2}, DType::Float32, {1, 10}), values({2}, DType::Int8, {0, 5})},
                  {{"axis", 0}})[0]
                  .toDoubles(),
              ElementsAre(1, 2, 3, -10, 0, 10));
  const Tensor scales = values({2, 2}, DType::Float32, {1, 2, 3, 4});
  EXPECT_THAT(run("DequantizeLinear", {x, scales}, {{"block_size", 2}})[0].toDoubles(),
              ElementsAre(1, 2, 6, 12, 15, 24));
  const Tensor ones = values({2, 4}, DType::UInt8, std::vector(8, 1.0));
  EXPECT_THAT(run("DequantizeLinear", {ones, scales}, {{"block_size", 2}})[0].toDoubles(),
              ElementsAre(1, 1, 2, 2, 3, 3, 4, 4));
  EXPECT_THAT(
      [&] {
        run("DequantizeLinear", {x, scales});
      },
      ::testing::ThrowsMessage<InputError>(HasSubstr("2x2; expected 3")));
}

TEST(DynamicQuantizeLinear, SpansTheRange) {
  const std::vector<Tensor> y =
      run("DynamicQuantizeLinear", {values({3}, DType::Float32, {-110, 3, 400})});
  EXPECT_THAT(y[0].toIntegers(), ElementsAre(0, 55 + 2, 255));
  EXPECT_THAT(y[1].toDoubles(), ElementsAre(2));
  EXPECT_THAT(y[2].toIntegers(), ElementsAre(55));
}

// TFLite's own kernel overflows on such rows, so the shares are worked out here.
TEST(QuantizedSoftmax, TakesVeryLongRows) {
  std::vector<double> row(8192, 0);
  row[0] = 100;  // e^9 = 8103.08 against 8191 ones
  const Tensor x = values({8192}, DType::Int8, row, makeQuantization({0.09F}, {0}));
  const Element shares{DType::Int8, makeQuantization({1.0F / 256}, {-128})};
  EXPECT_EQ(run("QuantizedSoftmax", {x}, {}, shares)[0].toIntegers()[0], -128 + 127);
  x.data<int8_t>()[0] = 0;
  EXPECT_THAT(run("QuantizedSoftmax", {x}, {}, shares)[0].toIntegers(), ::testing::Each(-128));
}

}  // namespace
}  // namespace smaug
