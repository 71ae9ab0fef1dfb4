#include "smaug/simulator.h"

#include <gmock/gmock.h>

#include "smaug/builder.h"
#include "smaug/plan_file.h"

namespace smaug {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Tensor floats(Shape shape, const std::vector<float>& values) {
  return Tensor::of(std::move(shape), values);
}

/// first = -x, then second = |first|.
Graph twoSteps(DType dtype) {
  Builder b;
  const ValueId first = b.op("Neg", {b.input("x", {2}, dtype)}, {}, "first");
  return b.finish({b.op("Abs", {first}, {}, "second")});
}

std::optional<Mismatch> mismatchOf(DType dtype, const std::vector<double>& first,
                                   const std::vector<double>& second) {
  const auto tensor = [&](const std::vector<double>& values) {
    return values.empty() ? Tensor() : Tensor::fromValues({{2}, dtype}, values);
  };
  return findMismatch(twoSteps(dtype), {tensor({100, -50})},
                      {.outputs = {tensor(second)}, .values = {{}, tensor(first), tensor(second)}});
}

TEST(Verify, AcceptsRoundingInFloats) {
  EXPECT_FALSE(mismatchOf(DType::Float32, {-100, 50.001}, {100, 50.001}));
}

TEST(Verify, NamesTheFirstNodeThatDiffers) {
  const auto mismatch = mismatchOf(DType::Float32, {-100, 51}, {100, 51});
  ASSERT_TRUE(mismatch);
  EXPECT_EQ(mismatch->layer, "first");
  EXPECT_DOUBLE_EQ(mismatch->error, 1.0 / 100);
  EXPECT_EQ(mismatchOf(DType::Float32, {-100, 50}, {100, 51}).value().layer, "second");
}

TEST(Verify, LooksThroughValuesThatFusionRemoved) {
  EXPECT_FALSE(mismatchOf(DType::Float32, {}, {100, 50}));
  EXPECT_EQ(mismatchOf(DType::Float32, {}, {100, 51}).value().layer, "second");
}

TEST(Verify, AllowsNoNanAndNoIntegerError) {
  EXPECT_TRUE(mismatchOf(DType::Float32, {-100, 50}, {100, NAN}));
  EXPECT_TRUE(mismatchOf(DType::Int32, {}, {100, 51}));
}

TEST(Inputs, UnnamedOnesFillWhatTheNamedLeave) {
  Builder b;
  const ValueId x = b.input("x", {1}), y = b.input("y", {1}), z = b.input("z", {1});
  const Graph graph = b.finish({b.op("Sum", {x, y, z})});
  std::vector<std::string> random;
  const auto inputs = bindInputs(graph, {{"", floats({1}, {2})}, {"x", floats({1}, {1})}}, &random);
  EXPECT_THAT(inputs[0].toDoubles(), ElementsAre(1));
  EXPECT_THAT(inputs[1].toDoubles(), ElementsAre(2));
  EXPECT_THAT(random, ElementsAre("z"));
}

TEST(Inputs, RandomIndicesCoverTheirTableAndStayInIt) {
  Builder b;
  const ValueId ids = b.op("Cast", {b.input("ids", {200}, DType::Int32)}, {{"to", "int64"}});
  const Graph graph = b.finish({b.op("Gather", {b.random({{5, 3}}, 0, 1), ids})});
  const auto [least, most] = std::ranges::minmax(defaultInputs(graph)[0].toIntegers());
  EXPECT_EQ(least, 0);
  EXPECT_EQ(most, 4);
}

TEST(Simulator, TimingReadsNoWeights) {
  Graph graph;
  const ValueId weights =
      graph.addConstant("w", {{8, 4}}, []() -> Tensor { fail("weights were read"); });
  graph.addOutput(graph.add("MatMul", {graph.addInput("x", {{2, 8}}), weights}));
  Simulator simulator(graph, Hardware());
  EXPECT_EQ(simulator.report().total.macs, 2 * 8 * 4);
  EXPECT_THAT([&] { simulator.run(defaultInputs(graph)); },
              ThrowsMessage<InputError>(HasSubstr("weights were read")));
}

TEST(Simulator, StateLastsUntilReset) {
  Graph graph;
  const ValueId total = graph.addState("total", floats({1}, {10}));
  const ValueId next = graph.add("Add", {total, graph.addInput("x", {{1}})});
  graph.setNextState(total, next);
  graph.addOutput(next);
  Simulator simulator(graph, Hardware());
  const auto add = [&](float x) {
    std::vector<Tensor> outputs;
    EXPECT_FALSE(simulator.verify({floats({1}, {x})}, &outputs));
    return outputs.at(0).toDoubles().at(0);
  };
  EXPECT_EQ(add(1), 11);
  EXPECT_EQ(add(2), 13);
  simulator.reset();
  EXPECT_EQ(add(2), 12);
}

TEST(Simulator, ReportFollowsTheBranchThatARunTakes) {
  Graph graph;
  const ValueId x = graph.addInput("x", {{2}}), flag = graph.addInput("flag", {{1}, DType::Bool});
  const std::vector<ValueId> sides = graph.addNode({"Switch", {x, flag}});
  graph.addOutput(graph.add("Merge", {graph.add("Neg", {sides[0]}), graph.add("Abs", {sides[1]})}));
  Simulator simulator(graph, Hardware());
  for (const bool taken : {true, false, true}) {
    const auto outputs = simulator.run({floats({2}, {1, -2}), Tensor::of<bool>({1}, {taken})});
    EXPECT_THAT(outputs.at(0).toDoubles(), ElementsAre(taken ? 1 : -1, 2));
    EXPECT_EQ(simulator.report().layers.at(0).op, taken ? "Abs" : "Neg");
  }
}

TEST(Simulator, AttentionSpillsItsScoresWithoutFusion) {
  Builder b;
  const Dims dims{1, 1, 256, 8};
  const Graph graph =
      b.finish({b.op("Attention", {b.input("q", dims), b.input("k", dims), b.input("v", dims)})});
  EXPECT_EQ(Simulator(graph, Hardware()).total().dramWriteBytes, 256 * 8 * 4);
  Simulator unfused(graph, Hardware(), {.fusion = false});
  EXPECT_GT(unfused.total().dramWriteBytes, 256 * 256 * 4);
  EXPECT_FALSE(unfused.verify(defaultInputs(graph)));
}

TEST(PlanFile, KeepsEveryChoiceAndEveryGap) {
  const Plan plan{false,
                  {{.name = "a \"b\"\n層",
                    .tile = {{"m", 4}, {"n", 8}},
                    .firstTile = {{"k", 1}, {"m", 2}},
                    .order = {"n", "m"},
                    .splitAxis = "m",
                    .cores = 2,
                    .operands = {{"x", {2, "", true}}, {"w", {.hold = "n"}}},
                    .keep = {{"x", "w"}},
                    .chain = 3,
                    .stripeRows = 5},
                   {.name = "keeps nothing", .keep = std::vector<std::string>{}},
                   {.name = "free"}}};
  EXPECT_EQ(planFromText(planToText(plan)), plan);
  EXPECT_EQ(planFromText(planToText({})), Plan{});
}

TEST(PlanFile, RefusalsNameTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"format: 2", "found format 2, expected 1"},
           {"format: 2 novelty: 1", "novelty"},
           {"\nnest { ordre: 'm' }", "did you mean 'order'"},
           {"\nnest { name: 'a'", "p.txt:2:"},
           {"nest { name: 'a' } nest { name: 'a' }", "nest 'a' is given twice"},
           {"nest { name: 'a' axis { tile: 4 } }", "`axis` without a name"}})
    EXPECT_THAT([&text = text] { planFromText(text, "p.txt"); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
}

}  // namespace
}  // namespace smaug
