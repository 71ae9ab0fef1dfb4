// ONNX's quantisation operators, whose scales and zero points are tensors.

#include "operators/operands.h"
#include "operators/quantized/fixed_point.h"

namespace smaug {
namespace {

using quantized::roundEven;

constexpr VectorCost kDivide{VectorOp::Divide, 1};

/// Makes the scale and the zero point broadcast against the data.
class Granularity {
 public:
  explicit Granularity(Lowering& lowering)
      : lowering_(lowering),
        x_(lowering.input(0)),
        block_(lowering.attributes.integer("block_size", 0)) {
    require(block_ >= 0, "block_size is {}; expected 0 or more", block_);
    if (lowering.input(1).size() == 1) {
      block_ = 0;
      return;
    }
    axis_ = normalizeAxis(lowering.attributes.integer("axis", 1), x_.rank());
    const int64_t extent = x_.dims[axis_];
    block_ = std::min(block_, extent);
    expected_ = block_ > 0 ? x_.dims : Dims{extent};
    if (block_ > 0) expected_[axis_] = ceilDiv(extent, block_);
  }

  /// With whole blocks, the axis is split in two, so that no parameter is stored twice.
  View data() const {
    if (!hasWholeBlocks()) return x_;
    Dims dims = expected_;
    dims.insert(dims.begin() + axis_ + 1, block_);
    return lowering_.reshape(x_, dims);
  }

  View parameter(int position) const {
    const View& view = lowering_.input(position);
    if (view.size() == 1) return lowering_.reshape(view, {});
    require(axis_ >= 0 && view.dims == expected_, "input {} is {}; expected {}", position,
            toString(view.dims), toString(expected_));
    if (block_ == 0) return alongDim(view, axis_, x_.rank());
    const View blocks = view.unsqueeze(axis_ + 1);
    if (hasWholeBlocks()) return blocks;
    Dims repeated = blocks.dims, merged = view.dims;
    repeated[axis_ + 1] = block_;
    merged[axis_] *= block_;
    return lowering_.reshape(blocks.broadcast(repeated), merged).slice(axis_, 0, x_.dims[axis_]);
  }

  View zeroPoint(DType dtype) const {
    return lowering_.has(2) ? parameter(2) : lowering_.constant(Tensor({Shape(), dtype}));
  }

 private:
  bool hasWholeBlocks() const { return block_ > 0 && x_.dims[axis_] % block_ == 0; }

  Lowering& lowering_;
  const View& x_;
  int64_t block_;
  int axis_ = -1;
  Dims expected_;
};

DType outputType(const Lowering& lowering, DType fallback) {
  return parseDType(lowering.attributes.text("output_dtype", std::string(nameOf(fallback))));
}

View quantize(Lowering& lowering, const View& x, const View& scale, const View& zeroPoint) {
  const DType dtype = zeroPoint.dtype;
  require(dtype >= DType::Int4 && dtype <= DType::UInt16,
          "the result is {}; expected an integer of 4 to 16 bits", nameOf(dtype));
  const auto low = static_cast<int32_t>(rangeOf(dtype).min);
  const auto high = static_cast<int32_t>(rangeOf(dtype).max);
  const auto code = [=](float real, float step, int32_t zero) {
    return roundEven(real / step, low - zero, high - zero) + zero;
  };
  return lowering.map(elementwise<int32_t, float, float, int32_t>(kDivide, code),
                      {x, scale, zeroPoint}, dtype);
}

std::vector<View> quantizeLinear(Lowering& lowering) {
  const Granularity granularity(lowering);
  View x = granularity.data();
  if (x.dtype == DType::Int32) x = castTo(lowering, x, DType::Float32);
  requireFloatLanes(x.dtype);
  requireFloatLanes(lowering.input(1).dtype, "the scale");
  const View y = quantize(lowering, x, granularity.parameter(1),
                          granularity.zeroPoint(outputType(lowering, DType::UInt8)));
  return {lowering.reshape(y, lowering.input(0).dims)};
}

std::vector<View> dequantizeLinear(Lowering& lowering) {
  const Granularity granularity(lowering);
  const View x = granularity.data(), scale = granularity.parameter(1);
  const View zeroPoint = granularity.zeroPoint(x.dtype);
  require(laneOf(x.dtype) == DType::Int32 && zeroPoint.dtype == x.dtype,
          "the input is {} and its zero point {}; expected one integer type of up to 32 bits",
          nameOf(x.dtype), nameOf(zeroPoint.dtype));
  requireFloatLanes(scale.dtype, "the scale");
  const DType dtype = outputType(lowering, scale.dtype);
  requireFloatLanes(dtype, "output_dtype");
  const auto real = [](int32_t code, float step, int32_t zero) {
    return static_cast<float>(static_cast<int32_t>(uint32_t(code) - uint32_t(zero))) * step;
  };
  const View y =
      lowering.map(elementwise<float, int32_t, float, int32_t>({VectorOp::Multiply}, real),
                   {x, scale, zeroPoint}, dtype);
  return {lowering.reshape(y, lowering.input(0).dims)};
}

std::vector<View> dynamicQuantizeLinear(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireFloatLanes(x.dtype);
  const View min = lowering.call("ReduceMin", {x}, {{"keepdims", 0}});
  const View max = lowering.call("ReduceMax", {x}, {{"keepdims", 0}});
  const auto stepOf = [](float low, float high) {
    const float width = std::max(high, 0.0F) - std::min(low, 0.0F);
    return width == 0 ? 1.0F : width / 255;
  };
  const auto zeroOf = [](float low, float step) { return roundEven(-low / step, 0, 255); };
  const View scale =
      lowering.map(elementwise<float, float, float>(kDivide, stepOf), {min, max}, DType::Float32);
  const View zeroPoint =
      lowering.map(elementwise<int32_t, float, float>(kDivide, zeroOf), {min, scale}, DType::UInt8);
  return {quantize(lowering, x, scale, zeroPoint), scale, zeroPoint};
}

const RegisterOperators kLinear{{
    {"QuantizeLinear",
     "x, scale, [zero_point]: x / scale rounded to even, plus the zero point, saturated",
     {"axis", "block_size", "output_dtype"},
     2,
     3,
     quantizeLinear},
    {"DequantizeLinear",
     "x, scale, [zero_point]: (x - zero point) * scale",
     {"axis", "block_size", "output_dtype"},
     2,
     3,
     dequantizeLinear},
    {"DynamicQuantizeLinear",
     "x: its uint8 codes, and the scale and zero point that span its range",
     {},
     1,
     1,
     dynamicQuantizeLinear},
}};

}  // namespace
}  // namespace smaug
