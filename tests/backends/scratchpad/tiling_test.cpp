#include "backends/scratchpad/program.h"
#include "smaug/simulator.h"
#include "tests/backends/scratchpad/support.h"

namespace smaug {
namespace {

using ::testing::ElementsAre;

/// The rows that each load of a nest's first operand carries.
std::vector<Interval> loadedRows(const Schedule& schedule) {
  struct Rows : CommandSink {
    void operator()(const Command& command) override {
      if (command.kind == CommandKind::Load && command.operand == 0) all.push_back(command.box[1]);
    }
    std::vector<Interval> all;
  } rows;
  forEachStep(schedule, [&](const Step& step) { expand(step, rows); });
  return rows.all;
}

std::vector<Interval> rowsOfTiles(int64_t taps, int64_t stride, int64_t pad, int64_t rows,
                                  bool slide) {
  const Graph graph =
      oneNode("Conv", DType::Int8, {{1, 10, 4, 2}, {3, taps, 1, 2}},
              {{"channels_last", 1}, {"pads", Dims{pad, 0, pad, 0}}, {"strides", Dims{stride, 1}}});
  const PlanOptions options =
      forcing({.name = "layer",
               .tile = {{"h", rows}, {"w", 4}, {"k", 3}, {"c", 2}, {"r", taps}},
               .operands = {{"input", {.slide = slide}}}});
  EXPECT_SOUND(graph, Hardware(), options);
  return loadedRows(scheduleOf(graph, Hardware(), options));
}

TEST(Halos, OverlapByTheWindowLessTheStride) {
  // Outputs 0-3, 4-7 and 8-9 each need one more row on both sides; the padding is not loaded.
  EXPECT_THAT(rowsOfTiles(3, 1, 1, 4, false),
              ElementsAre(Interval{0, 5}, Interval{3, 9}, Interval{7, 10}));
}

TEST(Halos, StayOnChipWhenTheWindowSlides) {
  EXPECT_THAT(rowsOfTiles(3, 1, 1, 4, true),
              ElementsAre(Interval{0, 5}, Interval{5, 9}, Interval{9, 10}));
}

TEST(Halos, AreNegativeWhenTheStrideExceedsTheWindow) {
  EXPECT_THAT(rowsOfTiles(2, 4, 0, 1, false),
              ElementsAre(Interval{0, 2}, Interval{4, 6}, Interval{8, 10}));
}

TEST(Halos, PaddingMaySpanSeveralTiles) {
  // 18 outputs in threes: the first tile covers rows -5 to -1, and the last 10 to 14.
  EXPECT_THAT(rowsOfTiles(3, 1, 5, 3, false),
              ElementsAre(Interval{0, 3}, Interval{1, 6}, Interval{4, 9}, Interval{7, 10}));
}

TEST(Serpentine, UsesTheTileAtEachTurnTwice) {
  // Three row tiles pass over weights cut into 4, 4 and 2 rows of 5: forwards, backwards, forwards.
  const Graph graph = oneNode("MatMul", DType::Int8, {{6, 10}, {10, 5}});
  for (const bool serpentine : {false, true}) {
    const PlanOptions options = forcing({.name = "layer",
                                         .tile = {{"m", 2}, {"n", 5}, {"k", 4}},
                                         .order = {"m", "k"},
                                         .serpentine = serpentine});
    EXPECT_SOUND(graph, Hardware(), options);
    EXPECT_EQ(totalOf(graph, Hardware(), options).dramReadBytes,
              6 * 10 + 5 * (serpentine ? 10 + 8 + 6 : 3 * 10));
  }
}

TEST(HardCases, ADilatedInt8ConvolutionSpillsWideSums) {
  Graph graph;
  const ValueId x = graph.addInput("x", {{1, 8, 8, 12}, DType::Int8});
  const ValueId sums = graph.add("Conv", {x, seeded(graph, {6, 3, 3, 12}, DType::Int8)},
                                 {{"channels_last", 1}, {"dilations", Dims{2, 2}}}, "layer");
  graph.addOutput(graph.add("Cast", {sums}, {{"to", "int8"}}));
  const PlanOptions options =
      forcing({.name = "layer",
               .tile = {{"h", 2}, {"w", 4}, {"k", 6}, {"c", 4}, {"r", 3}, {"s", 3}},
               .order = {"c", "h"}});
  EXPECT_SOUND(graph, edgeWith(2048), options);
  // 4 x 4 x 6 outputs are spilled twice as int32, then written as int8.
  EXPECT_EQ(totalOf(graph, edgeWith(2048), options).dramWriteBytes, 96 * (2 * 4 + 1));
}

TEST(HardCases, ASoftmaxRowNeedNotFit) {
  const Graph graph = oneNode("Softmax", DType::Float32, {{2, 3000}});
  EXPECT_SOUND(graph, edgeWith(1024), {});
  EXPECT_EQ(totalOf(graph, edgeWith(1024)).dramWriteBytes / (2 * 3000 * 4), 1);
}

TEST(HardCases, AGatherMovesItsRowsWithADescriptorEach) {
  Graph graph;
  const ValueId table = graph.addInput("table", {{1000, 16}});
  const ValueId rows = graph.addConstant("rows", Tensor::of<int32_t>({5}, {999, 0, -1, 7, 7}));
  graph.addOutput(graph.add("Gather", {table, rows}));
  EXPECT_SOUND(graph, edgeWith(256), {});
  int64_t descriptors = 0;
  const Timing timing = timeSchedule(scheduleOf(graph, Hardware()), [&](const Event& event) {
    if (event.kind == CommandKind::Load && event.operand == 1)
      descriptors += event.transfer.descriptors;
  });
  EXPECT_EQ(descriptors, 5);
  EXPECT_EQ(timing.total.dramReadBytes, 5 * 4 + 5 * 16 * 4);
}

Graph twoConvolutions(int64_t rows = 64) {
  Graph graph;
  const Attributes same{{"channels_last", 1}, {"pads", Dims{1, 1, 1, 1}}};
  const ValueId x = graph.addInput("x", {{1, rows, 16, 4}});
  const ValueId wide = graph.add("Conv", {x, seeded(graph, {16, 3, 3, 4})}, same, "first");
  graph.addOutput(graph.add("Conv", {wide, seeded(graph, {4, 3, 3, 16})}, same, "second"));
  return graph;
}

TEST(HardCases, TwoConvolutionsRunAsAChain) {
  // The 64 KiB between them do not fit, yet only the input, the weights and the output move.
  for (const PlanOptions& options : {PlanOptions{.objective = Objective::Traffic},
                                     forcing({.name = "first", .chain = 2, .stripeRows = 3})}) {
    EXPECT_SOUND(twoConvolutions(), edgeWith(24 << 10), options);
    EXPECT_EQ(totalOf(twoConvolutions(), edgeWith(24 << 10), options).dramBytes(),
              4 * (2 * 64 * 16 * 4 + 2 * 16 * 9 * 4));
  }
}

TEST(Residency, ATensorThatFitsNeverLeavesTheChip) {
  const PlanOptions options =
      forcing({.name = "first", .keep = {{"output"}}, .chain = 1}, Objective::Traffic);
  EXPECT_EQ(totalOf(twoConvolutions(), Hardware(), options).dramWriteBytes, 4 * 64 * 16 * 4);
  EXPECT_EQ(totalOf(twoConvolutions(), Hardware(), {.fusion = false}).dramWriteBytes,
            4 * 64 * 16 * (16 + 4));
}

TEST(Residency, AResidualSumTakesThePlaceOfItsOperand) {
  // Each 64 x 64 tensor has 16 KiB, so there is room for one of them and not for two.
  Graph graph;
  ValueId x = graph.add("MatMul", {graph.addInput("x", {{64, 4}}), seeded(graph, {4, 64})});
  for (int block = 0; block < 3; ++block) {
    const ValueId narrow =
        graph.add("MatMul", {graph.add("Transpose", {x}), seeded(graph, {64, 4})});
    x = graph.add("Add", {graph.add("MatMul", {narrow, seeded(graph, {4, 64})}), x});
  }
  graph.addOutput(graph.add("MatMul", {graph.add("Transpose", {x}), seeded(graph, {64, 4})}));
  const PlanOptions options{.objective = Objective::Traffic};
  EXPECT_SOUND(graph, edgeWith(24 << 10), options);
  EXPECT_EQ(totalOf(graph, edgeWith(24 << 10), options).dramWriteBytes, 64 * 4 * 4);
}

TEST(Residency, RecurrentWeightsAreLoadedOnce) {
  Graph graph;
  ValueId state = graph.addInput("x", {{1, 64}});
  const ValueId weights = seeded(graph, {64, 64});
  for (int step = 0; step < 20; ++step)
    state = graph.add("Tanh", {graph.add("MatMul", {state, weights})});
  graph.addOutput(state);
  EXPECT_EQ(totalOf(graph, Hardware()).dramReadBytes, 4 * (64 + 64 * 64));
}

TEST(AnyLayer, RunsOnAnyHardware) {
  const std::vector<std::pair<Graph, int64_t>> layers{
      {oneNode("Conv", DType::Int8, {{1, 3, 1080, 1920}, {2, 3, 3, 3}}), 1 << 20},
      {oneNode("Conv", DType::Float32, {{1, 3, 61, 67}, {5, 3, 61, 67}}), 2048},
      {oneNode("Conv", DType::Float32, {{1, 2, 47, 43}, {3, 2, 41, 41}}), 2048},
      {oneNode("Conv", DType::Int8, {{1, 7, 31, 29}, {11, 7, 2, 2}}, {{"strides", Dims{5, 7}}}),
       512},
      {oneNode("MatMul", DType::Int8, {{53, 101}, {101, 37}}), 1024}};
  for (const auto& [graph, bytes] : layers) {
    EXPECT_SOUND(graph, edgeWith(bytes, {{"array.rows", "1"}, {"array.cols", "1"}}), {});
    EXPECT_SOUND(graph, edgeWith(bytes, {{"array.rows", "3"}, {"array.cols", "5"}}), {});
  }
}

TEST(Refusals, GiveTheLayerAndTheLeastSizeThatWouldDo) {
  // A word each for one input, one weight and one sum.
  const Graph graph = oneNode("MatMul", DType::Float32, {{5, 6}, {6, 7}});
  EXPECT_EQ(
      refusalOf(graph, edgeWith(23)),
      "layer 'layer': nothing fits: with the smallest tiles it needs 24 bytes of the scratchpad "
      "'main', where 16 are free");
  EXPECT_SOUND(graph, edgeWith(24), {});
}

TEST(Refusals, SayWhyAPlanCannotRun) {
  const auto why = [](NestPlan plan) {
    return refusalOf(twoConvolutions(), edgeWith(4096), forcing(plan));
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(why({.name = "frist"}), HasSubstr("did you mean 'first'"));
  EXPECT_THAT(why({.name = "first", .tile = {{"q", 1}}}), HasSubstr("unknown axis 'q'"));
  EXPECT_THAT(why({.name = "first", .tile = {{"h", 0}}}), HasSubstr("tile size of 'h' is 0"));
  EXPECT_THAT(why({.name = "first", .tile = {{"h", 64}, {"w", 16}}}),
              HasSubstr("where 4096 are free"));
  EXPECT_THAT(why({.name = "first", .order = {"h", "h"}}), HasSubstr("names 'h' twice"));
  EXPECT_THAT(why({.name = "first", .splitAxis = "c"}), HasSubstr("not parallel"));
  EXPECT_THAT(why({.name = "first", .cores = 2}), HasSubstr("the hardware has 1"));
  EXPECT_THAT(why({.name = "first", .operands = {{"input", {3}}}}), HasSubstr("allows 1 to 2"));
  EXPECT_THAT(why({.name = "first", .operands = {{"input", {-1}}}}), HasSubstr("allows 1 to 2"));
  EXPECT_THAT(why({.name = "first", .keep = {{"output"}}}), HasSubstr("do not fit"));
  EXPECT_THAT(why({.name = "second", .keep = {{"output"}}}), HasSubstr("cannot stay on chip"));
  EXPECT_THAT(why({.name = "first", .chain = 2}), HasSubstr("does not fit"));
  EXPECT_THAT(why({.name = "first", .chain = 3}), HasSubstr("it must be 1 to 2"));
  EXPECT_THAT(why({.name = "first", .operands = {{"input", {.hold = "n"}}}}),
              HasSubstr("where 4096 are free"));
}

TEST(Refusals, OfTooManyStripesComeBeforeAnyIsLaidOut) {
  EXPECT_THAT(refusalOf(twoConvolutions(1 << 30), Hardware(),
                        forcing({.name = "first", .chain = 2, .stripeRows = 1})),
              ::testing::HasSubstr("limit of 2^28 commands"));
}

TEST(Plans, ThatKeepOneTensorLeaveRoomForEveryLaterLayer) {
  // The three uncut 16 x 16 tiles of "whole" take all the room beside the 64 bytes that are kept,
  // so none of the results before it may stay on chip.
  Graph graph;
  const ValueId x = graph.addInput("x", {{16, 16}});
  const auto product = [&](ValueId input, const std::string& name = "") {
    return graph.add("MatMul", {input, seeded(graph, {16, 16})}, {}, name);
  };
  const ValueId kept = product(graph.addInput("row", {{1, 16}}), "kept");
  std::vector<ValueId> results{kept};
  for (int i = 0; i < 3; ++i) results.push_back(product(x));
  graph.addOutput(product(x, "whole"));
  for (const ValueId result : results) graph.addOutput(product(result));
  const PlanOptions options{
      .objective = Objective::Traffic,
      .forced = {.nests = {{.name = "kept", .keep = {{"output"}}},
                           {.name = "whole", .tile = {{"m", 16}, {"n", 16}, {"k", 16}}}}}};
  EXPECT_SOUND(graph, edgeWith(64 + 3 * 1024), options);
}

TEST(Residency, KeepsAtMost1024TensorsAtOnce) {
  // Each result is read only after all are made. Those past the limit are written out, as are the
  // outputs.
  constexpr int kResults = 1030;
  Graph graph;
  std::vector<ValueId> results(kResults);
  for (ValueId& result : results)
    result = graph.add("MatMul", {graph.addInput("x", {{1, 16}}), seeded(graph, {16, 16})});
  for (const ValueId result : results)
    graph.addOutput(graph.add("MatMul", {result, seeded(graph, {16, 1})}));
  EXPECT_EQ(totalOf(graph, Hardware(), {.objective = Objective::Traffic}).dramWriteBytes,
            (kResults - 1024) * 64 + kResults * 4);
}

TEST(Plans, MayForceJustSomeChoices) {
  const Schedule schedule =
      scheduleOf(twoConvolutions(), edgeWith(8192),
                 forcing({.name = "second", .tile = {{"h", 5}}, .order = {"c", "w"}}));
  const NestPlan plan = schedule.plan().nests[1];
  EXPECT_EQ(plan.tile.at("h"), 5);
  EXPECT_THAT(std::vector(plan.order.end() - 2, plan.order.end()), ElementsAre("c", "w"));
}

TEST(Traffic, OfResNet18sLayersOnTheTextbookMachineBeatsThePeers) {
  struct Layer {
    int64_t count, size, inputs, outputs, taps, stride;
  };
  int64_t bytes = 0;
  for (const auto [count, size, inputs, outputs, taps, stride] : {Layer{1, 224, 3, 64, 7, 2},
                                                                  {4, 56, 64, 64, 3, 1},
                                                                  {1, 56, 64, 128, 3, 2},
                                                                  {1, 56, 64, 128, 1, 2},
                                                                  {3, 28, 128, 128, 3, 1},
                                                                  {1, 28, 128, 256, 3, 2},
                                                                  {1, 28, 128, 256, 1, 2},
                                                                  {3, 14, 256, 256, 3, 1},
                                                                  {1, 14, 256, 512, 3, 2},
                                                                  {1, 14, 256, 512, 1, 2},
                                                                  {3, 7, 512, 512, 3, 1},
                                                                  {1, 1, 512, 1000, 1, 1}}) {
    Graph graph;
    const ValueId x = graph.addInput("x", {{1, size, size, inputs}, DType::Int8});
    const ValueId sums = graph.add(
        "Conv", {x, seeded(graph, {outputs, taps, taps, inputs}, DType::Int8)},
        {{"channels_last", 1}, {"pads", Dims(4, taps / 2)}, {"strides", Dims(2, stride)}});
    graph.addOutput(graph.add("Cast", {sums}, {{"to", "int8"}}));
    Simulator simulator(graph, Hardware("textbook"), {.objective = Objective::Traffic});
    EXPECT_FALSE(simulator.verify(defaultInputs(graph)));
    bytes += count * simulator.total().dramBytes();
  }
  std::cout << "ResNet-18's layers move " << bytes << " bytes\n";
  EXPECT_LE(bytes, 20'400'000);
  EXPECT_GE(bytes, 16'083'368);
}

}  // namespace
}  // namespace smaug
