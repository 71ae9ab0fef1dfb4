#include "operators/arithmetic.h"

#include "operators/elementwise.h"
#include "operators/kernels/math.h"

namespace smaug {

using enum VectorOp;

Function addition(DType dtype) { return onRing<2>(dtype, {Add}, std::plus{}); }

Function multiplication(DType dtype) { return onRing<2>(dtype, {Multiply}, std::multiplies{}); }

Function maximum(DType dtype) {
  return onNumbers<2>(dtype, {Add}, [](auto a, auto b) { return math::max(a, b); });
}

Function minimum(DType dtype) {
  return onNumbers<2>(dtype, {Add}, [](auto a, auto b) { return math::min(a, b); });
}

Function multiplyAdd(DType dtype) {
  return onFloats<3>(dtype, {Multiply}, [](auto a, auto b, auto c) { return a * b + c; });
}

namespace {

using Settings = const Attributes&;

template <Function (*Make)(DType)>
Function plain(DType dtype, Settings) {
  return Make(dtype);
}

/// Integers are cut towards zero, and a zero divisor gives zero.
Function divide(DType dtype, Settings) {
  if (isFloat(dtype)) return onFloats<2>(dtype, {Divide}, std::divides{});
  return onIntegers<2>(dtype, {Divide}, []<class T>(T a, T b) -> T {
    if (std::is_signed_v<T> && b == T(-1)) return negated(a);
    return b == 0 ? 0 : a / b;
  });
}

Function modulo(DType dtype, Settings settings) {
  const bool likeDivisor = !settings.flag("fmod");
  return visitNumber(dtype, [&]<class T>() {
    return scalarwise<T, T, T>({Divide}, [=](T a, T b) {
      T rest = 0;
      if constexpr (std::is_floating_point_v<T>) {
        rest = std::fmod(a, b);
      } else if (b != 0 && !(std::is_signed_v<T> && b == T(-1))) {
        rest = a % b;
      }
      return likeDivisor && rest != 0 && (rest > 0) != (b > 0) ? rest + b : rest;
    });
  });
}

/// A negative exponent gives what is left of the fraction when it is cut towards zero.
int64_t integerPower(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1, square = base;
  for (uint64_t rest = exponent; rest != 0; rest >>= 1, square *= square) {
    if (rest & 1) result *= square;
  }
  return int64_t(result);
}

Function realPower(DType dtype) {
  constexpr VectorCost kCost{Special, 2};
  const auto general = [](auto a, auto b) { return std::pow(a, b); };
  if (dtype == DType::Float64) return closedOver<double, 2>(kCost, general);
  // Exported networks write squares and cubes as powers.
  const auto quick = [](float a, float b) { return a * a * (b == 2 ? 1 : b == 3 ? a : NAN); };
  return withFallback<2>(kCost, quick, general);
}

std::vector<View> lowerPow(Lowering& lowering) {
  const View &base = lowering.input(0), &exponent = lowering.input(1);
  requireKind(base, kNumbers, "the base");
  requireKind(exponent, kNumbers, "the exponent");
  const bool exact = !isFloat(base.dtype) && !isFloat(exponent.dtype);
  const DType dtype = exact ? DType::Int64 : isFloat(base.dtype) ? base.dtype : DType::Float64;
  const Function power =
      exact ? closedOver<int64_t, 2>({Special, 2}, integerPower) : realPower(dtype);
  const auto inLanes = [&](const View& view) {
    return laneOf(view.dtype) == laneOf(dtype) ? view : castTo(lowering, view, laneOf(dtype));
  };
  return {
      castTo(lowering, lowering.map(power, {inLanes(base), inLanes(exponent)}, dtype), base.dtype)};
}

std::vector<View> lowerMean(Lowering& lowering) {
  requireKind(lowering.input(0), kFloats);
  const View sum = lowering.call("Sum", lowering.inputs);
  const auto share = [factor = 1. / lowering.inputs.size()]<class T>(T x) { return x * T(factor); };
  return {lowering.map(onFloats(sum.dtype, {Multiply}, share), {sum}, sum.dtype)};
}

constexpr ElementwiseOperator kBinary[] = {
    {"Add", "a, b: a + b", kNumbers, plain<addition>},
    {"Sub", "a, b: a - b", kNumbers,
     [](DType dtype, Settings) { return onRing<2>(dtype, {Add}, std::minus{}); }},
    {"Mul", "a, b: a x b", kNumbers, plain<multiplication>},
    {"Div", "a, b: a / b. Integers are cut towards zero, and give zero if b is", kNumbers, divide},
    {"Mod",
     "a, b: the remainder, with the sign of b, or with fmod of a",
     kNumbers,
     modulo,
     {"fmod"}},
};

constexpr ElementwiseOperator kVariadic[] = {
    {"Sum", "x...: their sum", kNumbers, plain<addition>},
    {"Max", "x...: the largest", kAnyKind, plain<maximum>},
    {"Min", "x...: the smallest", kAnyKind, plain<minimum>},
};

const RegisterOperators kRegisterBinary{elementwiseOperators(Signature::Binary, kBinary)};
const RegisterOperators kRegisterVariadic{elementwiseOperators(Signature::Variadic, kVariadic)};
const RegisterOperators kOthers{{
    {"Pow", "a, b: a to the power b, in the type of a", {}, 2, 2, lowerPow},
    {"Mean", "x...: their mean", {}, 1, kAnyNumber, lowerMean},
}};

}  // namespace
}  // namespace smaug
