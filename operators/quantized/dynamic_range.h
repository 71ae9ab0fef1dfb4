#pragma once

#include "operators/quantized/fixed_point.h"

namespace smaug::quantized {

/// An int8 quantisation chosen at run time, from the range of the values. The range is widened to
/// hold zero, and one of no width gives the scale 1.
struct DynamicRange {
  float scale = 1;
  /// Kept apart from `scale`, because the symmetric form does not derive one from the other.
  float inverse = 1;
  int32_t zeroPoint = 0;

  static DynamicRange symmetric(float min, float max) {
    const float reach = std::max(std::abs(min), std::abs(max));
    return reach == 0 ? DynamicRange{} : DynamicRange{reach / 127, 127 / reach, 0};
  }

  static DynamicRange asymmetric(float min, float max) {
    const double low = std::min(min, 0.0F), high = std::max(max, 0.0F);
    if (low == high) return {};
    const double step = (high - low) / 255;
    const bool fromLow = 128 + std::abs(low / step) < 127 + std::abs(high / step);
    const auto scale = static_cast<float>(step);
    return {scale, 1 / scale,
            roundAway(fromLow ? -128 - low / step : 127 - high / step, -128, 127)};
  }
};

/// Symmetric codes stop at -127.
inline int32_t dynamicCode(float x, float inverse, int32_t zeroPoint, bool symmetric) {
  return roundAway(static_cast<float>(zeroPoint) + x * inverse, symmetric ? -127 : -128, 127);
}

/// The real value of a sum of products of codes, of which the inputs' have a zero point.
inline float hybridValue(int32_t sum, int32_t weightSum, int32_t zeroPoint, float scale) {
  return static_cast<float>(wrappingAdd(sum, wrappingProduct(-zeroPoint, weightSum))) * scale;
}

}  // namespace smaug::quantized
