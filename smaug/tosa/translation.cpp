#include "smaug/tosa/translation.h"

#include <cmath>

namespace smaug::tosa {
namespace {

/// Every signature that the pattern of a Rule stands for, each between bars.
std::string expand(std::string_view pattern) {
  static constexpr std::string_view kTypes[] = {"fp16",  "bf16",  "fp32", "int8",
                                                "int16", "int32", "bool"};
  std::string all = "|";
  while (!pattern.empty()) {
    const std::string_view one = pattern.substr(0, pattern.find(" | "));
    pattern.remove_prefix(std::min(one.size() + 3, pattern.size()));
    const size_t at = one.find_first_of("FINA");
    const char letter = at == one.npos ? '?' : one[at];
    const int begin = letter == 'I' ? 3 : 0;
    const int end = letter == '?' ? 1 : letter == 'F' ? 3 : letter == 'A' ? 7 : 6;
    for (int type = begin; type < end; ++type) {
      for (const char& c : one) all += c == letter ? kTypes[type] : std::string_view(&c, 1);
      all += '|';
    }
  }
  return all;
}

std::string typeName(const Operand& operand) {
  return std::string(operand.isShape ? "shape" : nameOf(operand.type.dtype));
}

}  // namespace

void checkSignature(const Rule& rule, const Operation& operation) {
  const std::vector<const Operand*>& inputs = operation.inputs;
  const std::string_view ranks = rule.ranks;
  require(rule.variadic ? !inputs.empty() : inputs.size() == ranks.size(),
          "it has {} inputs, but takes {}{}", inputs.size(), rule.variadic ? "at least " : "",
          ranks.size());
  require(operation.outputs.size() == 1, "it has {} outputs, but gives one",
          operation.outputs.size());

  std::string found;
  for (size_t i = 0; i < ranks.size(); ++i) found += typeName(*inputs[i]) + " ";
  found += "-> " + typeName(*operation.outputs[0]);
  if (const std::string allowed = expand(rule.types);
      allowed.find("|" + found + "|") == allowed.npos) {
    std::string listed;
    for (const char c : allowed.substr(1, allowed.size() - 2))
      listed += c == '|' ? "; " : std::string(1, c);
    fail("its types are {}, but TOSA allows only {}", found, listed);
  }

  for (size_t i = 0; i < inputs.size(); ++i) {
    const Operand& input = *inputs[i];
    const char code = i < ranks.size() ? ranks[i] : '=';
    const int rank = input.type.shape.rank();
    const int wanted = code == '='                  ? inputs[0]->type.shape.rank()
                       : code == 'c' || code == '+' ? 1
                                                    : code - '0';
    require(code == '*' || rank == wanted || (code == '+' && rank > wanted),
            "input '{}' has rank {}, but must have {}rank {}", input.name, rank,
            code == '+' ? "at least " : "", wanted);
  }
}

Dims atLeast(int64_t least, std::string_view name, Dims list) {
  for (const int64_t entry : list)
    require(entry >= least, "{} holds {}, but must be at least {}", name, entry, least);
  return list;
}

Dims beginningsFirst(const Dims& pairs) {
  Dims pads;
  for (const size_t side : {0, 1}) {
    for (size_t i = side; i < pairs.size(); i += 2) pads.push_back(pairs[i]);
  }
  return pads;
}

int64_t Translation::axis() const {
  const int64_t axis = settings<format::AlongAxis>().axis();
  require(axis >= 0 && axis < rank(), "axis is {}, but the input has rank {}", axis, rank());
  return axis;
}

bool Translation::ignoresNan(format::NanMode mode) const {
  require(mode == format::NanMode::Propagate || mode == format::NanMode::Ignore,
          "nan_mode must be PROPAGATE or IGNORE");
  return isFloat(dtype()) && mode == format::NanMode::Ignore;
}

Dims Translation::integers(int input, std::string_view what, int64_t count) const {
  const Operand& operand = *operation.inputs[input];
  require(operand.type.shape.size() == count, "{} has {} entries, but must have {}", what,
          operand.type.shape.size(), count);
  return count == 0 ? Dims() : operand.values()().toIntegers();
}

int64_t Translation::zeroPoint(int input, std::string_view what) const {
  const int64_t point = integers(input, what, 1)[0];
  const double exact = operation.inputs[input]->values()().toDoubles()[0];
  require(exact == 0 || dtype(input) == DType::Int8, "{} is {}, but must be zero for {}", what,
          exact, nameOf(dtype(input)));
  return point;
}

ValueId Translation::scalar(double value, DType type) {
  return graph.addConstant(fmt::format("{}/constant{}", name, graph.values().size()),
                           Tensor::fromValues({Shape(), type}, {&value, 1}));
}

ValueId Translation::skippingNan(bool largest,
                                 const std::function<ValueId(ValueId, bool)>& reduce) {
  const ValueId isNan = add("IsNaN", {inputs[0]});
  const ValueId loser = scalar(largest ? -INFINITY : INFINITY, dtype());
  const ValueId best = reduce(add("Where", {isNan, loser, inputs[0]}), largest);
  return add("Where", {reduce(isNan, false), scalar(NAN, dtype()), best});
}

}  // namespace smaug::tosa
