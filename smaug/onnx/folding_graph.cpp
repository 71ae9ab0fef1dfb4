#include "smaug/onnx/folding_graph.h"

#include "backends/reference/reference.h"

namespace smaug::onnx {
namespace {

/// Enough for any list of sizes or pads.
constexpr int64_t kSmall = int64_t{4} * kMaxRank;

}  // namespace

ValueId asTensor(ValueId value) {
  require(value >= kAbsent, "found a sequence where only tensors are supported");
  return value;
}

ValueId FoldingGraph::addSequence(Values elements) {
  require(std::ssize(elements) <= kMaxSequence, "a sequence has more than {} tensors",
          kMaxSequence);
  elementsInSequences_ += std::ssize(elements);
  require(elementsInSequences_ <= kMaxSequence * kMaxSequence,
          "the model's sequences have more than {} tensors in all", kMaxSequence * kMaxSequence);
  sequences_.push_back(std::move(elements));
  return kAbsent - static_cast<ValueId>(sequences_.size());
}

const Values& FoldingGraph::elements(ValueId sequence) const {
  require(sequence < kAbsent, "the input is not a sequence");
  return sequences_[kAbsent - 1 - sequence];
}

void FoldingGraph::addInput(const std::string& name, const TensorType& type, const Tensor& given) {
  evaluator_.give(graph.addInput(name, type), given);
}

Values FoldingGraph::add(Node node) {
  std::ranges::for_each(node.inputs, asTensor);
  if (auto folded = fold(node)) return *folded;
  return graph.addNode(std::move(node));
}

std::optional<Values> FoldingGraph::fold(const Node& node) {
  // An integer layer needs the codes of its weights and bias, however few they are.
  if (node.op == "DequantizeLinear") return {};
  std::vector<Tensor> operands;
  for (const ValueId input : node.inputs) {
    const std::optional<Tensor> operand = input == kAbsent ? Tensor() : peek(input);
    if (!operand) return {};
    operands.push_back(*operand);
  }
  Graph alone;
  Node copy = node;
  for (size_t i = 0; i < operands.size(); ++i)
    if (node.inputs[i] != kAbsent) copy.inputs[i] = alone.addConstant("operand", operands[i]);
  for (const ValueId output : alone.addNode(std::move(copy))) {
    if (alone.type(output).shape.size() > kSmall) return {};
    alone.addOutput(output);
  }
  Values results;
  for (const Tensor& result : runReference(alone, {}))
    results.push_back(graph.addConstant(node.name, result));
  return results;
}

std::optional<Tensor> FoldingGraph::peek(ValueId value) const {
  return storedValues(graph.value(value), kSmall);
}

}  // namespace smaug::onnx
