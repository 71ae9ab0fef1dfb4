// Conversions that follow the quantisation which a value carries.

#include "operators/operands.h"
#include "operators/quantized/fixed_point.h"
#include "operators/quantized/requantize.h"

namespace smaug {
namespace {

using quantized::roundAway;

std::vector<View> quantize(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireFloatLanes(x.dtype);
  const Codes y = Codes::ofResult(lowering);
  require(y.element.dtype != DType::Int32, "the result is int32; expected at most 16 bits");
  const auto code = [step = float(y.scale), zero = y.zeroPoint, low = y.min,
                     high = y.max](float real) {
    return roundAway(real / step, low - zero, high - zero) + zero;
  };
  return {y.map(lowering, elementwise<int32_t, float>({VectorOp::Divide}, code), {x})};
}

std::vector<View> dequantize(Lowering& lowering) {
  const View& x = lowering.input(0);
  constexpr VectorCost kCost{VectorOp::Multiply};
  // The product is exact in fp64, so rounding it to fp32 there or here gives the same bits.
  const auto real = [](int32_t code, float step, int32_t zero) {
    return float(code - zero) * step;
  };
  if (!x.quantization || !x.quantization->perChannel()) {
    const Codes codes = Codes::of(x);
    const auto each = [real, step = float(codes.scale), zero = codes.zeroPoint](int32_t code) {
      return real(code, step, zero);
    };
    return {lowering.map(elementwise<float, int32_t>(kCost, each), {x}, DType::Float32)};
  }
  const auto& [scales, zeroPoints, dim] = *x.quantization;
  const int axis = normalizeAxis(dim, x.rank());
  const Shape channels{std::ssize(scales)};
  const std::vector<int16_t> zeros(zeroPoints.begin(), zeroPoints.end());
  require(x.dtype >= DType::Int4 && x.dtype <= DType::Int16,
          "the input is {}; expected an integer of 4 to 16 bits", nameOf(x.dtype));
  return {
      lowering.map(elementwise<float, int32_t, float, int32_t>(kCost, real),
                   {x, alongDim(lowering.constant(Tensor::of(channels, scales)), axis, x.rank()),
                    alongDim(lowering.constant(Tensor::of(channels, zeros)), axis, x.rank())},
                   DType::Float32)};
}

std::vector<View> requantizeCodes(Lowering& lowering) {
  const Codes x = Codes::of(lowering.input(0)), y = Codes::ofResult(lowering);
  const double factor =
      lowering.attributes.flag("fp32_factor") ? float(x.scale) / float(y.scale) : x.scale / y.scale;
  return {requantize(lowering, centred(lowering, lowering.input(0)), {factor}, 0,
                     roundingOf(lowering.attributes), y)};
}

std::vector<View> assumeQuantization(Lowering& lowering) {
  const View& x = lowering.input(0);
  require(lowering.result && lowering.result->dtype == x.dtype,
          "the input is {}; expected the result's type", nameOf(x.dtype));
  return {x.withQuantization(lowering.result->quantization)};
}

const RegisterOperators kConversions{{
    {"Quantize", "x: the nearest codes of the result, ties away from zero", {}, 1, 1, quantize},
    {"Dequantize", "x: the fp32 values of its codes", {}, 1, 1, dequantize},
    {"Requantize",
     "x: the same values in the result's codes, between min and max",
     {"rounding", "fp32_factor", "min", "max"},
     1,
     1,
     requantizeCodes},
    {"AssumeQuantization",
     "x: the same codes, read with the result's scale and zero point",
     {},
     1,
     1,
     assumeQuantization},
}};

}  // namespace
}  // namespace smaug
