// Models with the outputs of TFLite's reference kernels, run on several machines.

#include <fstream>

#include "smaug/npy.h"
#include "smaug/simulator.h"
#include "smaug/tflite/reader.h"
#include "tests/support/outside_data.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

const fs::path kOwnCases = "tests/smaug/tflite/cases";

void expectMatch(const Tensor& found, const Tensor& expected, bool exact) {
  ASSERT_EQ(toString(found.type()), toString(expected.type()));
  const std::vector<double> ours = found.toDoubles(), theirs = expected.toDoubles();
  double largest = 1;
  for (const double value : theirs) largest = std::max(largest, std::abs(value));
  for (size_t i = 0; i < ours.size(); ++i)
    ASSERT_NEAR(ours[i], theirs[i], exact ? 0 : 1e-5 * largest) << "element " << i;
}

Tensor stepOf(const Tensor& steps, int64_t step) {
  const Dims dims(steps.dims().begin() + 1, steps.dims().end());
  std::byte* start = steps.data() + step * steps.byteSize() / steps.dims()[0];
  return {{dims, steps.dtype()}, {steps.storage(), start}};
}

int countSplitReductions(const Simulator& simulator) {
  const Schedule& schedule = simulator.schedule();
  int count = 0;
  for (size_t i = 0; i < schedule.nests.size(); ++i) {
    const Nest& nest = schedule.workload->nests[i];
    const Dims& tile = schedule.nests[i].tiling.tile;
    bool split = false;
    for (size_t axis = 0; axis < tile.size(); ++axis)
      split |= nest.axes[axis].kind == AxisKind::Reduction && tile[axis] < nest.axes[axis].extent;
    count += split ? 1 : 0;
  }
  return count;
}

/// A plan for `graph` that cuts every reduction in three, however short it is.
Plan inThirds(const Graph& graph) {
  const Simulator free(graph, Hardware("edge"));
  Plan plan;
  for (const Nest& nest : free.schedule().workload->nests) {
    NestPlan cuts{nest.name};
    for (const Axis& axis : nest.axes)
      if (axis.kind == AxisKind::Reduction) cuts.tile[axis.name] = ceilDiv(axis.extent, 3);
    if (!cuts.tile.empty()) plan.nests.push_back(cuts);
  }
  return plan;
}

Simulator simulatorOn(const std::string& machine, const Graph& graph) {
  if (machine == "thirds")
    return {graph, Hardware("edge"), {.plan = inThirds(graph), .threads = 1}};
  if (machine != "tiny") return {graph, Hardware(machine), {.threads = 1}};
  const Hardware tiny("textbook", {{"scratchpads.input.size", "256"},
                                   {"scratchpads.weight.size", "128"},
                                   {"scratchpads.output.size", "256"}});
  return {graph, tiny, {.threads = 1}};
}

/// Returns the number of nests whose reduction was split.
int checkCase(const fs::path& folder, bool exact, const std::string& machine) {
  SCOPED_TRACE(folder.filename().string());
  const fs::path model = folder / "model.tflite";
  const Tensor input = readNpy(folder / "input_0.npy");
  Graph graph = readTflite(model);
  const bool hasLogits = exists(folder / "logits.npy");
  if (hasLogits) {
    const auto isSoftmax = [](const Node& node) { return node.op.ends_with("Softmax"); };
    graph.addOutput(
        std::find_if(graph.nodes().rbegin(), graph.nodes().rend(), isSoftmax)->inputs[0]);
  }
  Simulator simulator = simulatorOn(machine, graph);
  const std::vector<Tensor> outputs = simulator.run({input});
  expectMatch(outputs[0], readNpy(folder / "expected_0.npy"), exact);
  if (hasLogits) expectMatch(outputs[1], readNpy(folder / "logits.npy"), exact);

  if (exists(folder / "steps_in.npy")) {
    const Tensor in = readNpy(folder / "steps_in.npy"), out = readNpy(folder / "steps_out.npy");
    simulator.reset();
    for (int64_t step = 0; step < in.dims()[0]; ++step) {
      SCOPED_TRACE(step);
      expectMatch(simulator.run({stepOf(in, step)})[0], stepOf(out, step), exact);
    }
  }
  if (exists(folder / "alt_rule_F.npy")) {
    Simulator newer = simulatorOn(machine, readTflite(model, {.litertRounding = true}));
    expectMatch(newer.run({input})[0], readNpy(folder / "alt_rule_F.npy"), exact);
  }
  return countSplitReductions(simulator);
}

using TfliteCases = ::testing::TestWithParam<std::string>;

TEST_P(TfliteCases, OwnModelsMatch) {
  int count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(kOwnCases)) {
    if (!entry.is_directory()) continue;
    const bool exact = !isFloat(readNpy(entry.path() / "expected_0.npy").dtype());
    const int split = checkCase(entry, exact, GetParam());
    if (GetParam() == "thirds" && !entry.path().filename().string().starts_with("layout")) {
      EXPECT_GT(split, 0) << entry;
    }
    ++count;
  }
  EXPECT_EQ(count, 30);
}

TEST_P(TfliteCases, PublishedModelsMatch) {
  const fs::path folder = testing::outsideData("cases/tflite");
  SKIP_WITHOUT(folder / "index.csv");
  std::ifstream index(folder / "index.csv");
  std::string row;
  std::getline(index, row);
  int count = 0, exactCount = 0, split = 0;
  while (std::getline(index, row)) {
    const bool exact = row.find(",exact,") != std::string::npos;
    split += checkCase(folder / row.substr(0, row.find(',')), exact, GetParam());
    ++count;
    exactCount += exact ? 1 : 0;
  }
  EXPECT_EQ(count, 56);
  EXPECT_EQ(exactCount, 36);
  EXPECT_TRUE(GetParam() != "tiny" || split > 100) << split;
}

INSTANTIATE_TEST_SUITE_P(On, TfliteCases, ::testing::Values("edge", "textbook", "tiny", "thirds"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace smaug
