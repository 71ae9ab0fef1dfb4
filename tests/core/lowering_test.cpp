#include <gmock/gmock.h>

#include "backends/reference/reference.h"

namespace smaug {
namespace {

using ::testing::ElementsAre;

View viewOf(const Dims& dims) { return {0, DType::Float32, dims, denseStrides(dims)}; }

TEST(Views, ReshapeWhereStridesAllow) {
  const View transposed = viewOf({2, 3, 4}).permute({2, 0, 1});
  EXPECT_THAT(transposed.tryReshape({2, 2, 6})->strides, ElementsAre(2, 1, 4));
  EXPECT_FALSE(transposed.tryReshape({8, 3}));
  EXPECT_THAT(viewOf({3}).broadcast({4, 2, 3}).tryReshape({8, 3})->strides, ElementsAre(0, 1));
}

TEST(Views, SliceBackwards) {
  const View view = viewOf({4, 5}).slice(0, 3, 2, -2);
  EXPECT_EQ(view.offset, 15);
  EXPECT_EQ(view.span(), (Interval{5, 20}));
  EXPECT_THROW(viewOf({4}).slice(0, 3, 2), InputError);
}

TEST(Views, CarryAQuantisationAxisThatCountsFromTheEnd) {
  Graph graph;
  const ValueId x =
      graph.addInput("x", {{2, 2}, DType::Int8, makeQuantization({1, 2}, {0, 0}, -1)});
  EXPECT_EQ(graph.type(graph.add("Transpose", {x})).quantization->axis, 0);
}

TEST(Tensors, KeepUnsignedValuesPastTheSignedRange) {
  const std::vector<double> values{0x1.8p63};
  const Tensor tensor = Tensor::fromValues({{1}, DType::UInt64}, values);
  EXPECT_EQ(*tensor.data<uint64_t>(), uint64_t{3} << 62);
  EXPECT_EQ(tensor.toDoubles(), values);
}

TEST(Shapes, RefuseSizesPastTheLimits) {
  EXPECT_THROW(product({1 << 30, 1 << 30}), InputError);
  EXPECT_THROW(product({0, int64_t{1} << 62, 4}), InputError);
  EXPECT_THROW(product(Dims(13, 1)), InputError);
}

TEST(Cuts, MayHaveAnotherFirstAndALongerLastTile) {
  const Cut cut{{0, 10}, 2, 3, 3};
  ASSERT_EQ(cut.count(), 4);
  EXPECT_THAT((std::array{cut[0], cut[1], cut[2], cut[3]}),
              ElementsAre(Interval{0, 3}, Interval{3, 5}, Interval{5, 7}, Interval{7, 10}));
}

TEST(Blocks, TransposeAtEveryWidth) {
  for (const DType dtype : {DType::Int8, DType::Float16, DType::Float32, DType::Int64}) {
    const Tensor source = randomTensor({{37, 70}, dtype}, 1, -100, 100), target({{70, 37}, dtype});
    const View transposed = View{0, dtype, {37, 70}, {70, 1}}.permute({1, 0});
    copyBlock(target.block(), transposed.on(source.data()));
    const std::vector<double> from = source.toDoubles(), to = target.toDoubles();
    for (int i = 0; i < 37 * 70; ++i) ASSERT_EQ(to[i], from[i % 37 * 70 + i / 37]) << nameOf(dtype);
  }
}

TEST(Types, RoundToNearestEven) {
  // Halfway between neighbours: fp16 has steps of 2 at 2048, and bf16 at 256.
  const std::array<double, 2> half{2049, 2051}, brain{257, 259};
  EXPECT_THAT(Tensor::fromValues({{2}, DType::Float16}, half).toDoubles(), ElementsAre(2048, 2052));
  EXPECT_THAT(Tensor::fromValues({{2}, DType::BFloat16}, brain).toDoubles(), ElementsAre(256, 260));
}

ValueId weights(Graph& graph, const Dims& dims) {
  return graph.addConstant("w", randomTensor({dims}, graph.values().size(), -1, 1));
}

std::vector<double> outputOf(const Graph& graph, Fusion fusion) {
  const Tensor input = randomTensor(graph.type(graph.inputs()[0]), 0, -1, 1);
  return runReference(lower(graph, fusion), {input}).outputs[0].toDoubles();
}

TEST(Fusion, JoinsBiasActivationAndResidualToTheirProducer) {
  Graph graph;
  const ValueId x = graph.addInput("x", {{1, 4, 5, 5}});
  const ValueId y = graph.add("Conv", {x, weights(graph, {4, 4, 1, 1}), weights(graph, {4})});
  const ValueId gated = graph.add("Mul", {y, graph.add("Sigmoid", {y})});
  graph.addOutput(graph.add("Relu", {graph.add("Add", {gated, x})}));
  const Workload fused = lower(graph, Fusion::AcrossNodes);
  ASSERT_EQ(fused.nests.size(), 1);
  EXPECT_THAT(fused.nests[0].nodes, ::testing::UnorderedElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(lower(graph, Fusion::WithinNodes).nests.size(), 5);
  EXPECT_EQ(outputOf(graph, Fusion::AcrossNodes), outputOf(graph, Fusion::WithinNodes));
}

TEST(Fusion, TurnsNestedConcatenationsIntoWriteOffsets) {
  Graph graph;
  ValueId x = graph.add("Relu", {graph.addInput("x", {{3, 2}})});
  for (int64_t width = 2; width < 8; width += 2)
    x = graph.add("Concat", {x, graph.add("MatMul", {x, weights(graph, {width, 2})})},
                  {{"axis", 1}});
  graph.addOutput(x);
  EXPECT_EQ(lower(graph, Fusion::AcrossNodes).nests.size(), 1 + 3);
  EXPECT_EQ(outputOf(graph, Fusion::AcrossNodes), outputOf(graph, Fusion::WithinNodes));
}

TEST(Fusion, WorkOnConstantsIsDoneAheadOfTime) {
  Graph graph;
  const ValueId scale = graph.add("Sqrt", {graph.addConstant("c", Tensor::of<float>({2}, {4, 9}))});
  graph.addOutput(graph.add("Mul", {graph.addInput("x", {{2}}), scale}));
  const Workload workload = lower(graph, Fusion::AcrossNodes);
  EXPECT_EQ(workload.prologue.size(), 1);
  EXPECT_EQ(workload.nests.at(0).stages.size(), 1);
  EXPECT_THAT(runReference(workload, {Tensor::of<float>({2}, {5, 7})}).outputs[0].toDoubles(),
              ElementsAre(10, 21));
}

}  // namespace
}  // namespace smaug
