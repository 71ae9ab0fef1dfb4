#include "smaug/passes/coded_rewriter.h"

#include <cmath>
#include <set>

namespace smaug {

bool CodedRewriter::keepCoded(const Node& node) {
  // These only move or pick the elements of their first input.
  static const std::set<std::string_view> kMovers = {
      "DepthToSpace", "Expand", "Flatten", "Gather", "MaxPool",   "Reshape",  "Slice",
      "SpaceToDepth", "Split",  "Squeeze", "Tile",   "Transpose", "Unsqueeze"};
  if (node.op == "DequantizeLinear") return defer(node);
  return kMovers.contains(node.op) && coded(node.inputs[0]) != nullptr && moveCodes(node);
}

const Coded* CodedRewriter::coded(ValueId value) const {
  const auto found = coded_.find(value);
  return found == coded_.end() ? nullptr : &found->second;
}

bool CodedRewriter::defer(const Node& node) {
  const auto isFixed = [&](ValueId id) { return graph_.value(id).isConstant && !coded(id); };
  if (node.attributes.integer("block_size", 0) != 0 ||
      !std::all_of(node.inputs.begin() + 1, node.inputs.end(), isFixed))
    return false;
  const TensorType& type = graph_.type(node.inputs[0]);
  const int axis =
      isPerTensor(node) ? 0 : normalizeAxis(node.attributes.integer("axis", 1), type.shape.rank());
  coded_[node.outputs[0]] = {(*this)[node.inputs[0]], type.dtype, &node, axis};
  return true;
}

bool CodedRewriter::moveCodes(const Node& node) {
  Coded value = *coded(node.inputs[0]);
  if (node.op == "MaxPool" && !parameters(*value.meaning)) return false;
  if (!isPerTensor(*value.meaning)) {
    if (node.op != "Transpose") return false;
    const int rank = graph_.type(node.outputs[0]).shape.rank();
    const Dims order = node.attributes.integers("perm", Dims{});
    const auto source = [rank](int64_t dim) { return normalizeAxis(dim, rank); };
    value.axis = order.empty() ? rank - 1 - value.axis
                               : int(std::ranges::find(order, value.axis, source) - order.begin());
  }
  Node moved = node;
  for (ValueId& input : moved.inputs) input = input == node.inputs[0] ? value.codes : real(input);
  const std::vector<ValueId> outputs = target().addNode(std::move(moved));
  for (size_t i = 0; i < outputs.size(); ++i) {
    value.codes = outputs[i];
    coded_[node.outputs[i]] = value;
  }
  return true;
}

ValueId CodedRewriter::real(ValueId value) {
  const Coded* known = coded(value);
  if (known == nullptr || has(value)) return (*this)[value];
  Node node = translate(*known->meaning);
  node.inputs[0] = known->codes;
  node.attributes["axis"] = known->axis;
  node.covers = coveredBy(*known->meaning);
  const ValueId result = target().addNode(std::move(node))[0];
  if (graph_.value(value).isConstant) replace(value, result);
  return result;
}

void CodedRewriter::copyOnReals(const Node& node) {
  Node copy = node;
  for (ValueId& input : copy.inputs) input = real(input);
  add(std::move(copy), node.outputs);
}

ValueId CodedRewriter::quantize(Node node, ValueId value) {
  const Coded* known = coded(value);
  if (known != nullptr && known->dtype == graph_.type(node.outputs[0]).dtype) {
    const QuantizationPtr from = parameters(*known->meaning), to = parameters(node);
    if (from && to && !to->perChannel() && *from == *to) return known->codes;
  }
  node.inputs[0] = value;
  for (ValueId& input : node.inputs) input = real(input);
  return target().addNode(std::move(node))[0];
}

std::optional<Tensor> CodedRewriter::valuesOf(ValueId id) const try {
  if (!graph_.value(id).isConstant) return {};
  return evaluator_.setting(id);
} catch (const InputError&) {
  return {};
}

QuantizationPtr CodedRewriter::parameters(const Node& conversion, int axis) const {
  const std::optional<Tensor> scales = valuesOf(conversion.inputs[1]);
  if (!scales) return nullptr;
  const std::vector<double> steps = scales->toDoubles();
  const auto isUsual = [](double step) { return step > 0 && std::isfinite(step); };
  if (steps.empty() || !std::ranges::all_of(steps, isUsual)) return nullptr;
  Dims zeros(steps.size());
  if (conversion.inputs.size() > 2) {
    const std::optional<Tensor> given = valuesOf(conversion.inputs[2]);
    if (!given) return nullptr;
    zeros = given->toIntegers();
    if (zeros.size() == 1) zeros = Dims(steps.size(), zeros[0]);
  }
  return makeQuantization({steps.begin(), steps.end()}, zeros, steps.size() > 1 ? axis : 0);
}

bool CodedRewriter::isPerTensor(const Node& conversion) const {
  return graph_.type(conversion.inputs[1]).shape.size() == 1;
}

}  // namespace smaug
