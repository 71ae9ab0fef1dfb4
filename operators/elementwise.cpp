#include "operators/elementwise.h"

namespace smaug {
namespace {

View lowerElementwise(Lowering& lowering, Signature signature, const ElementwiseOperator& entry) {
  const std::vector<View>& inputs = lowering.inputs;
  requireOneType(inputs);
  requireKind(inputs[0], entry.kinds);
  const DType dtype = inputs[0].dtype;
  const Function function = entry.function(dtype, lowering.attributes);
  if (signature == Signature::Variadic) {
    View result = inputs[0];
    for (size_t i = 1; i < inputs.size(); ++i)
      result = lowering.map(function, {result, inputs[i]}, dtype);
    return result;
  }
  const bool givesBool = signature == Signature::Test || signature == Signature::Comparison;
  return lowering.map(function, inputs, givesBool ? DType::Bool : dtype);
}

}  // namespace

std::vector<Operator> elementwiseOperators(Signature signature,
                                           std::span<const ElementwiseOperator> table) {
  std::vector<Operator> operators;
  for (const ElementwiseOperator& entry : table) {
    Operator& op = operators.emplace_back(Operator{entry.name, entry.summary});
    for (const char* attribute : entry.attributes) {
      if (attribute) op.attributes.emplace_back(attribute);
    }
    op.minInputs = signature == Signature::Binary || signature == Signature::Comparison ? 2 : 1;
    op.maxInputs = signature == Signature::Variadic ? kAnyNumber : op.minInputs;
    op.lower = [signature, entry](Lowering& lowering) {
      return std::vector{lowerElementwise(lowering, signature, entry)};
    };
  }
  return operators;
}

}  // namespace smaug
