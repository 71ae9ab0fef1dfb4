// Products of float activations and integer weights. The activations are quantised at run time,
// so their range is found by nests of its own, before any tile is multiplied.

#include "operators/quantized/hybrid.h"

#include "operators/operands.h"
#include "operators/quantized/dynamic_range.h"
#include "operators/quantized/requantize.h"
#include "operators/quantized/row_sums.h"

namespace smaug {
namespace {

using namespace quantized;

/// The quantisation of each part of a tensor that shares one.
struct Ranges {
  View scales, inverses, zeroPoints;

  Ranges(Lowering& lowering, const View& x, const Dims& axes, bool asymmetric) {
    require(x.dtype == DType::Float32, "the input is {}; expected fp32", nameOf(x.dtype));
    const Attributes over{{"axes", axes}, {"keepdims", 1}};
    const std::vector<View> extremes{lowering.call("ReduceMin", {x}, over),
                                     lowering.call("ReduceMax", {x}, over)};
    const auto choose = asymmetric ? DynamicRange::asymmetric : DynamicRange::symmetric;
    const auto field = [&]<class T>(T DynamicRange::*member, DType dtype) {
      const auto each = [=](float min, float max) { return choose(min, max).*member; };
      return lowering.map(elementwise<T, float, float>({VectorOp::Divide}, each), extremes, dtype);
    };
    scales = field(&DynamicRange::scale, DType::Float32);
    inverses = field(&DynamicRange::inverse, DType::Float32);
    if (asymmetric) zeroPoints = field(&DynamicRange::zeroPoint, DType::Int8);
  }

