#pragma once

#include "operators/quantized/fixed_point.h"

/// The scalar arithmetic of TFLite's recurrent cells. Codes of 16 bits travel as int32.
namespace smaug::quantized {

/// A function of int16, tabulated on first use.
class Int16Function {
 public:
  /// gemmlowp's logistic function, from Q3.12 to Q0.15.
  static Int16Function sigmoid();
  /// gemmlowp's tanh, from 0 to 6 integer bits to Q0.15.
  static Int16Function tanh(int integerBits);

  int32_t operator()(int32_t x) const { return table_[static_cast<uint16_t>(x)]; }

 private:
  explicit Int16Function(const int16_t* table) : table_(table) {}
  const int16_t* table_;
};

constexpr int kMaxTanhIntegerBits = 6;

/// The logistic function from Q3.12 to Q0.15, computed in fp32 and truncated.
int32_t sigmoidInFloat(int32_t x);
/// tanh(x * 2^exponent) as Q0.15, computed in fp32 and truncated.
int32_t tanhInFloat(int32_t x, int exponent);

/// 1 - x, in floats or in Q0.15.
constexpr float oneMinus(float x) { return 1 - x; }
constexpr int32_t oneMinus(int32_t x) { return static_cast<int16_t>(32767 - x); }

template <class T>
constexpr T clipTo(T x, T bound) {
  return std::max(std::min(x, bound), static_cast<T>(-bound));
}

/// a * b / 2^bits, which keeps its low 16 bits.
constexpr int32_t shiftedProduct(int32_t a, int32_t b, int32_t bits) {
  return static_cast<int16_t>(roundingShift(a * b, bits));
}

/// base + x * by, saturated.
template <class Narrow>
constexpr int32_t addScaled(int32_t base, int32_t x, Multiplier by) {
  return saturate<Narrow>(wrappingAdd(base, scaleDouble(x, by)));
}

/// The sum of two int8 gate terms on a common int16 scale.
struct TwoGateSum {
  int32_t firstZeroPoint = 0;
  Multiplier firstFactor;
  int32_t secondZeroPoint = 0;
  Multiplier secondFactor;

  constexpr int32_t operator()(int32_t first, int32_t second) const {
    return addScaled<int16_t>(scaleDouble(first - firstZeroPoint, firstFactor),
                              second - secondZeroPoint, secondFactor);
  }
};

/// 1 / sqrt(x) by five Newton steps; just under 1 for x of 1 or less.
Multiplier inverseSqrt(int32_t x);

/// Layer normalisation of int16 rows in integers alone.
struct IntegerLayerNorm {
  int64_t length = 1;
  /// The scale of the weights. Its exponent is at most kMaxExponent.
  Multiplier scale;
  /// Stands in for a variance below 1.
  int32_t varianceLimit = 1;

  static constexpr int kMaxExponent = 18;
  /// With 10 fraction bits.
  int32_t mean(int64_t sum) const { return static_cast<int32_t>(1024 * sum / length); }
  Multiplier inverseDeviation(int32_t mean, int64_t sumOfSquares) const;
  int32_t operator()(int32_t x, int32_t mean, Multiplier inverse, int32_t weight,
                     int32_t bias) const {
    const int32_t weighted = wrappingProduct(scaleDouble(1024 * x - mean, inverse), weight);
    const int32_t shifted = roundingShift(wrappingAdd(weighted, bias), 10);
    return saturate<int16_t>(scaleDouble(shifted, {scale.mantissa, scale.exponent + 12}));
  }
};

/// The same in fp32, from sums taken in the order of the row.
struct FloatLayerNorm {
  float length, gain;

  FloatLayerNorm(int64_t count, Multiplier scale)
      : length(static_cast<float>(count)),
        gain(static_cast<float>(std::ldexp(scale.mantissa, scale.exponent - 31))) {}
  float mean(float sum) const { return sum / length; }
  float inverseDeviation(float mean, float sumOfSquares) const {
    const float variance = sumOfSquares / length - mean * mean;
    return 1 / std::sqrt(variance == 0 ? 1e-8F : variance);
  }
  int32_t operator()(int32_t x, float mean, float inverse, int32_t weight, int32_t bias) const {
    const float normal = (float(x) - mean) * inverse;
    return roundAway(4096 * (normal * float(weight) * gain + float(bias) * (gain / 1024)), -32768,
                     32767);
  }
};

/// What the layer normalisation of floats adds to the variance.
constexpr float kVarianceEpsilon = 1e-8F;

}  // namespace smaug::quantized
