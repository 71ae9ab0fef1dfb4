#include <algorithm>
#include <map>

#include "core/operator.h"
#include "smaug/passes/evaluator.h"
#include "smaug/passes/passes.h"
#include "smaug/passes/rewriter.h"

namespace smaug {
namespace {

/// A value of `view`'s type that refuses to be computed: a branch is lowered only to infer types.
View unresolved(Lowering& lowering, const View& view) {
  Function refuse{[](void*, const void* const*, int64_t) {
                    fail("a graph with Switch or Merge must go through resolveBranches to run");
                  },
                  {VectorOp::Move}};
  return lowering.map(std::move(refuse), {view}, view.dtype).withQuantization(view.quantization);
}

std::vector<View> lowerSwitch(Lowering& lowering) {
  const View& predicate = lowering.input(1);
  require(predicate.dtype == DType::Bool && predicate.size() == 1,
          "the predicate is {}; expected one bool", toString(predicate.type()));
  const View branch = unresolved(lowering, lowering.input(0));
  return {branch, branch};
}

std::vector<View> lowerMerge(Lowering& lowering) {
  const View& first = lowering.input(0);
  for (int i = 1; i < std::ssize(lowering.inputs); ++i)
    require(lowering.input(i).dtype == first.dtype, "the branches give {} and {}",
            toString(first.type()), toString(lowering.input(i).type()));
  return {unresolved(lowering, first)};
}

const RegisterOperators kBranches{{
    {"Switch",
     "x, predicate: x on output 1 if the predicate holds, else on output 0",
     {},
     2,
     2,
     lowerSwitch},
    {"Merge", "x...: the first input whose branch is taken", {}, 1, kAnyNumber, lowerMerge},
}};

/// Copies a graph with only the branches that its inputs take.
class Resolver {
 public:
  /// The states have their initial values, unless `inputs` goes on with them.
  Resolver(const Graph& graph, const std::vector<Tensor>& inputs)
      : graph_(graph), rewriter_(graph) {
    std::vector<ValueId> sources = graph.inputs();
    for (const State& state : graph.states()) {
      sources.push_back(state.current);
      evaluator_.give(rewriter_[state.current], graph.value(state.current).data());
    }
    for (size_t i = 0; i < std::min(sources.size(), inputs.size()); ++i)
      evaluator_.give(rewriter_[sources[i]], inputs[i]);
  }

  std::vector<bool> taken;

  Graph run() {
    const auto reached = [&](ValueId value) { return rewriter_.has(value); };
    const std::vector<int> uses = countUses(graph_);
    for (const Node& node : graph_.nodes()) {
      if (!isLive(node, uses)) continue;
      if (node.op == "Merge") {
        const auto first = std::ranges::find_if(node.inputs, reached);
        if (first != node.inputs.end()) rewriter_.replace(node.outputs[0], rewriter_[*first]);
      } else if (std::ranges::all_of(node.inputs, reached)) {
        node.op == "Switch" ? choose(node) : rewriter_.copy(node);
      }
    }
    const Graph resolved = rewriter_.finish();
    require(!resolved.outputs().empty(), "every output lies on a branch that is not taken");
    const std::vector<int> finalUses = countUses(resolved);
    for (const auto& [value, message] : failures_)
      if (finalUses[value] > 0) throw InputError(message);
    return dropDeadNodes(resolved);
  }

 private:
  bool decide(ValueId predicate) {
    if (const auto made = decisions_.find(predicate); made != decisions_.end()) return made->second;
    taken.push_back(evaluator_.compute(predicate).toIntegers().at(0) != 0);
    return decisions_[predicate] = taken.back();
  }

  /// A predicate may fail inside a branch that a later choice leaves out, as in
  /// `if (i < n) if (x[i] > 0)`. So its error counts only once its result proves to be needed.
  void choose(const Node& node) try {
    const bool holds = decide(rewriter_[node.inputs[1]]);
    rewriter_.replace(node.outputs[holds ? 1 : 0], rewriter_[node.inputs[0]]);
  } catch (const InputError& error) {
    const std::string cause = error.what();
    const ValueId unknown = rewriter_.target().addConstant(
        node.name, graph_.type(node.outputs[0]), [cause]() -> Tensor { throw InputError(cause); });
    failures_.emplace(unknown, fmt::format("choosing the branch of '{}': {}", node.name, cause));
    for (const ValueId output : node.outputs) rewriter_.replace(output, unknown);
  }

  const Graph& graph_;
  Rewriter rewriter_;
  Evaluator evaluator_{rewriter_.target()};
  /// Both by the values of the target.
  std::map<ValueId, bool> decisions_;
  std::map<ValueId, std::string> failures_;
};

}  // namespace

bool hasBranches(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes(), [](const Node& node) { return node.op == "Switch" || node.op == "Merge"; });
}

Graph resolveBranches(const Graph& graph, const std::vector<Tensor>& inputs,
                      std::vector<bool>* taken) {
  if (taken != nullptr) taken->clear();
  if (!hasBranches(graph)) return graph;
  Resolver resolver(graph, inputs);
  Graph resolved = resolver.run();
  if (taken != nullptr) *taken = std::move(resolver.taken);
  return resolved;
}

}  // namespace smaug
