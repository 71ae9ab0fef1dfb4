#include "operators/quantized/tensor_utils.h"

#include <gmock/gmock.h>

namespace smaug::quantized {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using Floats = std::vector<float>;
using Bytes = std::vector<int8_t>;
using Shorts = std::vector<int16_t>;
using Ints = std::vector<int32_t>;

const Multiplier kHalf = Multiplier::of(0.5), kQuarter = Multiplier::of(0.25);
/// Two rows of three, whose sums are 6 and -3.
const Bytes kWeights{1, 2, 3, -4, -5, 6};

TEST(TensorUtils, FindsZeroVectors) {
  EXPECT_TRUE(isZeroVector<float>(Floats{0, -0.0F}));
  EXPECT_FALSE(isZeroVector<float>(Floats{0, 1e-30F}));
  EXPECT_FALSE(isZeroVector<int8_t>(Bytes{0, 0, -1}));
}

TEST(TensorUtils, QuantisesSymmetrically) {
  Bytes codes(4);
  const SymmetricRange range = quantizeSymmetric(Floats{-254, 3, -3, 100}, codes);
  EXPECT_THAT((Floats{range.min, range.max, range.scale}), ElementsAre(-254, 100, 2));
  EXPECT_THAT(codes, ElementsAre(-127, 2, -2, 50));

  EXPECT_EQ(quantizeSymmetric(Floats{-254, 3, -3, 100}, -1, 63.5, codes), 0.5);
  EXPECT_THAT(codes, ElementsAre(-127, 6, -6, 127));
  EXPECT_EQ(quantizeSymmetric(Floats{1, 2, 3, 4}, 0, 0, codes), 1);
  EXPECT_THAT(codes, ElementsAre(0, 0, 0, 0));
}

TEST(TensorUtils, QuantisesAsymmetrically) {
  Bytes codes(3);
  DynamicRange range = quantizeAsymmetric(Floats{-110, 0, 400}, codes);
  EXPECT_EQ(range.scale, 510 / 255);
  EXPECT_EQ(range.zeroPoint, -128 + 55);
  EXPECT_THAT(codes, ElementsAre(-128, -73, 127));

  range = quantizeAsymmetric(Floats{51, 102, 255}, codes);  // the range is widened to zero
  EXPECT_THAT(codes, ElementsAre(51 - 128, 102 - 128, 127));
  range = quantizeAsymmetric(Floats{0, 0, 0}, codes);
  EXPECT_EQ(range.scale, 1);
  EXPECT_THAT(codes, ElementsAre(0, 0, 0));
}

TEST(TensorUtils, MultipliesFloats) {
  const Floats weights{1, 2, 3, -4, -5, 6}, batch{1, 0, 2, 0.5, 1, 0};
  Floats result{10, 20, 30, 40};
  multiplyAccumulate({weights, 3}, {batch, 3}, {result, 2});
  EXPECT_THAT(result, ElementsAre(10 + 7, 20 + 8, 30 + 2.5, 40 - 7));
}

TEST(TensorUtils, MultipliesHybrids) {
  const Bytes batch{1, 0, 2, 2, 1, 0};  // the sums are 7, 8, 4 and -13
  const Floats scales{0.5, 2}, perChannel{1, 10};
  Floats result(4, 1);
  multiplyAccumulate({kWeights, 3}, {batch, 3}, HybridScales{scales}, {result, 2});
  EXPECT_THAT(result, ElementsAre(1 + 3.5, 1 + 4, 1 + 8, 1 - 26));

  const Ints zeroPoints{1, -2};
  Ints rowSums;
  result.assign(4, 0);
  multiplyAccumulate({kWeights, 3}, {batch, 3}, {scales, perChannel, zeroPoints, &rowSums},
                     {result, 2});
  EXPECT_THAT(rowSums, ElementsAre(6, -3));
  EXPECT_THAT(result, ElementsAre((7 - 6) * 0.5, (8 + 3) * 5, (4 + 12) * 2, (-13 - 6) * 20));

  rowSums = {0, 0};  // kept sums are used as they are
  result.assign(4, 0);
  multiplyAccumulate({kWeights, 3}, {batch, 3}, {scales, {}, zeroPoints, &rowSums}, {result, 2});
  EXPECT_THAT(result, ElementsAre(3.5, 4, 8, -26));
}

TEST(TensorUtils, MultipliesIntegers) {
  const Bytes batch{100, 0, 20};  // the sums are 160 and -280
  const Ints bias{2, -2};
  Shorts wide{32700, 5};
  multiplyAccumulate<int16_t>({kWeights, 3}, {batch, 3}, {kHalf, 3, bias}, {wide, 2});
  EXPECT_THAT(wide, ElementsAre(32767, 5 + 3 - 141));
  Bytes narrow{1, 5};
  multiplyAccumulate<int8_t>({kWeights, 3}, {batch, 3}, {kHalf, 3, bias}, {narrow, 2});
  EXPECT_THAT(narrow, ElementsAre(1 + 3 + 81, -128));

  multiply({kWeights, 3}, {batch, 3}, 4, {kQuarter, 1}, {narrow, 2});
  EXPECT_THAT(narrow, ElementsAre(1 + (160 - 24) / 4, 1 + (-280 + 12) / 4));
  const Shorts hidden{10000, 0, 2000};
  multiply({kWeights, 3}, {hidden, 3}, {Multiplier::of(1.0 / 256), -1, bias}, {narrow, 2});
  EXPECT_THAT(narrow, ElementsAre(-1 + 63, -1 - 109));  // 62.51 and -109.38
}

TEST(TensorUtils, MultipliesSparseBlocksOfFour) {
  const Floats stored{1, 2, 3, 4, 1, 1, 1, 1, 2, 0, 0, 0}, batch{1, 2, 3, 4, 5, 6, 7, 8};
  Floats result(3, 1);
  BlockSparse<float> weights{stored, 4, {0, 1, 1, 3}, {1, 0, 1}};
  multiplySparseAccumulate(weights, {batch, 8}, {result, 3});
  EXPECT_THAT(result, ElementsAre(1 + 5 + 12 + 21 + 32, 1, 1 + 10 + 10));
  weights.indices[0] = 2;
  EXPECT_THROW(multiplySparseAccumulate(weights, {batch, 8}, {result, 3}), InputError);
}

TEST(TensorUtils, MultipliesSparseBlocksFromALedger) {
  const std::vector<uint8_t> ledger{1, 1, 0, 2, 0, 1};
  Bytes codes(32);
  std::iota(codes.begin(), codes.end(), 0);  // the blocks add up to 120 and 376
  const Floats reals(codes.begin(), codes.end()), twos(48, 2), scales{0.5};
  Floats result(3);
  multiplySparseAccumulate(BlockSparse<float>::fromLedger(twos, ledger), {reals, 32}, {result, 3});
  EXPECT_THAT(result, ElementsAre(2 * 376, 0, 2 * 496));
  const Bytes negative(48, -2);
  multiplySparseAccumulate(BlockSparse<int8_t>::fromLedger(negative, ledger), {codes, 32}, scales,
                           {result, 3});
  EXPECT_THAT(result, ElementsAre(376, 0, 496));
  EXPECT_THROW(BlockSparse<float>::fromLedger(twos, std::span(ledger).first(5)), InputError);
}

TEST(TensorUtils, TakesDotProductsAndRowSums) {
  // In index order, the 1 is lost before the large terms cancel.
  EXPECT_EQ((dot<float, float, float>(Floats{1, 1e8, -1e8, 3}, Floats{1, 1, 1, 2})), 6);
  const Shorts a{300, -2, 1, 1}, b{300, 5, 7, -9};
  Ints sums{1, 1};
  batchDot({a, 2}, {b, 2}, sums);
  EXPECT_THAT(sums, ElementsAre(89990, -2));
  sumRows<int8_t, int32_t>({kWeights, 3}, sums);
  EXPECT_THAT(sums, ElementsAre(6, -3));
  accumulateScaledRowSums({kWeights, 3}, 10, sums);
  EXPECT_THAT(sums, ElementsAre(66, -33));
}

TEST(TensorUtils, NormalisesLayers) {
  // The mean is 1000 and the deviation 500, so the values normalise to -1 and 1.
  const Shorts x{500, 1500, 1500, 500}, weights{1024, 1024, -2048, 30000};
  const Ints bias{0, 512 * 1024, 0, 0};
  const Multiplier scale = Multiplier::of(1.0 / 1024);
  Shorts y(4);
  layerNorm({x, 4}, weights, bias, scale, 1, {y, 4});
  EXPECT_THAT(y, ElementsAre(-4096, 4096 + 2048, -8192, -32768));
  layerNormInFloat({x, 4}, weights, bias, scale, {y, 4});
  EXPECT_THAT(y, ElementsAre(-4096, 4096 + 2048, -8192, -32768));

  // A variance of 1/4 gives way to the limit, whose root is 10.
  const Shorts flat{0, 1, 1, 0};
  layerNorm({flat, 4}, weights, bias, scale, 100, {y, 4});
  EXPECT_EQ(y[0], -4 * 51);  // 512 / 10 steps of 1/1024

  const Floats reals{1, 5, 7, 7};
  Floats normal(4);
  normalizeRows({reals, 2}, {normal, 2});
  EXPECT_THAT(normal, ElementsAre(FloatNear(-1, 1e-6), FloatNear(1, 1e-6), 0, 0));
}

TEST(TensorUtils, ActivationsFollowTheRealFunctions) {
  Shorts x, y(65536 / 16);
  for (int code = -32768; code < 32768; code += 16) x.push_back(static_cast<int16_t>(code));
  const auto expectNear = [&](double steps, auto real) {
    for (size_t i = 0; i < x.size(); ++i) ASSERT_NEAR(y[i], 32768 * real(x[i]), steps) << x[i];
  };
  const auto sigmoid = [](double code) { return 1 / (1 + std::exp(-code / 4096)); };
  applySigmoid(x, y);
  expectNear(8, sigmoid);
  applySigmoidInFloat(x, y);
  expectNear(1.01, sigmoid);
  for (int bits = 0; bits <= kMaxTanhIntegerBits; ++bits) {
    const auto tanh = [bits](double code) { return std::tanh(std::ldexp(code, bits - 15)); };
    applyTanh(x, bits, y);
    expectNear(16, tanh);
    applyTanhInFloat(x, bits - 15, y);
    expectNear(1.01, tanh);
  }
  EXPECT_THROW(applyTanh(x, 7, y), InputError);
  EXPECT_EQ(tanhInFloat(-4096, -12), -24955);  // -24955.9 is truncated
}

TEST(TensorUtils, CombinesElements) {
  const Shorts a{3, -3, 30000}, b{2, 2, 5000};
  Shorts y(3);
  multiplyElements(a, b, 2, y);
  EXPECT_THAT(y, ElementsAre(2, -2, 37'500'000 % 65536));
  Bytes codes(3);
  multiplyElements(a, b, kHalf, 10, codes);
  EXPECT_THAT(codes, ElementsAre(13, 7, 127));
  addSaturating(a, b, y);
  EXPECT_THAT(y, ElementsAre(5, -1, 32767));

  const Shorts vector{2, -100}, batch{3, 4, 5, 1000};
  Shorts sums{1, 1, 1, 1};
  multiplyElementsAccumulate(vector, {batch, 2}, kHalf, {sums, 2});
  EXPECT_THAT(sums, ElementsAre(4, -199, 6, -32768));

  addTwoGates(Bytes{10, -128, 127}, Bytes{1, 7, 127}, {2, Multiplier::of(300), -1, kHalf}, y);
  EXPECT_THAT(y, ElementsAre(8 * 300 + 1, -32768, 32767));
}

TEST(TensorUtils, ChangesElements) {
  Shorts codes{-9, 2, 9};
  clipElements<int16_t>(codes, 5);
  EXPECT_THAT(codes, ElementsAre(-5, 2, 5));
  codes = {0, 2, 32767};
  subtractFromOne<int16_t>(codes, codes);
  EXPECT_THAT(codes, ElementsAre(32767, 32765, 0));

  Floats reals(3), rows(6);
  multiplyByScalar(Bytes{-128, 1, 6}, 0.25, reals);
  EXPECT_THAT(reals, ElementsAre(-32, 0.25, 1.5));
  clipElements<float>(reals, 1);
  subtractFromOne<float>(reals, reals);
  assignToRows<float>(reals, {rows, 3});
  EXPECT_THAT(rows, ElementsAre(2, 0.75, 0, 2, 0.75, 0));
}

TEST(TensorUtils, RefusesSizesThatDiffer) {
  const Floats six(6);
  Floats four(4);
  Shorts two(2);
  EXPECT_THROW(Matrix<const float>(six, 4), InputError);
  EXPECT_THROW(multiplyAccumulate({six, 3}, {six, 2}, {four, 2}), InputError);
  EXPECT_THROW(addSaturating(two, Shorts(3), two), InputError);
}

}  // namespace
}  // namespace smaug::quantized
