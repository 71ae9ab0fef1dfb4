#include "core/operator.h"

namespace smaug {
namespace {

/// Filled while the program starts, and only read after that.
std::map<std::string, Operator, std::less<>>& registry() {
  static std::map<std::string, Operator, std::less<>> operators;
  return operators;
}

}  // namespace

RegisterOperators::RegisterOperators(std::vector<Operator> operators) {
  for (Operator& op : operators) {
    const std::string name = op.name;
    require(registry().emplace(name, std::move(op)).second, "two operators are called '{}'", name);
  }
}

const Operator& findOperator(std::string_view name) {
  const auto found = registry().find(name);
  if (found != registry().end()) return found->second;
  std::vector<std::string> known;
  for (const auto& entry : registry()) known.push_back(entry.first);
  failUnknown("operator", name, known);
}

std::vector<const Operator*> allOperators() {
  std::vector<const Operator*> operators;
  for (const auto& entry : registry()) operators.push_back(&entry.second);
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
