// Operators with subgraphs. Branches are inlined, and loops are unrolled.

#include "smaug/onnx/translation.h"
#include "smaug/reading.h"

namespace smaug::onnx {
namespace {

constexpr int64_t kMaxIterations = 1 << 14;
/// Reading this many nodes takes a fraction of a second.
constexpr int64_t kQuickNodes = 50'000;

bool holds(const Translation& node, ValueId condition) {
  require(product(node.dims(condition)) == 1 && node.dtype(condition) == DType::Bool,
          "the condition is {}; expected one bool", toString(node.graph.type(asTensor(condition))));
  return node.target.known(condition).toIntegers()[0] != 0;
}

Values branch(Translation& node) {
  const ValueId condition = node.input(0);
  const auto side = [&](bool taken) {
    return node.inlineGraph(node.subgraph(taken ? "then_branch" : "else_branch"), {});
  };
  if (node.graph.value(condition).isConstant) return side(holds(node, condition));

  const Values yes = side(true), no = side(false);
  const auto type = [&](ValueId value) { return std::pair(node.dims(value), node.dtype(value)); };
  // What follows can be built only for one shape, so the choice cannot wait.
  if (!std::ranges::equal(yes, no, {}, type, type)) return holds(node, condition) ? yes : no;
  Values outputs;
  for (size_t i = 0; i < yes.size(); ++i)
    outputs.push_back(node.add("Merge", {node.addAll("Switch", {yes[i], condition})[1],
                                         node.addAll("Switch", {no[i], condition})[0]}));
  return outputs;
}

/// Whether a loop's body passes its condition on, or gives one that is the same in each iteration.
bool keepsCondition(const GraphDef& body) {
  if (body.outputs.empty()) return false;
  std::string_view name = body.outputs[0].name;
  for (auto node = body.nodes.rbegin(); node != body.nodes.rend(); ++node) {
    if (std::ranges::count(node->outputs, name) == 0) continue;
    if (node->op == "Constant") return true;
    if ((node->op != "Identity" && node->op != "Cast") || node->inputs.empty()) return false;
    name = node->inputs[0];
  }
  const auto input = std::ranges::find(body.inputs, name, &PortDef::name);
  return input == body.inputs.end() || input - body.inputs.begin() == 1;
}

/// What a loop's body has given so far: the values that it carries, and those that it collects.
struct Iterations {
  Values carried;
  std::vector<Values> collected;
  int64_t count = 0, fewestNodes = kMaxNodes;

  /// Inlines the body once more, of `total` times at least. Unrolling up to a limit takes seconds,
  /// so it refuses a loop that is on course to pass one.
  Values next(Translation& node, const Values& operands, int64_t total) {
    require(total <= kMaxIterations, "it repeats more than {} times", kMaxIterations);
    const int64_t before = node.target.nodesRead;
    if (count > 1 && before > kQuickNodes) requireNodeCount(before + (total - count) * fewestNodes);
    Values results = node.inlineGraph(node.subgraph("body"), operands);
    fewestNodes = std::min(fewestNodes, node.target.nodesRead - before);
    ++count;
    return results;
  }

  void record(std::span<const ValueId> results) {
    require(results.size() >= carried.size(), "the body gives {} values, but carries {}",
            results.size(), carried.size());
    std::copy_n(results.begin(), carried.size(), carried.begin());
    collected.resize(results.size() - carried.size());
    for (size_t i = 0; i < collected.size(); ++i)
      collected[i].push_back(results[carried.size() + i]);
  }

  /// The carried values, then the collected ones stacked along `axes`, by default the first.
  Values outputs(Translation& node, Dims axes = {}, Dims backwards = {}) {
    axes.resize(collected.size());
    backwards.resize(collected.size());
    Values all = carried;
    for (size_t i = 0; i < collected.size(); ++i) {
      Values& parts = collected[i];
      if (backwards[i] != 0) std::ranges::reverse(parts);
      for (ValueId& part : parts) part = node.add("Unsqueeze", {part}, {{"axes", axes[i]}});
      all.push_back(node.add("Concat", parts, {{"axis", axes[i]}}));
    }
    return all;
  }
};

Values loop(Translation& node) {
  Iterations iterations;
  for (int i = 2; i < std::ssize(node.inputs); ++i)
    iterations.carried.push_back(node.tensorOrSequence(i));
  const int64_t limit = node.has(0) ? node.integer(0) : INT64_MAX;
  ValueId condition = node.has(1) ? node.input(1) : node.scalar(1, DType::Bool);
  const bool isCounted = !node.has(1) || keepsCondition(node.subgraph("body"));
  for (int64_t i = 0; i < limit && (!node.has(1) || holds(node, condition)); ++i) {
    Values operands = {node.scalar(double(i), DType::Int64), condition};
    operands.insert(operands.end(), iterations.carried.begin(), iterations.carried.end());
    // The first iteration shows whether the body's own condition holds.
    const Values results = iterations.next(node, operands, isCounted && i > 0 ? limit : i + 1);
    require(!results.empty(), "the body gives no condition");
    condition = results[0];
    iterations.record(std::span(results).subspan(1));
  }
  return iterations.outputs(node);
}

Values scan(Translation& node) {
  require(node.opset >= 9, "its form in opset 8 is not supported");
  const int64_t scanned = node.attributes.integer("num_scan_inputs");
  require(scanned >= 1 && scanned <= std::ssize(node.inputs), "it scans {} of its {} inputs",
          scanned, node.inputs.size());
  const int first = static_cast<int>(node.inputs.size() - scanned);
  Iterations iterations;
  for (int i = 0; i < first; ++i) iterations.carried.push_back(node.input(i));

  const auto list = [&](std::string_view key) { return node.attributes.integers(key, Dims{}); };
  Dims axes = list("scan_input_axes"), backwards = list("scan_input_directions");
  axes.resize(scanned);
  backwards.resize(scanned);
  const auto length = [&](int i) {
    const ValueId x = node.input(first + i);
    return node.dims(x)[normalizeAxis(axes[i], node.rank(x))];
  };
  const int64_t steps = length(0);
  for (int64_t step = 0; step < steps; ++step) {
    Values operands = iterations.carried;
    for (int i = 0; i < scanned; ++i) {
      require(length(i) == steps, "it scans lengths of {} and {}", steps, length(i));
      const int64_t at = backwards[i] != 0 ? steps - 1 - step : step;
      const ValueId part = node.add("Slice", {node.input(first + i)},
                                    {{"starts", at}, {"ends", at + 1}, {"axes", axes[i]}});
      operands.push_back(node.add("Squeeze", {part}, {{"axes", axes[i]}}));
    }
    iterations.record(iterations.next(node, operands, steps));
  }
  return iterations.outputs(node, list("scan_output_axes"), list("scan_output_directions"));
}

constexpr Row kRows[] = {
    {"If", "", branch},
    {"Loop", "", loop},
    {"Scan",
     "num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions",
     scan},
};

}  // namespace

Rows controlRows() { return kRows; }

}  // namespace smaug::onnx
