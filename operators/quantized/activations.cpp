// TFLite's activations of quantised tensors. Those of 8 bits are tables of 256 codes.

#include <array>
#include <numbers>

#include "core/operator.h"
#include "operators/quantized/gate_math.h"
#include "operators/quantized/requantize.h"

namespace smaug {
namespace {

using namespace quantized;

constexpr VectorCost kLookUp{VectorOp::Special};

struct Unary {
  Lowering& lowering;
  Codes x = Codes::ofNarrow(lowering.input(0));
  Codes y = Codes::ofResult(lowering);

  /// `steps` maps a code less its zero point to the result less its own.
  template <class Steps>
  std::vector<View> compute(VectorCost cost, Steps steps) const {
    const auto each = [steps, zero = x.zeroPoint, code = y.coder()](int32_t input) {
      return code(steps(input - zero));
    };
    return {y.map(lowering, elementwise<int32_t, int32_t>(cost, each), lowering.inputs)};
  }

  std::vector<View> tabulate(const std::function<int32_t(int32_t)>& steps) const {
    require(bitsOf(x.element.dtype) <= 8, "the input is {}; expected int8 or uint8",
            nameOf(x.element.dtype));
    const auto table = std::make_shared<std::array<int32_t, 256>>();
    for (int32_t code = x.min; code <= x.max; ++code)
      (*table)[code & 255] = y.coder()(steps(code - x.zeroPoint));
    const auto each = [table, entries = table->data()](int32_t code) {
      return entries[code & 255];
    };
    return {y.map(lowering, elementwise<int32_t, int32_t>(kLookUp, each), lowering.inputs)};
  }

  int32_t nearest(float steps) const {
    return roundAway<double>(steps, y.coder().low, y.coder().high);
  }

