#pragma once

#include "core/lowering.h"

namespace smaug {

struct Operator {
  std::string name;
  /// One line for the manual: the inputs in order, optional ones in brackets, and the result.
  std::string summary;
  /// Every attribute that it takes; any other is refused.
  std::vector<std::string> attributes;
  int minInputs = 1;
  int maxInputs = minInputs;
  /// Checks the inputs, emits nests and returns the outputs, whose types are thereby inferred.
  std::function<std::vector<View>(Lowering&)> lower;
};

/// For maxInputs.
constexpr int kAnyNumber = 1 << 20;

/// Define one at namespace scope to add operators: `const RegisterOperators kConv{{{...}}};`
struct RegisterOperators {
  explicit RegisterOperators(const std::vector<Operator>& operators);
};

/// Refuses an unknown name.
const Operator& findOperator(std::string_view name);
/// Sorted by name.
std::vector<const Operator*> allOperators();

/// Checks the inputs' count and the attributes' names, then lowers.
std::vector<View> lowerOperator(const Operator& op, Lowering& lowering);

}  // namespace smaug
