#include <numeric>

#include "tests/support/node_under_test.h"

namespace smaug {
namespace {

using enum DType;
using Values = std::vector<double>;

/// 0, 1, 2, ... in row-major order.
Tensor counting(const Dims& dims) {
  std::vector<int32_t> values(product(dims));
  std::iota(values.begin(), values.end(), 0);
  return Tensor::of(dims, values);
}

Tensor indices(const Dims& dims, const Dims& values) { return Tensor::of(dims, values); }

void expectResult(const char* op, const std::vector<Tensor>& inputs, const Attributes& attributes,
                  const Dims& dims, const Values& values) {
  SCOPED_TRACE(op);
  Dice dice(1);
  for (int trial = 0; trial < 4; ++trial)
    NodeUnderTest(dice, op, inputs, attributes).expect(dims, Int32, values);
}

TEST(Layout, ElementsGoWhereTheyShould) {
  const Tensor x = counting({2, 3});
  expectResult("Transpose", {x}, {}, {3, 2}, {0, 3, 1, 4, 2, 5});
  expectResult("Reshape", {x}, {{"shape", Dims{0, 1, -1}}}, {2, 1, 3}, {0, 1, 2, 3, 4, 5});
  expectResult("Slice", {x},
               {{"starts", INT64_MAX}, {"ends", INT64_MIN}, {"axes", -1}, {"steps", -2}}, {2, 2},
               {2, 0, 5, 3});
  expectResult("Concat", {x, counting({2, 0}), counting({2, 1})}, {{"axis", 1}}, {2, 4},
               {0, 1, 2, 0, 3, 4, 5, 1});
  expectResult("Tile", {counting({2, 1})}, {{"repeats", Dims{2, 2}}}, {4, 2},
               {0, 0, 1, 1, 0, 0, 1, 1});
  expectResult("Pad", {x}, {{"pads", Dims{0, -1, 0, 1}}, {"value", 9}}, {2, 3}, {1, 2, 9, 4, 5, 9});
  expectResult("Trilu", {x}, {{"k", 1}}, {2, 3}, {0, 1, 2, 0, 0, 5});
  expectResult("SpaceToDepth", {counting({1, 1, 2, 4})}, {{"blocksize", 2}}, {1, 4, 1, 2},
               {0, 2, 1, 3, 4, 6, 5, 7});
}

TEST(Layout, ViewsMoveNothing) {
  Graph graph;
  ValueId x = graph.addInput("x", {{4, 6}});
  x = graph.add("Reshape", {x}, {{"shape", Dims{2, 2, 6}}});
  x = graph.add("Slice", {graph.add("Transpose", {x})}, {{"starts", 1}, {"ends", 5}});
  graph.addOutput(graph.add("ReduceSum", {graph.add("Reverse", {x})}));
  EXPECT_EQ(lower(graph, Fusion::WithinNodes).nests.size(), 1);
}

TEST(Pad, FillsWithTheZeroPoint) {
  Graph graph;
  const TensorType type{{1}, Int8, makeQuantization({0.5}, {-3})};
  graph.addOutput(graph.add("Pad", {graph.addInput("x", type)}, {{"pads", Dims{1, 0}}}));
  EXPECT_EQ(*graph.type(graph.outputs()[0]).quantization, *type.quantization);
  EXPECT_EQ(runReference(graph, {Tensor(type)})[0].toIntegers(), (Dims{-3, 0}));
}

TEST(Gather, NegativeIndicesCountFromTheEnd) {
  const Tensor x = counting({2, 3});
  expectResult("Gather", {x, indices({2, 1}, {-1, 0})}, {{"axis", 1}}, {2, 2, 1}, {2, 0, 5, 3});
  expectResult("GatherElements", {x, indices({1, 2}, {-1, 0})}, {}, {1, 2}, {3, 1});
  expectResult("GatherND", {x, indices({2, 2}, {-1, 0, 0, -1})}, {}, {2}, {3, 2});
  expectResult("GatherND", {x, indices({2, 1}, {2, 1})}, {{"batch_dims", 1}}, {2}, {2, 4});
}

TEST(Gather, AnIndexOutOfRangeIsRefused) {
  // Flattened, the tuple (0, 3) would pass for (1, 0).
  EXPECT_THROW(expectResult("GatherND", {counting({2, 3}), indices({2}, {0, 3})}, {}, {}, {}),
               InputError);
  EXPECT_THROW(expectResult("Gather", {counting({2}), indices({1}, {-3})}, {}, {1}, {}),
               InputError);
}

TEST(Scatter, CollidingUpdatesAreMerged) {
  const Tensor x = counting({2, 3}), updates = Tensor::of<int32_t>({3, 1}, {10, 20, 30});
  expectResult("ScatterElements", {x, indices({3, 1}, {1, 0, -1}), updates}, {{"reduction", "add"}},
               {2, 3}, {20, 1, 2, 43, 4, 5});
  expectResult("ScatterND", {x, indices({2, 1}, {1, 1}), x}, {{"reduction", "mul"}}, {2, 3},
               {0, 1, 2, 3 * 0 * 3, 4 * 1 * 4, 5 * 2 * 5});
  expectResult("ScatterND", {x, indices({1}, {0}), Tensor::of<int32_t>({3}, {7, 8, 9})}, {}, {2, 3},
               {7, 8, 9, 3, 4, 5});
}

}  // namespace
}  // namespace smaug
