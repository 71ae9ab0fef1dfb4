// TFLite's integer arithmetic on two quantised tensors, which broadcast.

#include "core/operator.h"
#include "operators/quantized/fixed_point.h"
#include "operators/quantized/requantize.h"

namespace smaug {
namespace {

using namespace quantized;

struct Binary {
  Lowering& lowering;
  Codes a = Codes::ofNarrow(lowering.input(0));
  Codes b = Codes::ofNarrow(lowering.input(1));
  Codes y = Codes::ofResult(lowering);
  bool wide = bitsOf(a.element.dtype) > 8 || bitsOf(b.element.dtype) > 8;

  /// `scalar` maps two codes less their zero points to the result less its own.
  template <class Scalar>
  std::vector<View> apply(VectorCost cost, Scalar scalar) const {
    const auto each = [scalar, aZero = a.zeroPoint, bZero = b.zeroPoint, code = y.coder()](
                          int32_t first, int32_t second) {
      return code(scalar(first - aZero, second - bZero));
    };
    return {y.map(lowering, elementwise<int32_t, int32_t, int32_t>(cost, each), lowering.inputs)};
  }
};

/// Brings both inputs to twice the larger scale, with `bits` more fraction bits.
struct CommonScale {
  int bits;
  double scale;
  Multiplier a, b;

  CommonScale(const Binary& op, int bits)
      : bits(bits),
        scale(2 * std::max(op.a.scale, op.b.scale)),
        a(Multiplier::of(op.a.scale / scale)),
        b(Multiplier::of(op.b.scale / scale)) {}
  int32_t first(int32_t x) const { return scaleDouble(x << bits, a); }
  int32_t second(int32_t x) const { return scaleDouble(x << bits, b); }
};

/// `sign` is that of the second input.
std::vector<View> addByShifting(const Binary& op, int32_t sign) {
  const auto shiftOf = [&](const Codes& x) {
    const int shift = *powerOfTwo(op.y.scale) - *powerOfTwo(x.scale);
    require(shift >= 0 && shift <= 31,
            "an input's scale is {} and the result's {}; expected the result's to be no smaller",
            x.scale, op.y.scale);
    return shift;
  };
  return op.apply({VectorOp::Add, 3},
                  [sign, a = shiftOf(op.a), b = shiftOf(op.b)](int32_t x, int32_t y) {
                    return roundingShift(x, a) + sign * roundingShift(y, b);
                  });
}

std::vector<View> add(Lowering& lowering, int32_t sign) {
  const Binary op{lowering};
  if (op.wide && lowering.attributes.flag("shift_powers_of_two") && powerOfTwo(op.a.scale) &&
      powerOfTwo(op.b.scale) && powerOfTwo(op.y.scale))
    return addByShifting(op, sign);
  const CommonScale common(op, op.wide ? 15 : 20);
  const Multiplier by = Multiplier::of(common.scale / std::ldexp(op.y.scale, common.bits));
  return op.apply({VectorOp::Multiply, 3}, [=](int32_t x, int32_t y) {
    return scaleDouble(wrappingAdd(common.first(x), wrappingProduct(sign, common.second(y))), by);
  });
}

std::vector<View> squaredDifference(Lowering& lowering) {
  const Binary op{lowering};
  const CommonScale common(op, op.wide ? 0 : 7);
  const Multiplier by =
      Multiplier::of(common.scale * common.scale / std::ldexp(op.y.scale, 2 * common.bits));
  return op.apply({VectorOp::Multiply, 4}, [=](int32_t x, int32_t y) {
    const int32_t difference = common.first(x) - common.second(y);
    return scaleDouble(wrappingProduct(difference, difference), by);
  });
}

Multiplier productFactor(const Binary& op) {
  return Multiplier::of(float(op.a.scale) * float(op.b.scale) / float(op.y.scale));
}

std::vector<View> multiply(Lowering& lowering) {
  const Binary op{lowering};
  return op.apply({VectorOp::Multiply, 2}, [by = productFactor(op)](int32_t x, int32_t y) {
    return scaleDouble(wrappingProduct(x, y), by);
  });
}

std::vector<View> prelu(Lowering& lowering) {
  const Binary op{lowering};
  const Multiplier above = Multiplier::of(float(op.a.scale) / float(op.y.scale));
  return op.apply(
      {VectorOp::Multiply, 2}, [above, below = productFactor(op)](int32_t x, int32_t slope) {
        return x >= 0 ? scaleDouble(x, above) : scaleDouble(wrappingProduct(x, slope), below);
      });
}

const RegisterOperators kArithmetic{{
    {"QuantizedAdd",
     "a, b: their sum in the result's codes, between min and max",
     {"min", "max", "shift_powers_of_two"},
     2,
     2,
     [](Lowering& lowering) { return add(lowering, 1); }},
    {"QuantizedSub",
     "a, b: their difference in the result's codes, between min and max",
     {"min", "max", "shift_powers_of_two"},
     2,
     2,
     [](Lowering& lowering) { return add(lowering, -1); }},
    {"QuantizedMul",
     "a, b: their product in the result's codes, between min and max",
     {"min", "max"},
     2,
     2,
     multiply},
    {"QuantizedSquaredDifference",
     "a, b: the square of a - b in the result's codes",
     {},
     2,
     2,
     squaredDifference},
    {"QuantizedPRelu",
     "x, slope: x, or x * slope where negative, in the result's codes",
     {},
     2,
     2,
     prelu},
}};

}  // namespace
}  // namespace smaug
