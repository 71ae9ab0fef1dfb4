#pragma once

#include "core/lowering.h"
#include "operators/operands.h"

namespace smaug {

/// How a sum is multiplied by a real factor. The attribute `rounding` has these names in lower
/// case.
enum class Rounding : uint8_t {
  Double,   ///< fixed point, rounded twice: TFLite's reference kernels and tflite-micro
  Single,   ///< fixed point, rounded once: TFLite built with TFLITE_SINGLE_ROUNDING
  Wide,     ///< fixed point with a 15-bit mantissa: TFLite's 64-bit sums
  Float64,  ///< in fp64, ties away from zero: LiteRT's fully connected layers
  Float32,  ///< in fp32, ties to even: ONNX's QLinear operators
};

/// Turns a number of steps from zero into a code.
struct Coder {
  int32_t zeroPoint, low, high;

  int32_t operator()(int32_t steps) const {
    return std::min(std::max(steps, low), high) + zeroPoint;
  }
};

/// The codes that a quantised result may take.
struct Codes {
  Element element;
  double scale = 1;
  int32_t zeroPoint = 0, min = 0, max = 0;

  /// All those of `element`, an integer of up to 16 bits (or int32) that is quantised per tensor.
  static Codes of(const Element& element);
  static Codes of(const View& view) { return of(Element{view.dtype, view.quantization}); }
  /// The same, but int32 is refused.
  static Codes ofNarrow(const View& view);
  /// Those of the node's `result`, between the real bounds in the attributes `min` and `max`.
  static Codes ofResult(const Lowering& lowering);

  Coder coder() const { return {zeroPoint, min - zeroPoint, max - zeroPoint}; }
  /// Lowering::map for a `function` that gives these codes.
  View map(Lowering& lowering, Function function, const std::vector<View>& operands) const;
};

/// clamp(zero point + sums x factor), in one element-wise step. `sums` has integer lanes.
/// `factors` has one entry, or one for each position along `channelDim`.
View requantize(Lowering& lowering, const View& sums, const std::vector<double>& factors,
                int channelDim, Rounding rounding, const Codes& codes);

/// Turns the accumulator of a product of `x` and `w`, bias included, into the node's `result`.
/// Only the quantisations of `x` (per tensor) and `w` (per tensor, or per position along
/// `channelDim` of `sums`) are used. It reads the attributes below.
View requantize(Lowering& lowering, const View& sums, const View& x, const View& w, int channelDim);

/// `names` and the attributes of a requantised product:
/// - `rounding`: see Rounding. The default is `double`, or `wide` for 64-bit sums.
/// - `fp32_scale_product`: the two input scales are multiplied in fp32 rather than fp64.
/// - `min`, `max`: real bounds of a fused activation.
std::vector<std::string> withRequantizeAttributes(std::vector<std::string> names);

/// The attribute `rounding`.
Rounding roundingOf(const Attributes& attributes, Rounding fallback = Rounding::Double);

/// The codes of `x` less their zero point, as int32.
View centred(Lowering& lowering, const View& x);

}  // namespace smaug
