#include "core/operator.h"

#include "core/registry.h"

namespace smaug {
namespace {

Registry<Operator>& registry() {
  static Registry<Operator> operators("operator");
  return operators;
}

}  // namespace

RegisterOperators::RegisterOperators(const std::vector<Operator>& operators) {
  for (const Operator& op : operators) registry().add(op.name, op);
}

const Operator& findOperator(std::string_view name) { return registry().find(name); }

std::vector<const Operator*> allOperators() {
  std::vector<const Operator*> operators;
  for (const auto& entry : registry().entries()) operators.push_back(&entry.second);
  return operators;
}

std::vector<View> lowerOperator(const Operator& op, Lowering& lowering) {
  const auto given = std::ssize(lowering.inputs);
  require(given >= op.minInputs, "{} needs at least {} inputs, and has {}", op.name, op.minInputs,
          given);
  require(given <= op.maxInputs, "{} takes at most {} inputs, and has {}", op.name, op.maxInputs,
          given);
  for (const auto& [key, value] : lowering.attributes)
    if (std::ranges::find(op.attributes, key) == op.attributes.end())
      failUnknown("attribute", key, op.attributes);

  std::vector<View> outputs = op.lower(lowering);
  SMAUG_CHECK(!outputs.empty());
  if (const auto& asked = lowering.result) {
    View& first = outputs.front();
    if (isFloat(asked->dtype) && laneOf(asked->dtype) == laneOf(first.dtype))
      first = lowering.storeAs(first, asked->dtype);
    require(first.dtype == asked->dtype, "{} gives {} here, but its result is declared as {}",
            op.name, nameOf(first.dtype), nameOf(asked->dtype));
    if (asked->quantization) first.quantization = asked->quantization;
  }
  return outputs;
}

}  // namespace smaug
