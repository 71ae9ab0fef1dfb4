#include <gmock/gmock.h>

#include "backends/reference/reference.h"
#include "smaug/builder.h"
#include "smaug/networks/networks.h"
#include "smaug/passes/passes.h"
#include "smaug/run_operator.h"
#include "smaug/topology/reader.h"
#include "smaug/topology/writer.h"

namespace smaug {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

std::vector<std::string> operatorsOf(const Graph& graph) {
  std::vector<std::string> names;
  for (const Node& node : graph.nodes()) names.push_back(node.op);
  return names;
}

/// Checks that simplifying keeps the values, and returns the result.
Graph checkedSimplify(const Graph& graph) {
  Graph simple = simplify(graph);
  const std::vector<Tensor> inputs = defaultInputs(graph);
  const std::vector<Tensor> before = runReference(graph, inputs),
                            after = runReference(simple, inputs);
  for (size_t i = 0; i < before.size(); ++i)
    EXPECT_THAT(after.at(i).toDoubles(), Pointwise(DoubleNear(1e-5), before[i].toDoubles()));
  return simple;
}

TEST(Simplify, FoldsPaddingAndBatchNormIntoAConvolution) {
  Builder b;
  ValueId x = b.input("x", {2, 3, 6, 5});
  b.relu(x, "unused");
  x = b.op("Pad", {x}, {{"pads", Dims{0, 0, 2, 0, 0, 0, 1, 3}}}, "pad");
  x = b.batchNormLayer(b.convLayer(x, {4, 3, 2}, "conv"), 1, "norm");
  const Graph graph = checkedSimplify(b.finish({x}));
  ASSERT_THAT(operatorsOf(graph), ElementsAre("Conv"));
  EXPECT_THAT(graph.nodes()[0].covers, ElementsAre("pad", "conv", "norm"));
  EXPECT_EQ(graph.nodes()[0].attributes.integers("pads"), (Dims{1 + 2, 1 + 0, 1 + 1, 1 + 3}));
}

TEST(Simplify, FoldsBatchNormAlongEachLayersOwnChannels) {
  const auto fold = [](const char* op, Dims x, Dims weights, Attributes attributes, int axis) {
    Builder b;
    const ValueId y = b.op(op, {b.input("x", x), b.random({weights}, -1, 1)}, attributes);
    std::vector operands{y};
    for (int i = 0; i < 4; ++i) operands.push_back(b.random({{b.dims(y)[axis]}}, 0.5, 2));
    const Graph graph = b.finish({b.op("BatchNormalization", operands, {{"axis", axis}})});
    return checkedSimplify(graph).nodes().size() == 1;
  };
  EXPECT_TRUE(fold("Conv", {1, 4, 4, 3}, {3, 2, 2, 3}, {{"channels_last", 1}}, 3));
  EXPECT_TRUE(fold("ConvTranspose", {1, 3, 4, 4}, {3, 3, 2, 2}, {}, 1));
  EXPECT_TRUE(fold("MatMul", {3, 3}, {3, 3}, {}, 1));
  EXPECT_TRUE(fold("MatMul", {3, 3}, {3, 3}, {{"trans_b", 1}}, 1));
  EXPECT_TRUE(fold("Gemm", {3, 3}, {3, 3}, {{"transB", 1}, {"alpha", 2.0}}, 1));
  EXPECT_FALSE(fold("MatMul", {3, 3, 3}, {3, 3}, {}, 1));
  EXPECT_FALSE(fold("ConvTranspose", {1, 4, 3, 3}, {4, 2, 2, 2}, {{"group", 2}}, 1));
}

TEST(Simplify, LeavesWhatWouldChangeTheValues) {
  const Dims border{0, 0, 1, 1, 0, 0, 1, 1};
  for (const Attributes& padding : {Attributes{{"pads", border}, {"value", 1.0}},
                                    Attributes{{"pads", border}, {"mode", "reflect"}},
                                    Attributes{{"pads", Dims{0, 1, 0, 0, 0, 0, 0, 0}}},
                                    Attributes{{"pads", Dims{0, 0, -1, 0, 0, 0, 0, 0}}}}) {
    Builder b;
    const ValueId y = b.convLayer(b.op("Pad", {b.input("x", {1, 2, 5, 5})}, padding), {3});
    EXPECT_THAT(operatorsOf(checkedSimplify(b.finish({b.batchNormLayer(y), y}))),
                ElementsAre("Pad", "Conv", "BatchNormalization"));
  }
}

TEST(Simplify, ReadsNoWeights) {
  Builder b;
  const ValueId weights =
      b.graph().addConstant("w", {{4, 2, 1, 1}}, []() -> Tensor { fail("the weights were read"); });
  const ValueId y = b.batchNormLayer(b.convolution(b.input("x", {1, 2, 3, 3}), weights));
  EXPECT_THAT(operatorsOf(simplify(b.finish({y}))), ElementsAre("Conv"));
}

/// first ? (second ? Tanh(x) : Sigmoid(x)) : Relu(x)
Graph nestedBranches() {
  Builder b;
  const ValueId x = b.input("x", {3}), first = b.input("first", {1}, DType::Bool);
  const ValueId second = b.input("second", {1}, DType::Bool);
  const auto outer = b.graph().addNode({"Switch", {x, first}});
  const auto inner = b.graph().addNode({"Switch", {outer[1], second}});
  const ValueId either = b.op("Merge", {b.sigmoid(inner[0]), b.tanh(inner[1])});
  return b.finish({b.op("Merge", {either, b.relu(outer[0])})});
}

TEST(Branches, NeedOnlyThePredicatesThatAreReached) {
  const Tensor yes = Tensor::of<bool>({1}, {true}), no = Tensor::of<bool>({1}, {false});
  std::vector<bool> taken;
  EXPECT_THAT(operatorsOf(resolveBranches(nestedBranches(), {{}, yes, no}, &taken)),
              ElementsAre("Sigmoid"));
  EXPECT_THAT(taken, ElementsAre(true, false));
  EXPECT_THAT(operatorsOf(resolveBranches(nestedBranches(), {{}, yes, yes})), ElementsAre("Tanh"));
  EXPECT_THAT(operatorsOf(resolveBranches(nestedBranches(), {{}, no}, &taken)),
              ElementsAre("Relu"));
  EXPECT_THAT(taken, ElementsAre(false));
}

TEST(Branches, RefuseToRunUnresolved) {
  const Graph graph = nestedBranches();
  EXPECT_THROW(runReference(graph, defaultInputs(graph)), InputError);
}

int64_t parametersOf(const Graph& graph) {
  int64_t count = 0;
  for (const Value& value : graph.values())
    if (value.name.ends_with(".weight") || value.name.ends_with(".bias") ||
        value.name.ends_with(".gamma") || value.name.ends_with(".beta"))
      count += value.type.shape.size();
  return count;
}

TEST(Networks, HaveThePublishedParameterCounts) {
  // torchvision's model table, and Llama 2's checkpoint.
  EXPECT_EQ(parametersOf(buildNetwork("vgg16")), 138'357'544);
  EXPECT_EQ(parametersOf(buildNetwork("resnet18")), 11'689'512);
  EXPECT_EQ(parametersOf(buildNetwork("resnet50")), 25'557'032);
  EXPECT_EQ(parametersOf(buildNetwork("mobilenetv2")), 3'504'872);
  EXPECT_EQ(parametersOf(buildNetwork("llama")), 6'738'415'616);
  // BERT-base's 109,482,240, less its pooler and its two token types.
  EXPECT_EQ(parametersOf(buildNetwork("bert", {{"tokens", 512}})),
            109'482'240 - (768 * 768 + 768) - 2 * 768);
}

TEST(Networks, DecodingOverTheCacheEqualsALongerPrefill) {
  const auto run = [](const Dims& tokens, int64_t past, std::vector<Tensor> cache) {
    const Graph graph = buildNetwork("llama", {{"tokens", std::ssize(tokens)},
                                               {"past", past},
                                               {"layers", 2},
                                               {"hidden", 32},
                                               {"heads", 4},
                                               {"kv_heads", 2},
                                               {"intermediate", 48},
                                               {"vocabulary", 50}});
    cache.insert(cache.begin(), Tensor::of<int64_t>({1, std::ssize(tokens)}, tokens));
    return runReference(graph, cache);
  };
  const auto cacheOf = [&](const Dims& tokens) {
    const std::vector<Tensor> outputs = run(tokens, 0, {});
    return std::vector(outputs.begin() + 1, outputs.end());
  };
  const std::vector<double> logits = run({7, 1, 30, 4, 9}, 0, {})[0].toDoubles();
  const auto matches = Pointwise(DoubleNear(0.01), logits);
  EXPECT_THAT(run({9}, 4, cacheOf({7, 1, 30, 4}))[0].toDoubles(), matches);
  EXPECT_THAT(run({4, 9}, 3, cacheOf({7, 1, 30}))[0].toDoubles(), matches);
  EXPECT_THAT(run({9}, 4, cacheOf({1, 7, 30, 4}))[0].toDoubles(), ::testing::Not(matches));
}

TEST(TopologyText, KeepsRepeatedAndAwkwardNamesApart) {
  Builder b("a \"graph\"\n");
  const ValueId x = b.input("x", {2});
  const ValueId sum = b.add(b.add(x, b.scalar(1), "x"), b.scalar(2), "größe # \"1\"");
  const std::string text = topologyText(b.finish({sum, x}));
  const Graph read = graphFromTopologyText(text);
  EXPECT_THAT(runReference(read, {Tensor::of<float>({2}, {1, 2})})[0].toDoubles(),
              ElementsAre(4, 5));
  EXPECT_EQ(read.nodes()[1].name, "größe # \"1\"");
  EXPECT_EQ(topologyText(read), text);
}

TEST(RunOperator, RunsForcedTilesWithHalosIntoAnAlignedTensor) {
  Workspace workspace;
  const std::vector<double> ones(12 * 4, 1);
  workspace.addTensor("x", Tensor::fromValues({Shape({1, 12, 4, 1}, Layout::NHWC, 8)}, ones));
  workspace.addTensor("w", Tensor::of<float>({1, 3, 1, 1}, {1, 10, 100}));
  const NamedTensor& y = workspace.addTensor("y", Shape({1, 12, 4, 1}, Layout::NHWC, 8));
  NestPlan rows{.name = "y", .tile = {{"h", 4}, {"w", 4}, {"r", 3}}};
  rows.operands["input"] = {.hold = "", .slide = false};
  rows.keep.emplace();
  const Report report = runOperator(
      workspace, {"Conv", {"x", "w"}, {"y"}, {{"channels_last", 1}, {"pads", Dims{1, 0, 1, 0}}}},
      Hardware("textbook"), {.plan = {.nests = {rows}}});

  EXPECT_EQ(report.total.tiles, 3);
  // Output rows 0-3, 4-7 and 8-11 read input rows 0-4, 3-8 and 7-11, and the 3 weights once.
  EXPECT_EQ(report.total.dramReadBytes, ((5 + 6 + 5) * 4 + 3) * 4);
  EXPECT_EQ(report.total.dramWriteBytes, 12 * 4 * 4);
  std::vector<double> expected(12 * 4, 111);
  std::fill_n(expected.begin(), 4, 110);
  std::fill_n(expected.rbegin(), 4, 11);
  EXPECT_EQ(y.toDoubles(), expected);
}

TEST(RunOperator, AddsNewOutputsAndRefusesAMisfit) {
  Workspace workspace;
  workspace.addTensor("x", Tensor::of<float>({4}, {1, 2, 3, 4}));
  runOperator(workspace, {"Split", {"x"}, {"head", "tail"}, {{"split", Dims{1, 3}}}});
  EXPECT_THAT(workspace.getTensor("tail").toDoubles(), ElementsAre(2, 3, 4));
  EXPECT_THROW(runOperator(workspace, {"Relu", {"x"}, {"head"}}), InputError);
}

}  // namespace
}  // namespace smaug
