#include "operators/quantized/fixed_point.h"

#include "core/error.h"

namespace smaug::quantized {

Multiplier Multiplier::of(double factor) {
  require(std::abs(factor) <= 0x1p30 - 1, "the scales give a factor of {}; expected less than 2^30",
          factor);
  int exponent = 0;
  int64_t mantissa = std::llround(std::frexp(factor, &exponent) * 0x1p31);
  if (std::abs(mantissa) == int64_t{1} << 31) {
    mantissa /= 2;
    ++exponent;
  }
  return exponent < -31 ? Multiplier{} : Multiplier{static_cast<int32_t>(mantissa), exponent};
}

std::optional<int> powerOfTwo(double scale) {
  const double exponent = std::log2(scale), nearest = std::round(exponent);
  return std::abs(exponent - nearest) < 1e-3 ? std::optional(static_cast<int>(nearest))
                                             : std::nullopt;
}

}  // namespace smaug::quantized