  void quantizeInto(Lowering& lowering, const View& codes, const View& x) const {
    constexpr VectorCost kCost{VectorOp::Multiply};
    const auto symmetric = [](float real, float by) { return dynamicCode(real, by, 0, true); };
    const auto shifted = [](float real, float by, int32_t zero) {
      return dynamicCode(real, by, zero, false);
    };
    if (zeroPoints)
      lowering.mapInto(codes, elementwise<int32_t, float, float, int32_t>(kCost, shifted),
                       {x, inverses, zeroPoints});
    else
      lowering.mapInto(codes, elementwise<int32_t, float, float>(kCost, symmetric), {x, inverses});
  }
};

/// The scales of `weights`, which may differ along `channelDim`, as a list.
View weightScales(Lowering& lowering, const View& weights, int channelDim) {
  require(weights.dtype == DType::Int8 || weights.dtype == DType::Int4,
          "the weights are {}; expected int8 or int4", nameOf(weights.dtype));
  require(weights.quantization != nullptr, "the weights have no scale");
  const auto& [scales, zeroPoints, axis] = *weights.quantization;
  require(scales.size() == 1 || axis == channelDim,
          "the weights' scales follow dimension {}; expected the outputs, {}", axis, channelDim);
  require(std::ranges::count(zeroPoints, 0) == std::ssize(zeroPoints),
          "the weights have a zero point; expected 0");
  return lowering.constant(Tensor::of({std::ssize(scales)}, scales));
}

View rowSums(Lowering& lowering, const View& weights) {
  return sumRows<int32_t, int32_t>(lowering, {weights}, {VectorOp::Add}, std::identity{});
}

/// `weightSums` are used only with zero points. All broadcast against `sums`.
View realValues(Lowering& lowering, const View& sums, const DynamicCodes& x, const View& scales,
                const View& weightSums) {
  if (!x.zeroPoints) {
    const auto each = [](int32_t sum, float a, float b) { return hybridValue(sum, 0, 0, a * b); };
    return lowering.map(elementwise<float, int32_t, float, float>({VectorOp::Multiply, 2}, each),
                        {sums, x.scales, scales}, DType::Float32);
  }
  const auto each = [](int32_t sum, int32_t weightSum, int32_t zero, float a, float b) {
    return hybridValue(sum, weightSum, zero, a * b);
  };
  return lowering.map(
      elementwise<float, int32_t, int32_t, int32_t, float, float>({VectorOp::Multiply, 3}, each),
      {sums, weightSums, x.zeroPoints, x.scales, scales}, DType::Float32);
}

View plusBias(Lowering& lowering, const View& y, const View& bias) {
  if (!bias) return y;
  require(bias.dims == Dims{y.dims.back()}, "the bias is {}; expected {}", toString(bias.dims),
          y.dims.back());
  return lowering.call("Add", {y, bias});
}

std::vector<View> hybridMatMul(Lowering& lowering) {
  View x = lowering.input(0), weights = lowering.input(1);
  require(x.rank() >= 2 && weights.rank() >= 2, "the inputs are {} and {}; expected matrices",
          toString(x.dims), toString(weights.dims));
  if (lowering.attributes.flag("trans_a")) x = x.moveDim(-1, -2);
  if (!lowering.attributes.flag("trans_b")) weights = weights.moveDim(-1, -2);
  const DynamicCodes codes = quantizeRows(lowering, x, lowering.attributes.flag("asymmetric"));
  return {plusBias(lowering, hybridProduct(lowering, codes, weights), lowering.optionalInput(2))};
}

/// Writes the codes of `x` inside a border of its zero points, which differ from image to image.
View paddedCodes(Lowering& lowering, const View& x, const Ranges& ranges, const Dims& pads) {
  require(pads.size() == 4 && std::ranges::min(pads) >= 0 && std::ranges::max(pads) <= kMaxElements,
          "pads are {}; expected four counts", toString(pads));
  const View padded = lowering.allocate(
      {x.dims[0], pads[0] + x.dims[1] + pads[2], pads[1] + x.dims[2] + pads[3], x.dims[3]},
      DType::Int8);
  View inside = padded;
  for (const int dim : {1, 2}) {
    const int64_t before = pads[dim - 1], after = pads[dim + 1];
    lowering.copy(inside.slice(dim, 0, before), ranges.zeroPoints);
    lowering.copy(inside.slice(dim, before + x.dims[dim], after), ranges.zeroPoints);
    inside = inside.slice(dim, before, x.dims[dim]);
  }
  ranges.quantizeInto(lowering, inside, x);
  return padded;
}

std::vector<View> hybridConv(Lowering& lowering) {
  const View &x = lowering.input(0), &weights = lowering.input(1);
  require(x.rank() == 4 && weights.rank() == 4, "the inputs are {} and {}; expected NHWC and MHWC",
          toString(x.dims), toString(weights.dims));
  const View scales = weightScales(lowering, weights, 0);
  const Ranges ranges(lowering, x, {1, 2, 3}, lowering.attributes.flag("asymmetric"));
  Attributes geometry = lowering.attributes;
  geometry.erase("asymmetric");
  geometry["channels_last"] = 1;

  DynamicCodes codes{{}, ranges.scales, ranges.zeroPoints};
  View weightSums;
  if (ranges.zeroPoints) {
    codes.codes = paddedCodes(lowering, x, ranges, geometry.integers("pads", Dims(4)));
    geometry.erase("pads");
    const int64_t taps = product({weights.dims[1], weights.dims[2], weights.dims[3]});
    weightSums = rowSums(lowering, lowering.reshape(weights, {weights.dims[0], taps})).select(1, 0);
  } else {
    codes.codes = lowering.allocate(x.dims, DType::Int8);
    ranges.quantizeInto(lowering, codes.codes, x);
  }
  const View sums = lowering.call("Conv", {codes.codes, weights.withQuantization({})}, geometry);
  return {plusBias(lowering, realValues(lowering, sums, codes, scales, weightSums),
                   lowering.optionalInput(2))};
}

const RegisterOperators kHybrid{{
    {"HybridMatMul",
     "a, b, [bias]: MatMul of floats, quantised row by row, and quantised weights",
     {"trans_a", "trans_b", "asymmetric"},
     2,
     3,
     hybridMatMul},
    {"HybridConv",
     "x, w, [bias]: channels-last 2-D Conv of floats, quantised image by image, and quantised "
     "weights",
     {"strides", "pads", "dilations", "group", "asymmetric"},
     2,
     3,
     hybridConv},
}};

}  // namespace

DynamicCodes quantizeRows(Lowering& lowering, const View& x, bool asymmetric) {
  const Ranges ranges(lowering, x, {x.rank() - 1}, asymmetric);
  const View codes = lowering.allocate(x.dims, DType::Int8);
  ranges.quantizeInto(lowering, codes, x);
  return {codes, ranges.scales, ranges.zeroPoints};
}

View hybridProduct(Lowering& lowering, const DynamicCodes& x, const View& weights) {
  const View scales = weightScales(lowering, weights, weights.rank() - 2);
  const View sums =
      lowering.call("MatMul", {x.codes, weights.withQuantization({})}, {{"trans_b", 1}});
  const View weightSums = x.zeroPoints ? rowSums(lowering, weights).moveDim(-1, -2) : View{};
  return realValues(lowering, sums, x, scales, weightSums);
}

View floatOrHybridProduct(Lowering& lowering, const View& x, const View& weights, const View& bias,
                          bool asymmetric) {
  if (isFloat(weights.dtype)) return lowering.call("MatMul", {x, weights, bias}, {{"trans_b", 1}});
  return plusBias(lowering, hybridProduct(lowering, quantizeRows(lowering, x, asymmetric), weights),
                  bias);
}

}  // namespace smaug
