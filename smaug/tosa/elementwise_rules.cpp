#include "smaug/tosa/translation.h"

namespace smaug::tosa {
namespace {

using format::Op;

/// A string that can be a template's argument.
template <size_t N>
struct Name {
  char text[N];
  constexpr Name(const char (&given)[N]) { std::copy_n(given, N, text); }
};

/// One of our operators, as it is.
template <Name kOp>
ValueId same(Translation& t) {
  return t.add(kOp.text, t.inputs);
}

template <Name kDirection>
ValueId logicalShift(Translation& t) {
  return t.add("BitShift", t.inputs, {{"direction", kDirection.text}});
}

ValueId arithmeticShift(Translation& t) {
  return t.add("ArithmeticShift", t.inputs, {{"round", t.settings<format::Shift>().round()}});
}

ValueId unlessNan(Translation& t, ValueId tested, ValueId usual, ValueId otherwise) {
  return t.add("Where", {t.add("IsNaN", {tested}), otherwise, usual});
}

template <Name kOp>
ValueId extreme(Translation& t) {
  const ValueId a = t.inputs[0], b = t.inputs[1], y = t.add(kOp.text, {a, b});
  if (!t.ignoresNan(t.settings<format::Extreme>().nan_mode())) return y;
  return unlessNan(t, a, unlessNan(t, b, y, a), b);
}

ValueId clamp(Translation& t) {
  const auto& settings = t.settings<format::Clamp>();
  const auto bound = [&](std::string_view name, const flatbuffers::Vector<uint8_t>* bytes) {
    require(bytes && std::ssize(*bytes) >= bytesOf(t.dtype()), "{} is missing", name);
    const Tensor value({Shape(), t.dtype()});
    std::copy_n(bytes->data(), value.byteSize(), value.data<uint8_t>());
    return value.toDoubles()[0];
  };
  const double low = bound("min_val", settings.low()), high = bound("max_val", settings.high());
  require(low <= high, "min_val is {} and max_val is {}, which is no range", low, high);
  const ValueId y = t.add("Clip", t.inputs, {{"min", low}, {"max", high}});
  return t.ignoresNan(settings.nan_mode()) ? unlessNan(t, y, y, t.scalar(low, t.dtype())) : y;
}

ValueId multiply(Translation& t) {
  const int64_t shift = t.integers(2, "shift", 1)[0];
  require(shift >= 0 && shift <= (t.dtype() == DType::Int32 ? 63 : 0),
          "shift is {}, which {} does not allow", shift, nameOf(t.dtype()));
  if (shift > 0)
    return t.add("Rescale", {t.inputs[0], t.inputs[1], t.scalar(shift, DType::Int8)},
                 {{"to", "int32"}});
  const DType result = t.result().dtype;
  return t.add("Mul", {t.cast(t.inputs[0], result), t.cast(t.inputs[1], result)});
}

ValueId negate(Translation& t) {
  const int64_t points =
      t.zeroPoint(1, "the input's zero point") + t.zeroPoint(2, "the output's zero point");
  if (isFloat(t.dtype()) || t.dtype() == DType::Int32) return t.add("Neg", {t.inputs[0]});
  const IntegerRange range = rangeOf(t.dtype());
  const ValueId wide =
      t.add("Sub", {t.scalar(points, DType::Int32), t.cast(t.inputs[0], DType::Int32)});
  return t.cast(t.add("Clip", {wide}, {{"min", range.min}, {"max", range.max}}), t.dtype());
}

ValueId table(Translation& t) {
  return t.add("Table", {t.inputs[0]},
               {{"table", t.integers(1, "the table", t.dtype() == DType::Int8 ? 256 : 513)}});
}

ValueId cast(Translation& t) {
  const DType to = t.result().dtype;
  require(to != t.dtype(), "it casts {} to itself", nameOf(to));
  ValueId x = t.inputs[0];
  if (const format::Cast* settings = t.operation.stored->settings_as_Cast();
      settings && settings->input_unsigned()) {
    require(!isFloat(t.dtype()) && t.dtype() != DType::Bool, "{} cannot be unsigned",
            nameOf(t.dtype()));
    x = t.cast(x, parseDType("u" + std::string(nameOf(t.dtype()))));
  }
  if (isFloat(t.dtype()) && !isFloat(to)) x = t.add("Round", {x});
  return t.cast(x, to);
}

/// RESCALE reads some integers as unsigned, though the file declares them signed.
struct Side {
  DType dtype;
  int64_t zeroPoint;

