#include <gmock/gmock.h>

#include "tests/support/node_under_test.h"

namespace smaug {
namespace {

using enum DType;

void checkRandomAttention(uint64_t seed, bool fused) {
  SCOPED_TRACE(seed);
  Dice dice(seed);
  const DType dtype = dice.among({Float32, Float32, Float16, Float64});
  const int64_t batch = dice.between(1, 2), heads = dice.between(1, 2), group = dice.between(1, 3);
  const int64_t queries = dice.between(1, 7), keys = dice.among({1, 5, 37});
  const int64_t size = dice.between(1, 6), valueSize = dice.between(1, 6);
  const bool causal = dice.flip();
  const int64_t offset = dice.between(-2, keys);
  const double scale = dice.among({0.3, 4.0}), softcap = dice.among({0.0, 1.5});
  const Tensor q = dice.tensor({batch, heads * group, queries, size}, dtype);
  const Tensor k = dice.tensor({batch, heads, keys, size}, dtype);
  const Tensor v = dice.tensor({batch, heads, keys, valueSize}, dtype);
  Dims maskDims{batch, heads * group, queries, keys};
  for (int64_t& extent : maskDims) extent = dice.flip() ? extent : 1;
  const Tensor mask = dice.flip() ? dice.tensor(maskDims, dice.flip() ? Bool : dtype) : Tensor();

  const std::vector<double> qs = q.toDoubles(), ks = k.toDoubles(), vs = v.toDoubles();
  const std::vector<double> masks = mask ? mask.toDoubles() : std::vector<double>();
  std::vector<double> y;
  forEachPoint({batch, heads * group, queries}, [&](const Dims& at) {
    const int64_t row = offsetOf(at, {batch, heads * group, queries});
    std::vector<double> sums(valueSize, 0);
    double total = 0;
    for (int64_t j = 0; j < keys && !(causal && j > at[2] + offset); ++j) {
      const int64_t key = (at[0] * heads + at[1] / group) * keys + j;
      double score = 0;
      for (int64_t d = 0; d < size; ++d) score += scale * qs[row * size + d] * ks[key * size + d];
      double weight = std::exp(softcap > 0 ? softcap * std::tanh(score / softcap) : score);
      if (mask) {
        const double entry = masks[offsetOf({at[0], at[1], at[2], j}, maskDims)];
        weight *= mask.dtype() == Bool ? entry : std::exp(entry);
      }
      total += weight;
      for (int64_t e = 0; e < valueSize; ++e) sums[e] += weight * vs[key * valueSize + e];
    }
    for (const double sum : sums) y.push_back(total > 0 ? sum / total : 0);
  });
  NodeUnderTest(dice, "Attention", {q, k, v, mask},
                {{"scale", scale},
                 {"softcap", softcap},
                 {"is_causal", causal},
                 {"causal_offset", offset},
                 {"fused", fused}})
      .expect({batch, heads * group, queries, valueSize}, dtype, y, fused ? 1 : 4);
}

TEST(Attention, EqualsItsDefinition) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) checkRandomAttention(seed, true);
}

TEST(Attention, UnfusedEqualsItsDefinition) {
  for (int seed = 0; seed < 100 && !HasFailure(); ++seed) checkRandomAttention(seed, false);
}

TEST(Attention, LargeScoresDoNotOverflow) {
  Dice dice(0);
  const Tensor q = Tensor::of<float>({1, 1, 2, 1}, {1000, -1000});
  const Tensor k = Tensor::of<float>({1, 1, 3, 1}, {2, 3, 1});
  NodeUnderTest(dice, "Attention", {q, k, k}).expect({1, 1, 2, 1}, Float32, {3, 1});
}

TEST(Attention, OnlyTheUnfusedFormStoresScores) {
  Dice dice(0);
  const Tensor x(TensorType{{1, 2, 64, 4}});
  for (const bool fused : {true, false}) {
    int64_t largest = 0;
    for (const Nest& nest :
         NodeUnderTest(dice, "Attention", {x, x, x}, {{"fused", fused}}).workload().nests)
      largest = std::max(largest, nest.output().view.size());
    EXPECT_EQ(largest, 2 * 64 * (fused ? 4 : 64));
  }
}

TEST(Attention, RefusesWhatDoesNotFit) {
  using ::testing::HasSubstr;
  const TensorType x{{1, 2, 5, 4}};
  EXPECT_THAT(refusal("Attention", {{{1, 3, 5, 4}}, x, x}), HasSubstr("a multiple of its heads"));
  EXPECT_THAT(refusal("Attention", {{{2, 5, 4}}, x, x}), HasSubstr("[batch, heads, length, size]"));
  EXPECT_THAT(refusal("Attention", {x, x, x, {{3, 1, 5, 5}}}), HasSubstr("does not broadcast"));
}

}  // namespace
}  // namespace smaug