  std::vector<View> tabulateReal(float (*function)(float)) const {
    return tabulate([&](int32_t steps) {
      return nearest(function(float(x.scale) * float(steps)) * (1 / float(y.scale)));
    });
  }
};

constexpr int kSlopeBits = 10;

/// The logistic function at 256 points, 1/24 apart, in Q0.16. Below each lies its step to the next,
/// so that one look-up gives both. All past the last point are `top`.
std::array<int32_t, 256> sigmoidSegments(int32_t top) {
  std::array<int32_t, 256> table{};
  for (int i = 0; i < 256; ++i)
    table[i] = static_cast<int32_t>(std::lround(65536 / (1 + std::exp(-i / 24.0))));
  // TFLite raises some points by one, which centres the error of interpolating between them.
  for (const int i : {4,  8,  12, 14, 15, 16, 17, 19, 20,  21,  22,  25,  27,  28, 29,
                      30, 31, 33, 34, 35, 37, 39, 40, 41,  43,  44,  45,  46,  49, 50,
                      54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255})
    ++table[i];
  for (int i = 0; i < 255; ++i) table[i] = (table[i] << kSlopeBits) + table[i + 1] - table[i];
  table[255] = top << kSlopeBits;
  return table;
}

/// The int16 logistic function, and tanh(x) as 2 logistic(2x) - 1.
std::vector<View> interpolate(const Unary& op, bool isTanh) {
  require(op.x.element.dtype == DType::Int16 && op.y.element.dtype == DType::Int16 &&
              op.x.zeroPoint == 0 && op.y.zeroPoint == 0 && powerOfTwo(op.y.scale) == -15,
          "expected int16 with zero points of 0, and a result with the scale 2^-15");
  // Positions have 512 steps between points for the logistic function, and 256 for tanh.
  double factor = 3 * 4096 * op.x.scale;
  require(factor < 32768, "the input's scale is {}; expected less than 8/3", op.x.scale);
  int shift = 0;
  for (; factor <= 32767 / 2.0 && shift < 31; factor *= 2) ++shift;
  auto multiplier = static_cast<int32_t>(factor);
  if (const std::optional<int> exponent = powerOfTwo(op.x.scale);
      exponent == -12 || (isTanh && exponent == -11))
    multiplier = 3 << (*exponent + 12), shift = 0;

  const int bits = isTanh ? 8 : 9, dropped = isTanh ? 8 : 10;
  const int32_t half = 1 << (dropped - 1);
  const int32_t rising = isTanh ? half - (1 << 23) : half;
  const int32_t falling = (isTanh ? 1 << 23 : 1 << 25) + half - 1;
  const auto bias = static_cast<int32_t>((1U << shift) >> 1);
  static const std::array kSegments{sigmoidSegments(65534), sigmoidSegments(65535)};
  return op.compute({VectorOp::Special, 2}, [=, segments = kSegments[isTanh].data()](int32_t x) {
    const int32_t position = (x * multiplier + bias) >> shift, size = std::abs(position);
    const int32_t segment = segments[std::min(size >> bits, 255)];
    const int32_t slope = segment & ((1 << kSlopeBits) - 1), rest = size & ((1 << bits) - 1);
    const int32_t value = (segment >> kSlopeBits << bits) + rest * slope;
    return (position >= 0 ? rising + value : falling - value) >> dropped;
  });
}

std::vector<View> sigmoid(Lowering& lowering) {
  const Unary op{lowering};
  if (bitsOf(op.x.element.dtype) > 8) return interpolate(op, false);
  return op.tabulateReal([](float x) { return 1 / (1 + std::exp(-x)); });
}

std::vector<View> tanh(Lowering& lowering) {
  const Unary op{lowering};
  if (bitsOf(op.x.element.dtype) > 8) return interpolate(op, true);
  return op.tabulateReal([](float x) { return std::tanh(x); });
}

std::vector<View> gelu(Lowering& lowering) {
  using std::numbers::inv_sqrtpi_v, std::numbers::sqrt2_v;
  if (lowering.attributes.choice("approximate", {"none", "tanh"}) == 0)
    return Unary{lowering}.tabulateReal(
        [](float x) { return 0.5F * x * std::erfc(x * (-sqrt2_v<float> / 2)); });
  return Unary{lowering}.tabulateReal([](float x) {
    constexpr auto kGain = static_cast<float>(sqrt2_v<double> * inv_sqrtpi_v<double>);
    return 0.5F * x * (1 + std::tanh(kGain * (x + 0.044715F * x * x * x)));
  });
}

std::vector<View> leakyRelu(Lowering& lowering) {
  const Unary op{lowering};
  const auto alpha = static_cast<float>(lowering.attributes.real("alpha", 0.01));
  const Multiplier above = Multiplier::of(float(op.x.scale) / float(op.y.scale));
  const Multiplier below = Multiplier::of(float(op.x.scale) * alpha / float(op.y.scale));
  return op.compute({VectorOp::Multiply, 2}, [=](int32_t x) {
    return x >= 0 ? scaleDouble(x, above) : scaleDouble(x, below);
  });
}

std::vector<View> abs(Lowering& lowering) {
  const Unary op{lowering};
  const Multiplier by = Multiplier::of(float(op.x.scale) / float(op.y.scale));
  return op.compute({VectorOp::Multiply}, [=](int32_t x) { return scaleDouble(std::abs(x), by); });
}

/// Inputs of zero or less give the largest code.
std::vector<View> rsqrt(Lowering& lowering) {
  const Unary op{lowering};
  constexpr int kFractionBits = 20;
  const Multiplier by = Multiplier::of(1.0 / (std::sqrt(float(op.x.scale)) * float(op.y.scale)));
  return op.tabulate([&](int32_t x) {
    if (x <= 0) return std::numeric_limits<int32_t>::max();
    const Multiplier root = inverseSqrt(x);
    return scaleDouble(scaleDouble(1, {root.mantissa, root.exponent + kFractionBits}),
                       {by.mantissa, std::max(by.exponent - kFractionBits, -31)});
  });
}

/// x * relu6(x + 3) / 6, with 16-bit multipliers.
std::vector<View> hardSwish(Lowering& lowering) {
  const Unary op{lowering};
  const float fineScale = float(op.x.scale) / 128;
  const Multiplier toResult = Multiplier::of(fineScale / float(op.y.scale));
  const Multiplier toRamp = Multiplier::of(fineScale / (3.0F / 32768));
  require(toResult.exponent <= 0, "the input's scale is {}; expected less than 128 times {}",
          op.x.scale, op.y.scale);
  const auto product = [](int64_t x, Multiplier by) {
    return static_cast<int32_t>((x * shortMantissa(by) + (1 << 14)) >> 15);
  };
  return op.tabulate([&](int32_t x) {
    const int64_t fine = x * 128;
    const int32_t ramp =
        toRamp.exponent > 0
            ? saturate<int16_t>(2 *
                                product(saturate<int16_t>(fine << (toRamp.exponent - 1)), toRamp))
            : roundingShift(product(fine, toRamp), -toRamp.exponent);
    const int32_t gate = (ramp + 32768) >> 1;
    return roundingShift(gate * product(fine, toResult) / 32768, -toResult.exponent);
  });
}

/// The fp32 rule by which TFLite concatenates uint8 tensors of different scales.
std::vector<View> rescale(Lowering& lowering) {
  const Unary op{lowering};
  const float factor = float(op.x.scale) * (1 / float(op.y.scale));
  const float offset = float(-op.x.zeroPoint) * factor;
  return op.tabulate(
      [&](int32_t x) { return op.nearest(float(x + op.x.zeroPoint) * factor + offset); });
}

Operator unary(std::string name, std::string_view what, std::vector<View> (*lower)(Lowering&),
               std::vector<std::string> attributes = {}) {
  return {std::move(name),
          fmt::format("x: {}, in the result's codes", what),
          std::move(attributes),
          1,
          1,
          lower};
}

const RegisterOperators kActivations{{
    unary("QuantizedSigmoid", "the logistic function", sigmoid),
    unary("QuantizedTanh", "tanh", tanh),
    unary("QuantizedLeakyRelu", "x, or x * alpha where negative", leakyRelu, {"alpha"}),
    unary("QuantizedAbs", "its magnitude", abs),
    unary("QuantizedHardSwish", "hard swish of 8 bits", hardSwish),
    unary("QuantizedGelu", "GELU of 8 bits", gelu, {"approximate"}),
    unary("QuantizedElu", "ELU of 8 bits",
          [](Lowering& lowering) {
            return Unary{lowering}.tabulateReal([](float x) { return x < 0 ? std::expm1(x) : x; });
          }),
    unary("QuantizedExp", "the exponential of 8 bits",
          [](Lowering& lowering) {
            return Unary{lowering}.tabulateReal([](float x) { return std::exp(x); });
          }),
    unary("QuantizedRsqrt", "1 / sqrt(x) of 8 bits", rsqrt),
    unary("QuantizedRescale", "the same values of 8 bits, rounded in fp32", rescale),
}};

}  // namespace
}  // namespace smaug
