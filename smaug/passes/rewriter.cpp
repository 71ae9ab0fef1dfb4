#include "smaug/passes/rewriter.h"

#include <algorithm>

namespace smaug {

std::vector<int> countUses(const Graph& graph) {
  std::vector<int> uses(graph.values().size());
  for (const ValueId output : graph.outputs()) ++uses[output];
  for (const State& state : graph.states())
    if (state.next != kAbsent) ++uses[state.next];
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (!isLive(*node, uses)) continue;
    for (const ValueId input : node->inputs)
      if (input != kAbsent) ++uses[input];
  }
  return uses;
}

bool isLive(const Node& node, const std::vector<int>& uses) {
  return std::ranges::any_of(node.outputs, [&](ValueId output) { return uses[output] > 0; });
}

std::vector<std::string> coveredBy(const Node& node) {
  return node.covers.empty() ? std::vector{node.name} : node.covers;
}

Rewriter::Rewriter(const Graph& source)
    : source_(source), mapped_(source.values().size(), kAbsent) {
  target_.name = source.name;
  for (const ValueId id : source.inputs()) {
    const Value& input = source.value(id);
    mapped_[id] = target_.addInput(input.name, input.type, input.data);
  }
  for (const State& state : source.states()) {
    const Value& current = source.value(state.current);
    mapped_[state.current] =
        target_.addState(current.name, Tensor(current.type, current.data().storage()));
  }
}

bool Rewriter::has(ValueId value) const {
  return value == kAbsent || mapped_[value] != kAbsent || source_.value(value).producer < 0;
}

ValueId Rewriter::operator[](ValueId value) {
  if (value == kAbsent) return kAbsent;
  if (mapped_[value] == kAbsent) {
    const Value& constant = source_.value(value);
    SMAUG_CHECK(constant.producer < 0);
    mapped_[value] =
        target_.addConstant(constant.name, constant.type, constant.data, constant.sparsity);
  }
  return mapped_[value];
}

void Rewriter::replace(ValueId value, ValueId replacement) { mapped_[value] = replacement; }

Node Rewriter::translate(Node node) {
  for (ValueId& input : node.inputs) input = (*this)[input];
  node.outputs.clear();
  return node;
}

void Rewriter::add(Node node, const std::vector<ValueId>& replaced) {
  const std::vector<ValueId> outputs = target_.addNode(std::move(node));
  SMAUG_CHECK(outputs.size() >= replaced.size());
  for (size_t i = 0; i < replaced.size(); ++i) replace(replaced[i], outputs[i]);
}

Graph Rewriter::finish() {
  for (const State& state : source_.states()) {
    if (state.next == kAbsent) continue;
    // A state whose update was skipped keeps its value.
    target_.setNextState(mapped_[state.current],
                         (*this)[has(state.next) ? state.next : state.current]);
  }
  for (size_t i = 0; i < source_.outputs().size(); ++i) {
    const ValueId output = source_.outputs()[i];
    if (has(output)) target_.addOutput((*this)[output], source_.outputNames()[i]);
  }
  return std::move(target_);
}

}  // namespace smaug
