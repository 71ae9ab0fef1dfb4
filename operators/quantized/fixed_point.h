#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

/// The scalar arithmetic of quantised operators. It is free of branches, so that loops over it
/// become vector code, and it wraps where 32 bits overflow.
namespace smaug::quantized {

/// A real factor, as mantissa x 2^(exponent - 31).
struct Multiplier {
  int32_t mantissa = 0;
  int32_t exponent = 0;

  /// The nearest with a mantissa of 31 bits, or zero below 2^-32. Refuses 2^30 and more.
  static Multiplier of(double factor);
  bool operator==(const Multiplier&) const = default;
};

/// A multiplier as one element of a tensor.
constexpr int64_t pack(Multiplier by) {
  return int64_t{by.exponent} << 32 | static_cast<uint32_t>(by.mantissa);
}
constexpr Multiplier unpack(int64_t element) {
  return {static_cast<int32_t>(element), static_cast<int32_t>(element >> 32)};
}

/// The exponent of a scale that is a power of two, to within a thousandth of it.
std::optional<int> powerOfTwo(double scale);

template <class Narrow, class Wide>
constexpr Wide saturate(Wide x) {
  return std::clamp<Wide>(x, std::numeric_limits<Narrow>::min(),
                          std::numeric_limits<Narrow>::max());
}

constexpr int32_t wrappingAdd(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

constexpr int32_t wrappingProduct(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) * static_cast<uint32_t>(b));
}

/// a x b / 2^31, with ties rounded up. At most one of them may be -2^31.
constexpr int32_t highProduct(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint64_t>(int64_t{a} * b + (1 << 30)) >> 31);
}

/// x / 2^bits, with ties rounded away from zero, for 0 to 31 bits.
constexpr int32_t roundingShift(int32_t x, int32_t bits) {
  const auto mask = static_cast<int32_t>((1U << bits) - 1);
  return (x >> bits) + ((x & mask) > (mask >> 1) - (x >> 31) ? 1 : 0);
}

/// Rounds the high product, then the shift: TFLite's rule for 32-bit sums.
constexpr int32_t scaleDouble(int32_t x, Multiplier by) {
  const int32_t left = std::max(by.exponent, 0);
  return roundingShift(highProduct(x << left, by.mantissa), left - by.exponent);
}

/// Rounds once, with ties up.
constexpr int32_t scaleSingle(int32_t x, Multiplier by) {
  const int64_t doubled = int64_t{x} * by.mantissa >> (30 - by.exponent);
  return static_cast<int32_t>((doubled + 1) >> 1);
}

/// The mantissa, rounded to 15 bits.
constexpr int32_t shortMantissa(Multiplier by) {
  return std::min(((by.mantissa >> 15) + 1) >> 1, 32767);
}

/// Rounds once, with the short mantissa: TFLite's rule for sums of up to 48 bits.
/// The exponent is at most 14.
constexpr int32_t scaleWide(int64_t x, Multiplier by) {
  const auto product = static_cast<int64_t>(static_cast<uint64_t>(x) * shortMantissa(by));
  return static_cast<int32_t>(((product >> (14 - by.exponent)) + 1) >> 1);
}

/// The nearest integer in [low, high]; ties go away from zero, and NaN gives `low`.
template <class Real>
constexpr int32_t roundAway(Real x, int32_t low, int32_t high) {
  x = x > Real(low) ? x : Real(low);
  x = x < Real(high) ? x : Real(high);
  const auto whole = static_cast<int32_t>(x);
  return whole + static_cast<int32_t>((x - Real(whole)) * 2);
}

/// The same with ties to even, for bounds within 2^22.
constexpr int32_t roundEven(float x, int32_t low, int32_t high) {
  constexpr float kDropsFraction = 0x1.8p23F;
  x = x > float(low) ? x : float(low);
  x = x < float(high) ? x : float(high);
  return static_cast<int32_t>((x + kDropsFraction) - kDropsFraction);
}

}  // namespace smaug::quantized
