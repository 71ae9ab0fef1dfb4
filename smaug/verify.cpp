#include "smaug/verify.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "smaug/passes/rewriter.h"

namespace smaug {
namespace {

/// Of the integers made from fused floats, one in this many may round the other way.
constexpr int64_t kElementsPerTie = 100;

/// Covers sums taken in another order, and half floats that fusion leaves unrounded between nodes.
double toleranceOf(DType dtype) {
  switch (dtype) {
    case DType::BFloat16: return 4e-2;
    case DType::Float16: return 5e-3;
    case DType::Float32: return 1e-4;
    case DType::Float64: return 1e-10;
    default: return 0;
  }
}

struct Check {
  std::string layer;
  Tensor found;
  /// That of the coarsest float which the run computed on the way and did not keep.
  double hiddenTolerance = 0;
};

std::optional<Mismatch> compare(const Check& check, const Tensor& reference) {
  SMAUG_CHECK(check.found.byteSize() == reference.byteSize());
  if (reference.size() == 0 ||
      std::memcmp(check.found.data(), reference.data(), reference.byteSize()) == 0)
    return std::nullopt;

  const std::vector<double> found = check.found.toDoubles(), expected = reference.toDoubles();
  double largest = 0, worst = 0;
  int64_t differing = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    if (std::isfinite(expected[i])) largest = std::max(largest, std::abs(expected[i]));
    if (found[i] == expected[i] || (std::isnan(found[i]) && std::isnan(expected[i]))) continue;
    const double difference = std::abs(found[i] - expected[i]);
    worst = std::isnan(difference) ? INFINITY : std::max(worst, difference);
    ++differing;
  }
  const double error = largest > 0 ? worst / largest : worst;
  if (!isFloat(reference.dtype())) {
    const bool onlyTies = check.hiddenTolerance > 0 && worst <= 1 &&
                          differing <= ceilDiv(reference.size(), kElementsPerTie);
    return onlyTies ? std::nullopt : std::optional(Mismatch{check.layer, error, 0});
  }
  const double tolerance = std::max(check.hiddenTolerance, toleranceOf(reference.dtype()));
  if (error <= tolerance) return std::nullopt;
  return Mismatch{check.layer, error, tolerance};
}

/// A copy of a graph, cut wherever a run kept a value: that value becomes an output, to be checked,
/// and an input of the nodes after it.
class CutGraph {
 public:
  CutGraph(const Graph& whole, const std::vector<Tensor>& given, const RunResult& run)
      : whole_(whole), rewriter_(whole), hiddenTolerance_(whole.values().size()) {
    const auto states = given.begin() + std::ssize(whole.inputs());
    inputs.assign(given.begin(), states);
    for (const Node& node : whole.nodes()) copy(node, run.values);
    inputs.insert(inputs.end(), states, given.end());

    graph = rewriter_.finish();
    auto result = run.outputs.begin();
    for (const ValueId output : whole.outputs()) check(output, *result++);
    for (const State& state : whole.states()) check(state.next, *result++);
  }

  Graph graph;
  std::vector<Tensor> inputs;
  /// One for each output, then for each state.
  std::vector<Check> checks;

 private:
  void check(ValueId id, const Tensor& found) {
    const Value& value = whole_.value(id);
    checks.push_back({value.producer < 0 ? value.name : whole_.nodes()[value.producer].name, found,
                      hiddenTolerance_[id]});
  }

  void cutAt(ValueId id, const Tensor& kept) {
    const Value& value = whole_.value(id);
    rewriter_.target().addOutput(rewriter_[id]);
    check(id, kept);
    rewriter_.replace(id, rewriter_.target().addInput(value.name, value.type));
    inputs.emplace_back(value.type, kept.storage());
    hiddenTolerance_[id] = 0;
  }

  void copy(const Node& node, const std::vector<Tensor>& kept) {
    rewriter_.copy(node);
    double hidden = 0;
    for (const ValueId input : node.inputs)
      if (input != kAbsent) hidden = std::max(hidden, hiddenTolerance_[input]);
    for (const ValueId id : node.outputs) {
      hiddenTolerance_[id] = hidden;
      if (kept[id])
        cutAt(id, kept[id]);
      else if (!whole_.value(id).isConstant)
        hiddenTolerance_[id] = std::max(hidden, toleranceOf(whole_.type(id).dtype));
    }
  }

  const Graph& whole_;
  Rewriter rewriter_;
  std::vector<double> hiddenTolerance_;
};

}  // namespace

std::optional<Mismatch> findMismatch(const Graph& graph, const std::vector<Tensor>& inputs,
                                     const RunResult& run) {
  const CutGraph cut(graph, inputs, run);
  const std::vector<Tensor> expected = runReference(cut.graph, cut.inputs);
  for (size_t position = 0; position < cut.checks.size(); ++position)
    if (auto mismatch = compare(cut.checks[position], expected[position])) return mismatch;
  return std::nullopt;
}

}  // namespace smaug
