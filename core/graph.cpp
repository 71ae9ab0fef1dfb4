#include "core/graph.h"

#include "core/passes.h"

namespace smaug {

ValueId Graph::addValue(Value value) {
  within(value.name, [&] {
    value.type.shape.size();
    QuantizationPtr& quantization = value.type.quantization;
    if (!quantization || !quantization->perChannel()) return;
    const int axis = normalizeAxis(quantization->axis, value.type.shape.rank());
    require(std::ssize(quantization->scales) == value.type.shape[axis],
            "{} scales are given for a dimension of {}", quantization->scales.size(),
            value.type.shape[axis]);
    if (axis != quantization->axis)
      quantization = makeQuantization(quantization->scales, quantization->zeroPoints, axis);
  });
  value.type.shape.alignment = 0;
  values_.push_back(std::move(value));
  return static_cast<ValueId>(values_.size()) - 1;
}

std::string Graph::uniqueNodeName(const std::string& wanted) {
  std::string name = wanted;
  for (size_t suffix = nodes_.size(); nodeNames_.contains(name); ++suffix)
    name = fmt::format("{}_{}", wanted, suffix);
  return name;
}

ValueId Graph::addInput(std::string name, TensorType type, TensorSource defaults) {
  return inputs_.emplace_back(
      addValue({.name = std::move(name), .type = std::move(type), .data = std::move(defaults)}));
}

ValueId Graph::addConstant(std::string name, Tensor tensor) {
  return addConstant(std::move(name), tensor.type(), [tensor] { return tensor; });
}

ValueId Graph::addConstant(std::string name, TensorType type, TensorSource data,
                           std::optional<Sparsity> sparsity) {
  return addValue({std::move(name), std::move(type), -1, true, std::move(data), sparsity});
}

ValueId Graph::addState(std::string name, Tensor initial) {
  const ValueId current = addValue(
      {.name = std::move(name), .type = initial.type(), .data = [initial] { return initial; }});
  states_.push_back({current, current});
  return current;
}

void Graph::setNextState(ValueId current, ValueId next) {
  const auto state = std::ranges::lower_bound(states_, current, {}, &State::current);
  require(state != states_.end() && state->current == current, "'{}' is not a state",
          value(current).name);
  require(type(next).dtype == type(current).dtype &&
              type(next).shape.size() == type(current).shape.size(),
          "the state '{}' is {}, but its next value is {}", value(current).name,
          toString(type(current)), toString(type(next)));
  state->next = next;
}

std::vector<ValueId> Graph::addNode(Node node) {
  require(nodes_.size() < kMaxNodes, "the graph has more than the limit of {} nodes", kMaxNodes);
  node.name = uniqueNodeName(node.name.empty() ? node.op : node.name);
  while (!node.inputs.empty() && node.inputs.back() == kAbsent) node.inputs.pop_back();

  // Lowering the node by itself checks it, and shows the types of its outputs.
  Workload trial{.isTrial = true};
  std::vector<View> inputs;
  bool isConstant = true;
  for (const ValueId id : node.inputs) {
    require(id >= kAbsent && id < std::ssize(values_), "node '{}': an input is not in this graph",
            node.name);
    isConstant &= id == kAbsent || values_[id].isConstant;
    const bool constant = id != kAbsent && values_[id].isConstant;
    const auto kind = constant ? Buffer::Kind::Constant : Buffer::Kind::Input;
    inputs.push_back(id == kAbsent ? View{} : addBuffer(trial, {}, kind, type(id)));
  }
  const int index = static_cast<int>(nodes_.size());
  node.outputs.clear();
  const std::vector<View> outputs = lowerNode(trial, node, index, std::move(inputs));
  const int64_t nests = nests_ + std::ssize(trial.nests) + trial.leftOutNests;
  requireNestCount(nests);
  for (const View& output : outputs) {
    std::string name =
        node.outputs.empty() ? node.name : fmt::format("{}:{}", node.name, node.outputs.size());
    node.outputs.push_back(addValue({std::move(name), output.type(), index, isConstant}));
  }
  nests_ = nests;
  nodeNames_.insert(node.name);
  return nodes_.emplace_back(std::move(node)).outputs;
}

ValueId Graph::add(std::string op, std::vector<ValueId> inputs, Attributes attributes,
                   std::string name) {
  return addNode({std::move(op), std::move(inputs), std::move(attributes), std::move(name)})
      .front();
}

void Graph::addOutput(ValueId id, std::string name) {
  require(id >= 0 && id < std::ssize(values_), "an output is not in this graph");
  outputs_.push_back(id);
  if (name.empty()) name = value(id).name;
  outputNames_.push_back(std::move(name));
}

}  // namespace smaug
