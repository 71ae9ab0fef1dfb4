// Element-wise operators, conversions and reductions.

#include <set>

#include "smaug/tflite/translation.h"

namespace smaug::tflite {
namespace {

using enum fb::Builtin;

/// An operator that has the same inputs here, and no quantised form.
Rule plain(fb::Builtin code, const char* kind) {
  return {code, [kind](Translation& t) { return t.addAll(kind, t.inputs); }, false};
}

/// `kind`, or for codes its quantised form.
Values either(Translation& t, const std::string& kind, const Attributes& attributes = {}) {
  return t.isQuantized() ? t.addAll("Quantized" + kind, t.inputs, attributes, t.result())
                         : t.addAll(kind, t.inputs, attributes);
}

Rule twoForms(fb::Builtin code, const char* kind) {
  return {code, [kind](Translation& t) { return either(t, kind); }};
}

/// One that picks among codes, and so needs no arithmetic.
Rule onCodes(fb::Builtin code, const char* kind) {
  return {code, [kind](Translation& t) { return t.addAll(kind, t.inputs); }};
}

template <class Options>
Rule arithmetic(fb::Builtin code, const char* kind, bool takesCodes = true) {
  const auto translate = [kind](Translation& t) -> Values {
    const auto& options = t.options<Options>();
    if (!t.isQuantized()) return {t.activate(t.add(kind, t.inputs), options.activation())};
    Attributes attributes = withBounds({}, options.activation());
    if constexpr (requires { options.shift_powers_of_two(); })
      attributes["shift_powers_of_two"] =
          t.op.options_as<Options>() != nullptr && options.shift_powers_of_two();
    return either(t, kind, attributes);
  };
  return {code, translate, takesCodes};
}

Rule rectifier(fb::Builtin code, double min, std::optional<double> max) {
  return {code, [=](Translation& t) {
            Attributes bounds{{"min", min}};
            if (max) bounds["max"] = *max;
            if (!t.isQuantized())
              return max ? t.addAll("Clip", t.inputs, bounds) : t.addAll("Relu", t.inputs);
            bounds["fp32_factor"] = 1;
            return t.addAll("Requantize", t.inputs, bounds, t.result());
          }};
}

Values squaredDifference(Translation& t) {
  if (t.isQuantized()) return either(t, "SquaredDifference");
  const ValueId difference = t.add("Sub", t.inputs);
  return t.addAll("Mul", {difference, difference});
}

/// a - (a mod b), where the remainder has the sign of b, divides exactly.
Values floorDivide(Translation& t) {
  if (isFloat(t.type(0).dtype)) return t.addAll("Floor", {t.add("Div", t.inputs)});
  return t.addAll("Div", {t.add("Sub", {t.input(0), t.add("Mod", t.inputs)}), t.input(1)});
}

Values quantize(Translation& t) {
  Element result = t.result();
  result.quantization = t.file.quantizationOf(t.op.outputs()->Get(0));
  return t.addAll(isFloat(t.type(0).dtype) ? "Quantize" : "Requantize", t.inputs, {}, result);
}

Values dequantize(Translation& t) {
  return isFloat(t.type(0).dtype) ? Values{t.cast(t.input(0), DType::Float32)}
                                  : t.addAll("Dequantize", t.inputs);
}

/// Without axes it reduces nothing, and an axis may be given twice.
Rule reduction(fb::Builtin code, const char* kind, const char* quantizedKind) {
  const auto translate = [=](Translation& t) {
    std::set<int64_t> axes;
    for (const int64_t axis : t.integers(1))
      axes.insert(normalizeAxis(axis, t.type(0).shape.rank()));
    Attributes attributes{{"axes", Dims(axes.begin(), axes.end())},
                          {"keepdims", t.options<fb::Reducer>().keep_dims()}};
    if (t.isQuantized() && quantizedKind != std::string_view(kind))
      return t.addAll(quantizedKind, {t.input(0)}, attributes, t.result());
    attributes["noop_with_empty_axes"] = 1;
    return t.addAll(kind, {t.input(0)}, attributes);
  };
  return {code, translate, quantizedKind != nullptr};
}

Rule position(fb::Builtin code, const char* kind) {
  return {code, [kind](Translation& t) {
            const ValueId place =
                t.add(kind, {t.input(0)}, {{"axis", t.integers(1, 1)[0]}, {"keepdims", 0}});
            return Values{t.cast(place, t.result().dtype)};
          }};
}

Values topK(Translation& t) {
  const Values best = t.addAll("TopK", {t.input(0)}, {{"k", t.integers(1, 1)[0]}, {"axis", -1}});
  require(countOf(t.op.outputs()) == 2, "it has {} outputs; expected 2", countOf(t.op.outputs()));
  return {best[0], t.cast(best[1], t.file.elementOf(t.op.outputs()->Get(1)).dtype)};
}

Values cumulativeSum(Translation& t) {
  const auto& options = t.options<fb::Cumsum>();
  return t.addAll("CumSum", {t.input(0)},
                  {{"axis", t.integers(1, 1)[0]},
                   {"exclusive", options.exclusive()},
                   {"reverse", options.reverse()}});
}

}  // namespace

std::vector<Rule> elementwiseRules() {
  return {
      arithmetic<fb::Add>(ADD, "Add"),
      arithmetic<fb::Sub>(SUB, "Sub"),
      arithmetic<fb::Mul>(MUL, "Mul"),
      arithmetic<fb::Div>(DIV, "Div", false),
      {SQUARED_DIFFERENCE, squaredDifference},
      {SQUARE,
       [](Translation& t) {
         return t.addAll("Mul", {t.input(0), t.input(0)});
       },
       false},
      {FLOOR_DIV, floorDivide, false},
      plain(FLOOR_MOD, "Mod"),
      plain(ADD_N, "Sum"),
      plain(POW, "Pow"),
      onCodes(MAXIMUM, "Max"),
      onCodes(MINIMUM, "Min"),
      onCodes(SELECT_V2, "Where"),

      rectifier(RELU, 0, {}),
      rectifier(RELU6, 0, 6),
      rectifier(RELU_N1_TO_1, -1, 1),
      rectifier(RELU_0_TO_1, 0, 1),
      {LEAKY_RELU,
       [](Translation& t) {
         return either(t, "LeakyRelu", {{"alpha", t.options<fb::LeakyRelu>().alpha()}});
       }},
      {GELU,
       [](Translation& t) {
         return either(t, "Gelu",
                       {{"approximate", t.options<fb::Gelu>().approximate() ? "tanh" : "none"}});
       }},
      twoForms(PRELU, "PRelu"),
      twoForms(LOGISTIC, "Sigmoid"),
      twoForms(TANH, "Tanh"),
      twoForms(HARD_SWISH, "HardSwish"),
      twoForms(ELU, "Elu"),
      twoForms(EXP, "Exp"),
      twoForms(ABS, "Abs"),
      twoForms(RSQRT, "Rsqrt"),
      plain(SQRT, "Sqrt"),
      plain(LOG, "Log"),
      plain(SIN, "Sin"),
      plain(COS, "Cos"),
      plain(NEG, "Neg"),
      plain(SIGN, "Sign"),
      plain(FLOOR, "Floor"),
      plain(CEIL, "Ceil"),
      plain(ROUND, "Round"),

      plain(EQUAL, "Equal"),
      {NOT_EQUAL, [](Translation& t) { return t.addAll("Not", {t.add("Equal", t.inputs)}); },
       false},
      plain(LESS, "Less"),
      plain(LESS_EQUAL, "LessOrEqual"),
      plain(GREATER, "Greater"),
      plain(GREATER_EQUAL, "GreaterOrEqual"),
      plain(LOGICAL_AND, "And"),
      plain(LOGICAL_OR, "Or"),
      plain(LOGICAL_NOT, "Not"),

      {QUANTIZE, quantize},
      {DEQUANTIZE, dequantize},
      {CAST, [](Translation& t) { return Values{t.cast(t.input(0), t.result().dtype)}; }},

      reduction(MEAN, "ReduceMean", "QuantizedMean"),
      reduction(SUM, "ReduceSum", "QuantizedSum"),
      reduction(REDUCE_MAX, "ReduceMax", "ReduceMax"),
      reduction(REDUCE_MIN, "ReduceMin", "ReduceMin"),
      reduction(REDUCE_PROD, "ReduceProd", "QuantizedProd"),
      reduction(REDUCE_ANY, "ReduceMax", nullptr),
      reduction(REDUCE_ALL, "ReduceMin", nullptr),
      position(ARG_MAX, "ArgMax"),
      position(ARG_MIN, "ArgMin"),
      {TOPK_V2, topK},
      {CUMSUM, cumulativeSum, false},
  };
}

}  // namespace smaug::tflite
