#include <gmock/gmock.h>

#include "tests/support/product_types.h"

namespace smaug {
namespace {

using ::testing::HasSubstr;

/// `dims` with some sizes set to one, and perhaps without its first few.
Dims broadcastable(Dice& dice, Dims dims) {
  for (int64_t& size : dims) size = dice.flip() ? size : 1;
  if (dice.flip()) dims.erase(dims.begin(), dims.begin() + dice.between(0, std::ssize(dims)));
  return dims;
}

Dims followedBy(Dims dims, int64_t rows, int64_t columns, bool swapped = false) {
  dims.insert(dims.end(), {swapped ? columns : rows, swapped ? rows : columns});
  return dims;
}

TEST(MatMul, EqualsItsDefinition) {
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Dims aBatch = broadcastable(dice, {2, 3}), bBatch = broadcastable(dice, {2, 3});
    const int64_t m = dice.between(1, 15), n = dice.among({1, 7, 16, 35, 70});
    const int64_t k = dice.among({0, 1, 2, 5, 18});
    const bool transA = dice.flip(), transB = dice.flip();
    const Dims dims = followedBy(broadcastDims(aBatch, bBatch), m, n);
    const RandomProduct types(dice, n);
    const Tensor a = dice.tensor(followedBy(aBatch, m, k, transA), types.x);
    const Tensor b = dice.tensor(followedBy(bBatch, k, n, transB), types.w);
    const Tensor bias =
        dice.flip() ? dice.tensor(broadcastable(dice, dims), types.result) : Tensor();

    const std::vector<double> as = a.toDoubles(), bs = b.toDoubles();
    const std::vector<double> biases = bias ? bias.toDoubles() : std::vector<double>();
    std::vector<double> y;
    forEachPoint(dims, [&](const Dims& at) {
      const Dims batch(at.begin(), at.end() - 2);
      const int64_t i = at.end()[-2], j = at.back();
      const int64_t left = offsetOf(batch, aBatch) * m * k, right = offsetOf(batch, bBatch) * k * n;
      double sum = bias ? biases[offsetOf(at, bias.dims())] : 0;
      for (int64_t l = 0; l < k; ++l)
        sum += types.term(as[left + (transA ? l * m + i : i * k + l)],
                          bs[right + (transB ? j * k + l : l * n + j)], j);
      y.push_back(sum);
    });
    Attributes attributes = types.attributes();
    attributes.insert({{"trans_a", transA}, {"trans_b", transB}});
    NodeUnderTest(dice, "MatMul", {a, b, bias}, attributes).expect(dims, types.result, y);
  }
}

TEST(MatMul, DropsTheDimensionOfAVector) {
  Dice dice(0);
  const Tensor vector = Tensor::of<float>({2}, {1, 10});
  const Tensor matrix = Tensor::of<float>({2, 2}, {1, 2, 3, 4});
  NodeUnderTest(dice, "MatMul", {vector, matrix, vector}).expect({2}, DType::Float32, {32, 52});
  NodeUnderTest(dice, "MatMul", {matrix, vector, vector}).expect({2}, DType::Float32, {22, 53});
  NodeUnderTest(dice, "MatMul", {vector, vector}).expect({}, DType::Float32, {101});
}

TEST(MatMul, IntegerSumsWrap) {
  Dice dice(0);
  const Tensor a = Tensor::of<int32_t>({1, 2}, {1 << 30, 3});
  NodeUnderTest(dice, "MatMul", {a, Tensor::of<int32_t>({2, 1}, {4, 5})})
      .expect({1, 1}, DType::Int32, {15});
}

TEST(MatMul, BatchesThatShareWeightsBecomeRows) {
  Dice dice(0);
  const Tensor a(TensorType{{2, 3, 5, 7}}), b(TensorType{{7, 4}}), bias(TensorType{{4}});
  const Nest nest = NodeUnderTest(dice, "MatMul", {a, b, bias}).workload().nests.at(0);
  ASSERT_EQ(nest.rank(), 3);
  EXPECT_EQ(nest.axes[0].extent, 2 * 3 * 5);
}

TEST(Gemm, ScalesBothTerms) {
  Dice dice(0);
  const Tensor a = Tensor::of<float>({2, 1}, {1, 2}), b = Tensor::of<float>({2, 2}, {1, 2, 3, 4});
  const Tensor c = Tensor::of<float>({2}, {100, 200});
  NodeUnderTest(dice, "Gemm", {a, b, c}, {{"transA", 1}, {"alpha", 2.0}, {"beta", 0.5}})
      .expect({1, 2}, DType::Float32, {2 * 7 + 50, 2 * 10 + 100});
  NodeUnderTest(dice, "Gemm", {a, b, c}, {{"transA", 1}, {"transB", 1}})
      .expect({1, 2}, DType::Float32, {5 + 100, 11 + 200});
}

TEST(MatMul, RefusesWhatDoesNotFit) {
  EXPECT_THAT(refusal("MatMul", {{{2, 3}}, {{4, 5}}}), HasSubstr("differ: 3 and 4"));
  EXPECT_THAT(refusal("MatMul", {{{2, 3}}, {{3, 5}}, {{4, 2, 5}}}),
              HasSubstr("does not broadcast"));
  EXPECT_THAT(refusal("Gemm", {{{1, 2, 3}}, {{3, 5}}}), HasSubstr("expected two matrices"));
}

}  // namespace
}  // namespace smaug