  Side(const Translation& t, int input, bool isUnsigned, std::string_view name)
      : dtype(t.dtype(input)), zeroPoint(t.integers(input, name, 1)[0]) {
    if (isUnsigned) {
      dtype = dtype == DType::Int8 ? DType::UInt8 : DType::UInt16;
      zeroPoint &= rangeOf(dtype).max;
    }
    require(zeroPoint == 0 || bitsOf(dtype) == 8 || (dtype == DType::UInt16 && zeroPoint == 32768),
            "{} is {}, which {} does not allow", name, zeroPoint, nameOf(dtype));
  }
};

ValueId rescale(Translation& t) {
  const auto& settings = t.settings<format::Rescale>();
  const DType from = t.dtype(), to = t.result().dtype;
  const format::Rounding rounding = settings.rounding();
  require(rounding != format::Rounding::Unknown && rounding <= format::Rounding::MAX,
          "rounding_mode is unknown");
  require(t.dtype(1) == (settings.scale32() ? DType::Int32 : DType::Int16),
          "the multiplier is {}, but scale32 is {}", nameOf(t.dtype(1)), settings.scale32());
  require(!settings.scale32() || from != DType::Int48, "an int48 input does not allow scale32");
  require(settings.scale32() || rounding != format::Rounding::Double, "DOUBLE_ROUND needs scale32");
  require(!settings.input_unsigned() || !settings.output_unsigned(),
          "the input and the output cannot both be unsigned");
  require(!(settings.input_unsigned() || settings.output_unsigned()) ||
              std::max(bitsOf(from), bitsOf(to)) <= 16,
          "neither side can be unsigned from {} to {}", nameOf(from), nameOf(to));
  require(!settings.per_channel() || t.rank() > 0, "per_channel needs an input of at least rank 1");
  const Dims channels{settings.per_channel() ? t.dims().back() : 1};
  require(t.dims(1) == channels && t.dims(2) == channels,
          "there are {} multipliers and {} shifts, but must be {} of each", t.dims(1)[0],
          t.dims(2)[0], channels[0]);

  const Side in(t, 3, settings.input_unsigned(), "the input's zero point");
  const Side out(t, 4, settings.output_unsigned(), "the output's zero point");
  const auto factor = [&](int input) {
    return t.rank() > 0 ? t.inputs[input] : t.add("Squeeze", {t.inputs[input]});
  };
  const Attributes attributes{{"to", nameOf(out.dtype)},
                              {"x_zero_point", in.zeroPoint},
                              {"y_zero_point", out.zeroPoint},
                              {"double_round", rounding == format::Rounding::Double}};
  return t.cast(t.add("Rescale", {t.cast(t.inputs[0], in.dtype), factor(1), factor(2)}, attributes),
                to);
}

constexpr const char* kFloat = "F -> F";
constexpr const char* kArithmetic = "int32 int32 -> int32 | F F -> F";
constexpr const char* kComparison = "int32 int32 -> bool | F F -> bool";
constexpr const char* kIntegers = "I I -> I";
constexpr const char* kLogic = "bool bool -> bool";

constexpr Rule kRules[] = {
    {Op::ABS, "int32 -> int32 | F -> F", "*", same<"Abs">},
    {Op::BITWISE_NOT, "I -> I", "*", same<"BitwiseNot">},
    {Op::CEIL, kFloat, "*", same<"Ceil">},
    {Op::CLZ, "int32 -> int32", "*", same<"CountLeadingZeros">},
    {Op::COS, kFloat, "*", same<"Cos">},
    {Op::ERF, kFloat, "*", same<"Erf">},
    {Op::EXP, kFloat, "*", same<"Exp">},
    {Op::FLOOR, kFloat, "*", same<"Floor">},
    {Op::LOG, kFloat, "*", same<"Log">},
    {Op::LOGICAL_NOT, "bool -> bool", "*", same<"Not">},
    {Op::RECIPROCAL, kFloat, "*", same<"Reciprocal">},
    {Op::RSQRT, kFloat, "*", same<"Rsqrt">},
    {Op::SIGMOID, kFloat, "*", same<"Sigmoid">},
    {Op::SIN, kFloat, "*", same<"Sin">},
    {Op::TANH, kFloat, "*", same<"Tanh">},
    {Op::NEGATE, "N N N -> N", "*cc", negate},
    {Op::CLAMP, "int8 -> int8 | int16 -> int16 | F -> F", "*", clamp},
    {Op::TABLE, "int8 int8 -> int8 | int16 int16 -> int32", "*c", table},

    {Op::ADD, kArithmetic, "*=", same<"Add">},
    {Op::SUB, kArithmetic, "*=", same<"Sub">},
    {Op::MAXIMUM, kArithmetic, "*=", extreme<"Max">},
    {Op::MINIMUM, kArithmetic, "*=", extreme<"Min">},
    {Op::MUL, "I I int8 -> int32 | F F int8 -> F", "*=c", multiply},
    {Op::INTDIV, "int32 int32 -> int32", "*=", same<"Div">},
    {Op::POW, "F F -> F", "*=", same<"Pow">},
    {Op::ARITHMETIC_RIGHT_SHIFT, kIntegers, "*=", arithmeticShift},
    {Op::LOGICAL_LEFT_SHIFT, kIntegers, "*=", logicalShift<"LEFT">},
    {Op::LOGICAL_RIGHT_SHIFT, kIntegers, "*=", logicalShift<"RIGHT">},
    {Op::BITWISE_AND, kIntegers, "*=", same<"BitwiseAnd">},
    {Op::BITWISE_OR, kIntegers, "*=", same<"BitwiseOr">},
    {Op::BITWISE_XOR, kIntegers, "*=", same<"BitwiseXor">},
    {Op::LOGICAL_AND, kLogic, "*=", same<"And">},
    {Op::LOGICAL_OR, kLogic, "*=", same<"Or">},
    {Op::LOGICAL_XOR, kLogic, "*=", same<"Xor">},
    {Op::EQUAL, kComparison, "*=", same<"Equal">},
    {Op::GREATER, kComparison, "*=", same<"Greater">},
    {Op::GREATER_EQUAL, kComparison, "*=", same<"GreaterOrEqual">},
    {Op::SELECT, "bool A A -> A", "*==", same<"Where">},

    {Op::CAST,
     "bool -> I | I -> bool | int8 -> N | int16 -> N | int32 -> N | F -> int8 | F -> int16 | "
     "F -> int32 | F -> fp32 | fp32 -> F",
     "*", cast},
    {Op::RESCALE,
     "int8 int32 int8 int8 I -> I | int8 int16 int8 int8 I -> I | "
     "int16 int32 int8 int16 I -> I | int16 int16 int8 int16 I -> I | "
     "int32 int32 int8 int32 I -> I | int32 int16 int8 int32 I -> I | "
     "int48 int16 int8 int48 I -> I",
     "*11cc", rescale},
};

}  // namespace

std::span<const Rule> elementwiseRules() { return kRules; }

}  // namespace smaug::tosa
