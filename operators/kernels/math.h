#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

/// Elementary functions that vectorise: the fp32 versions have no branch, and give the same bits on
/// every CPU. Call them from code that is compiled for fused multiply-adds, such as `vectorised`
/// gives. Their relative error is below 1e-6. NaN passes through.
namespace smaug::math {
namespace detail {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
constexpr float kLn2High = 355.0f / 512, kLn2Low = -2.12194440e-4f;

/// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
inline float polynomial(float x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0;
  } else {
    return std::fma(x, polynomial(x, rest...), c0);
  }
}

/// Zero for -127.
inline float powerOfTwo(uint32_t n) { return std::bit_cast<float>((n + 127) << 23); }

/// e^x = 2^exponent x (1 + fraction)
struct Exponential {
  /// Only its low nine bits count.
  uint32_t exponent;
  float fraction;
};

inline Exponential splitExponential(float x) {
  constexpr float kRounder = 0x1.8p23f;  // adding it leaves the nearest integer in the low bits
  const float shifted = std::fma(x, 1.44269504f, kRounder);
  const float n = shifted - kRounder;
  const float r = std::fma(n, -kLn2Low, std::fma(n, -kLn2High, x));
  return {std::bit_cast<uint32_t>(shifted),
          r * polynomial(r, 1.f, 1.f / 2, 1.f / 6, 1.f / 24, 1.f / 120, 1.f / 720, 1.f / 5040)};
}

}  // namespace detail

/// The larger and the smaller of two numbers or vectors; NaN if either is.
template <class T>
inline T max(T a, T b) {
  return ((a > b) | (a != a)) ? a : b;  // NOLINT(misc-redundant-expression)
}
template <class T>
inline T min(T a, T b) {
  return ((a < b) | (a != a)) ? a : b;  // NOLINT(misc-redundant-expression)
}

/// NaN stays NaN. If the bounds cross, the result is `high`.
template <class T>
inline T clamp(T x, T low, T high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

/// Results below 2e-38 are zero.
inline float exp(float x) {
  const auto [n, fraction] = detail::splitExponential(x);
  float y = std::fma(fraction, 2.f, 2.f) * detail::powerOfTwo(n - 1);
  y = x < -87.3f ? 0.f : y;
  return x > 89.f ? detail::kInfinity : y;
}

/// e^(x - peak), where x is at most `peak`. It is quicker than exp, as it cannot overflow.
inline float expBelow(float x, float peak) {
  const auto [n, fraction] = detail::splitExponential(x - peak);
  const float scale = detail::powerOfTwo(n), y = std::fma(fraction, scale, scale);
  return x - peak < -87.f ? 0.f : y;
}

/// e^x - 1, for x up to 88.
inline float expm1(float x) {
  const auto [n, fraction] = detail::splitExponential(clamp(x, -20.f, 88.f));
  const float scale = detail::powerOfTwo(n);
  return scale * fraction + (scale - 1);
}

inline float log(float x) {
  const bool subnormal = x < std::numeric_limits<float>::min();
  // x = 2^e m, with m between the square roots of 1/2 and 2.
  constexpr uint32_t kRootHalf = std::bit_cast<uint32_t>(0.70710678f);
  const uint32_t bits = std::bit_cast<uint32_t>(x * (subnormal ? 0x1p23f : 1.f)) - kRootHalf;
  const float e = float(int32_t(bits) >> 23) - (subnormal ? 23.f : 0.f);
  const float m = std::bit_cast<float>((bits & 0x7fffff) + kRootHalf);
  const float s = (m - 1) / (m + 1);
  const float series = s * detail::polynomial(s * s, 2.f, 2.f / 3, 2.f / 5, 2.f / 7, 2.f / 9);
  float y = e * detail::kLn2High + (series + e * detail::kLn2Low);
  y = x < detail::kInfinity ? y : x;
  y = x == 0 ? -detail::kInfinity : y;
  return x < 0 ? std::numeric_limits<float>::quiet_NaN() : y;
}

/// log(1 + x), for finite x.
inline float log1p(float x) {
  const float sum = 1 + x;
  const float y = log(sum) * (x / (sum - 1));  // the quotient undoes the rounding of the sum
  return sum == 1 ? x : y;
}

inline float tanh(float x) {
  const float t = expm1(2 * std::fabs(x));
  return std::copysign(t / (t + 2), x);
}

/// Taylor's series near zero; elsewhere formula 7.1.26 of Abramowitz and Stegun.
inline float erf(float x) {
  const float a = std::fabs(x), square = x * x;
  const float near = 1.12837917f * a *
                     detail::polynomial(square, 1.f, -1.f / 3, 1.f / 10, -1.f / 42, 1.f / 216,
                                        -1.f / 1320, 1.f / 9360, -1.f / 75600);
  const float t = 1 / (1 + 0.3275911f * a);
  const float far = 1 - t * exp(-square) *
                            detail::polynomial(t, 0.254829592f, -0.284496736f, 1.421413741f,
                                               -1.453152027f, 1.061405429f);
  return std::copysign(a < 0.8f ? near : far, x);
}

inline double exp(double x) { return std::exp(x); }
inline double expBelow(double x, double peak) { return std::exp(x - peak); }
inline double expm1(double x) { return std::expm1(x); }
inline double log(double x) { return std::log(x); }
inline double log1p(double x) { return std::log1p(x); }
inline double tanh(double x) { return std::tanh(x); }
inline double erf(double x) { return std::erf(x); }

template <class T>
inline T sigmoid(T x) {
  return 1 / (1 + exp(-x));
}

/// log(1 + e^x), without overflow.
template <class T>
inline T softplus(T x) {
  return max(x, T(0)) + log1p(exp(-std::fabs(x)));
}

}  // namespace smaug::math
