#include "operators/quantized/gate_math.h"

#include <array>
#include <vector>

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "core/error.h"

namespace smaug::quantized {
namespace {

std::vector<int16_t> tabulate(int16_t (*function)(int16_t)) {
  std::vector<int16_t> table(1 << 16);
  for (size_t i = 0; i < table.size(); ++i) table[i] = function(static_cast<int16_t>(i));
  return table;
}

template <int IntegerBits>
const int16_t* tanhTable() {
  static const std::vector<int16_t> table = tabulate([](int16_t x) {
    return gemmlowp::tanh(gemmlowp::FixedPoint<int16_t, IntegerBits>::FromRaw(x)).raw();
  });
  return table.data();
}

int32_t truncatedQ15(float x) { return saturate<int16_t>(static_cast<int32_t>(32768 * x)); }

}  // namespace

Int16Function Int16Function::sigmoid() {
  static const std::vector<int16_t> table = tabulate([](int16_t x) {
    return gemmlowp::logistic(gemmlowp::FixedPoint<int16_t, 3>::FromRaw(x)).raw();
  });
  return Int16Function(table.data());
}

Int16Function Int16Function::tanh(int integerBits) {
  constexpr std::array kTables{tanhTable<0>, tanhTable<1>, tanhTable<2>, tanhTable<3>,
                               tanhTable<4>, tanhTable<5>, tanhTable<6>};
  require(integerBits >= 0 && integerBits <= kMaxTanhIntegerBits,
          "tanh is given {} integer bits; expected 0 to {}", integerBits, kMaxTanhIntegerBits);
  return Int16Function(kTables[integerBits]());
}

int32_t sigmoidInFloat(int32_t x) { return truncatedQ15(1 / (1 + std::exp(float(x) * -0x1p-12F))); }

int32_t tanhInFloat(int32_t x, int exponent) {
  return truncatedQ15(std::tanh(std::ldexp(float(x), exponent)));
}

Multiplier inverseSqrt(int32_t x) {
  using gemmlowp::SaturatingRoundingMultiplyByPOT;
  if (x <= 1) return {std::numeric_limits<int32_t>::max(), 0};
  int shift = 11;
  for (; x >= 1 << 29; x /= 4) ++shift;
  for (; x < 1 << 27; x *= 4) --shift;
  // Newton's method for 1 / sqrt(x), in Q3.28.
  const int32_t half = roundingShift(x >> 1, 1);
  int32_t root = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int32_t cube =
        SaturatingRoundingMultiplyByPOT<6>(highProduct(highProduct(root, root), root));
    root = SaturatingRoundingMultiplyByPOT<3>(highProduct(3 << 27, root) - highProduct(half, cube));
  }
  constexpr int32_t kHalfSqrt2 = 1518500250;
  root = highProduct(root, kHalfSqrt2);
  return shift < 0 ? Multiplier{root << -shift, 0} : Multiplier{root, -shift};
}

Multiplier IntegerLayerNorm::inverseDeviation(int32_t mean, int64_t sumOfSquares) const {
  constexpr int64_t kOne = 1 << 20;
  const auto variance =
      static_cast<int32_t>((sumOfSquares * (kOne / length) - int64_t{mean} * mean) / kOne);
  return inverseSqrt(variance < 1 ? varianceLimit : variance);
}

}  // namespace smaug::quantized
