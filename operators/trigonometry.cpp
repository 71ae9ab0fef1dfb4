#include <numbers>

#include "operators/elementwise.h"
#include "operators/kernels/math.h"

// The circular and hyperbolic functions. The usual ones have fp32 forms without branches, whose
// relative error is below 1e-6; the rest are the C library's.
namespace smaug {
namespace {

using math::detail::polynomial;

constexpr VectorCost kCost{VectorOp::Special};
constexpr float kPi = std::numbers::pi_v<float>;

/// sin(x + `quarters` x pi / 2), for x from 0 to 1e5; NaN past that.
float shiftedSine(float x, uint32_t quarters) {
  constexpr float kRounder = 0x1.8p23F;  // adding it leaves the nearest integer in the low bits
  const float shifted = std::fma(x, 2 / kPi, kRounder), n = shifted - kRounder;
  // pi / 2 in three parts, so that r keeps its digits near a multiple of it.
  constexpr float kHigh = kPi / 2, kMiddle = -0x1.777a5cp-25F, kLow = -0x1.ee59dap-50F;
  const float r = std::fma(n, -kLow, std::fma(n, -kMiddle, std::fma(n, -kHigh, x)));
  const float sine = r * polynomial(r * r, 1.F, -1.F / 6, 1.F / 120, -1.F / 5040, 1.F / 362880);
  const float cosine = polynomial(r * r, 1.F, -1.F / 2, 1.F / 24, -1.F / 720, 1.F / 40320);
  const uint32_t quadrant = std::bit_cast<uint32_t>(shifted) + quarters;
  const float y = (quadrant & 1) != 0 ? cosine : sine;
  return x > 1e5F ? NAN : (quadrant & 2) != 0 ? -y : y;
}

/// The angle of a point that has no negative coordinate: the nearest multiple of pi / 4, and
/// Taylor's series for the rest.
float angle(float x, float y) {
  constexpr float kTanEighth = std::numbers::sqrt2_v<float> - 1;
  const bool steep = kTanEighth * y > x, slanted = y > kTanEighth * x;
  const float t = (steep ? -x : slanted ? y - x : y) / (steep ? y : slanted ? y + x : x);
  const float rest = t * polynomial(t * t, 1.F, -1.F / 3, 1.F / 5, -1.F / 7, 1.F / 9, -1.F / 11,
                                    1.F / 13, -1.F / 15);
  return (steep ? kPi / 2 : slanted ? kPi / 4 : 0) + rest;
}

float otherLeg(float x) { return std::sqrt((1 - x) * (1 + x)); }

float sine(float x) { return std::copysign(1.F, x) * shiftedSine(std::fabs(x), 0); }
float cosine(float x) { return shiftedSine(std::fabs(x), 1); }
float arcsine(float x) { return std::copysign(angle(otherLeg(x), std::fabs(x)), x); }
float arctangent(float x) { return std::copysign(angle(1, std::fabs(x)), x); }
float arccosine(float x) {
  const float acute = angle(std::fabs(x), otherLeg(x));
  return x < 0 ? kPi - acute : acute;
}

template <double (*Exact)(double)>
Function library(DType dtype, const Attributes&) {
  return visitFloat(dtype, []<class T>() { return scalarwise<T, T>(kCost, Exact); });
}

template <double (*Exact)(double), float (*Quick)(float)>
Function quick(DType dtype, const Attributes& settings) {
  if (dtype == DType::Float64) return library<Exact>(dtype, settings);
  return withFallback<1>(
      kCost, [](float x) { return Quick(x); }, Exact);
}

constexpr ElementwiseOperator kFunctions[] = {
    {"Sin", "x: its sine", kFloats, quick<::sin, sine>},
    {"Cos", "x: its cosine", kFloats, quick<::cos, cosine>},
    {"Tan", "x: its tangent", kFloats, library<::tan>},
    {"Asin", "x: its inverse sine", kFloats, quick<::asin, arcsine>},
    {"Acos", "x: its inverse cosine", kFloats, quick<::acos, arccosine>},
    {"Atan", "x: its inverse tangent", kFloats, quick<::atan, arctangent>},
    {"Sinh", "x: its hyperbolic sine", kFloats, library<::sinh>},
    {"Cosh", "x: its hyperbolic cosine", kFloats, library<::cosh>},
    {"Asinh", "x: its inverse hyperbolic sine", kFloats, library<::asinh>},
    {"Acosh", "x: its inverse hyperbolic cosine", kFloats, library<::acosh>},
    {"Atanh", "x: its inverse hyperbolic tangent", kFloats, library<::atanh>},
};

const RegisterOperators kRegister{elementwiseOperators(Signature::Unary, kFunctions)};

}  // namespace
}  // namespace smaug
