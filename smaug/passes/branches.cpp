#include <algorithm>
#include <map>

#include "backends/reference/reference.h"
#include "core/operator.h"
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

}  // namespace

bool hasBranches(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes(), [](const Node& node) { return node.op == "Switch" || node.op == "Merge"; });
}

Graph resolveBranches(const Graph& graph, const std::vector<Tensor>& inputs,
                      std::vector<bool>* taken) {
  if (taken != nullptr) taken->clear();
  if (!hasBranches(graph)) return graph;

  std::vector<Tensor> known = inputs;
  if (known.size() <= graph.inputs().size()) {
    known.resize(graph.inputs().size());
    for (const State& state : graph.states()) known.push_back(graph.value(state.current).data());
  }

  Rewriter rewriter(graph);
  std::map<ValueId, bool> decisions;
  const auto decide = [&](ValueId predicate) {
    const auto [decision, isNew] = decisions.try_emplace(predicate);
    if (isNew) {
      decision->second = evaluate(rewriter.target(), predicate, known).toIntegers().at(0) != 0;
      if (taken != nullptr) taken->push_back(decision->second);
    }
    return decision->second;
  };
  const auto reached = [&](ValueId value) { return rewriter.has(value); };

  const std::vector<int> uses = countUses(graph);
  for (const Node& node : graph.nodes()) {
    if (!isLive(node, uses)) continue;
    if (node.op == "Merge") {
      const auto first = std::ranges::find_if(node.inputs, reached);
      if (first != node.inputs.end()) rewriter.replace(node.outputs[0], rewriter[*first]);
    } else if (!std::ranges::all_of(node.inputs, reached)) {
      continue;
    } else if (node.op == "Switch") {
      const bool holds = within(fmt::format("choosing the branch of '{}'", node.name),
                                [&] { return decide(rewriter[node.inputs[1]]); });
      rewriter.replace(node.outputs[holds ? 1 : 0], rewriter[node.inputs[0]]);
    } else {
      rewriter.copy(node);
    }
  }
  const Graph resolved = rewriter.finish();
  require(!resolved.outputs().empty(), "every output lies on a branch that is not taken");
  return dropDeadNodes(resolved);
}

}  // namespace smaug
