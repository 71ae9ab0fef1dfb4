// TFLite's bilinear resize of quantised NHWC images.

#include <cmath>

#include "core/operator.h"
#include "operators/quantized/requantize.h"

namespace smaug {
namespace {

constexpr int kFractionBits = 10, kOne = 1 << kFractionBits;

/// Where one output position samples its dimension: `weight` of the way from `low` to `high`.
struct Sample {
  double low, high, weight;
};

struct Sampling {
  int64_t from, to;
  bool alignCorners, halfPixel;

  std::pair<int64_t, int64_t> ratio() const {
    return alignCorners && to > 1 ? std::pair(from - 1, to - 1) : std::pair(from, to);
  }

  Sample inFixedPoint(int64_t output) const {
    const auto [above, below] = ratio();
    const int64_t step = (kOne * above + below / 2) / below;
    const int64_t position = output * step + (halfPixel ? step / 2 - kOne / 2 : 0);
    // A step that was rounded up can pass the edge, where both samples are the last.
    const int64_t low = std::clamp<int64_t>(position / kOne, 0, from - 1);
    const int64_t high = std::min((position + kOne - 1) / kOne, from - 1);
    return {double(low), double(high), double(low == high ? 0 : position - kOne * low)};
  }

  Sample inFloats(int64_t output) const {
    const float step = float(ratio().first) / float(ratio().second);
    const float position = halfPixel ? (float(output) + 0.5F) * step - 0.5F : float(output) * step;
    const auto last = static_cast<float>(from - 1);
    const float low = std::clamp(std::floor(position), 0.0F, last);
    return {low, std::clamp(std::ceil(position), 0.0F, last), position - low};
  }
};

struct SampleLists {
  View low, high, weight;
};

SampleLists listSamples(Lowering& lowering, Sampling sampling, int dim, bool inFloats) {
  const auto list = [&](double Sample::*field, DType dtype) {
    const auto entry = [=](int64_t i) {
      return (inFloats ? sampling.inFloats(i) : sampling.inFixedPoint(i)).*field;
    };
    return alongDim(tabulate(lowering, sampling.to, dtype, entry), dim, 4);
  };
  return {list(&Sample::low, DType::Int32), list(&Sample::high, DType::Int32),
          list(&Sample::weight, inFloats ? DType::Float32 : DType::Int16)};
}

std::vector<View> resize(Lowering& lowering) {
  const View& x = lowering.input(0);
  const Codes codes = Codes::ofNarrow(x);
  const Dims sizes = lowering.attributes.integers("sizes");
  constexpr int64_t kMaxSize = 1 << 20;
  require(x.rank() == 4 && x.size() > 0 && std::max(x.dims[1], x.dims[2]) <= kMaxSize &&
              sizes.size() == 2 && std::ranges::min(sizes) > 0 &&
              std::ranges::max(sizes) <= kMaxSize,
          "{} cannot be resized to {}; expected NHWC images and two sizes of 1 to {}",
          toString(x.dims), toString(sizes), kMaxSize);
  const bool inFloats = x.dtype == DType::UInt8;
  const auto along = [&](int dim) {
    const Sampling sampling{x.dims[dim], sizes[dim - 1], lowering.attributes.flag("align_corners"),
                            lowering.attributes.flag("half_pixel_centers")};
    return listSamples(lowering, sampling, dim, inFloats);
  };
  const SampleLists rows = along(1), columns = along(2);
  const View left = lowering.gather(x, 2, columns.low), right = lowering.gather(x, 2, columns.high);
  const std::vector<View> operands{lowering.gather(left, 1, rows.low),
                                   lowering.gather(left, 1, rows.high),
                                   lowering.gather(right, 1, rows.low),
                                   lowering.gather(right, 1, rows.high),
                                   rows.weight,
                                   columns.weight};

  using Code = int32_t;
  constexpr VectorCost kCost{VectorOp::Multiply, 4};
  const auto blendFloats = [](Code a, Code b, Code c, Code d, float down, float across) {
    const float sum = float(a) * (1 - down) * (1 - across) + float(b) * down * (1 - across) +
                      float(c) * (1 - down) * across + float(d) * down * across;
    return std::clamp(static_cast<Code>(sum + 0.5F), 0, 255);
  };
  const auto blend = [](Code a, Code b, Code c, Code d, int32_t down, int32_t across) {
    const int64_t sum = int64_t{a * (kOne - down) + b * down} * (kOne - across) +
                        int64_t{c * (kOne - down) + d * down} * across;
    return (sum + (kOne * kOne / 2 - (sum < 0 ? 1 : 0))) >> 2 * kFractionBits;
  };
  return {codes.map(
      lowering,
      inFloats ? elementwise<Code, Code, Code, Code, Code, float, float>(kCost, blendFloats)
               : elementwise<Code, Code, Code, Code, Code, int32_t, int32_t>(kCost, blend),
      operands)};
}

const RegisterOperators kResize{{
    {"QuantizedResizeBilinear",
     "x: NHWC images with the height and width `sizes`",
     {"sizes", "align_corners", "half_pixel_centers"},
     1,
     1,
     resize},
}};

}  // namespace
}  // namespace smaug
