// TFLite's reductions, average pool and L2 normalisation of quantised tensors.

#include "operators/operands.h"
#include "operators/pool.h"
#include "operators/quantized/gate_math.h"
#include "operators/quantized/requantize.h"
#include "operators/quantized/row_sums.h"
#include "operators/reduce.h"

namespace smaug {
namespace {

using namespace quantized;

/// Folds the division by `count` into the multiplier, keeping what bits it can.
Multiplier dividedBy(Multiplier by, int64_t count) {
  const int shift = std::min({int(std::bit_width(uint64_t(count))) - 1, 32, 31 + by.exponent});
  return {static_cast<int32_t>((int64_t{by.mantissa} << shift) / count), by.exponent - shift};
}

View keptOrDropped(const Lowering& lowering, const View& y, const Dims& axes) {
  return lowering.attributes.flag("keepdims", true) ? y : quantizedLike(dropDims(y, axes), y);
}

std::vector<View> sum(Lowering& lowering, bool isMean) {
  const View& input = lowering.input(0);
  const Codes x = Codes::ofNarrow(input), y = Codes::ofResult(lowering);
  const Dims axes = distinctAxes(lowering.attributes.integers("axes"), input.rank());
  const int64_t count = std::max<int64_t>(reducedCount(input, axes), 1);
  const Multiplier by = dividedBy(Multiplier::of(x.scale / y.scale), isMean ? count : 1);
  const auto each = [by, offset = static_cast<int32_t>(-x.zeroPoint * count),
                     code = y.coder()](int32_t total) {
    return code(scaleDouble(wrappingAdd(total, offset), by));
  };
  const View result = y.map(lowering, elementwise<int32_t, int32_t>({VectorOp::Multiply}, each),
                            {reduce(lowering, input, axes, Reduction::Sum)});
  return {keptOrDropped(lowering, result, axes)};
}

/// Each step is scaled by a root of the result's scale, so that the running product stays in range.
std::vector<View> multiplyAll(Lowering& lowering) {
  View rows = lowering.input(0);
  const Codes x = Codes::ofNarrow(rows), y = Codes::ofResult(lowering);
  Dims axes = distinctAxes(lowering.attributes.integers("axes"), rows.rank()), dims = rows.dims;
  const int64_t count = reducedCount(rows, axes);
  require(rows.size() > 0, "the input is empty");
  std::ranges::sort(axes);
  for (int moved = 0; const int64_t axis : axes) {
    rows = rows.moveDim(int(axis) - moved++, -1);
    dims[axis] = 1;
  }
  const double factor = x.scale / std::pow(y.scale, 1.0 / double(count));
  const Multiplier by = Multiplier::of(factor);

  const auto kernel = [by, zero = x.zeroPoint](void* out, const void* const* in, int64_t height,
                                               int64_t length, bool first) {
    const auto* codes = static_cast<const int32_t*>(in[0]);
    for (int32_t& total : std::span(static_cast<int32_t*>(out), height)) {
      if (first) total = codes[0] - zero;
      for (int64_t i = first ? 1 : 0; i < length; ++i)
        total = scaleWide(int64_t{total} * (codes[i] - zero), by);
      codes += length;
    }
  };
  const View totals = foldRows(lowering, {lowering.reshape(rows, {product(dims), count})},
                               {VectorOp::Multiply, 2}, DType::Int32, kernel);
  return {keptOrDropped(
      lowering,
      requantize(lowering, lowering.reshape(totals, dims), {factor}, 0, Rounding::Wide, y), axes)};
}

std::vector<View> normalize(Lowering& lowering) {
  const View& x = lowering.input(0);
  const Codes y = Codes::ofResult(lowering);
  const int32_t zero = Codes::of(x).zeroPoint;
  require(bitsOf(x.dtype) == 8 && x.rank() > 0 && powerOfTwo(y.scale) == -7,
          "expected rows of 8 bits, and a result with the scale 2^-7");
  const View squares =
      sumRows<int32_t, int32_t>(lowering, {x}, {VectorOp::Multiply},
                                [zero](int32_t code) { return (code - zero) * (code - zero); });
  const View inverses =
      lowering.map(elementwise<int64_t, int32_t>(
                       {VectorOp::Divide}, [](int32_t sum) { return pack(inverseSqrt(sum)); }),
                   {squares}, DType::Int64);
  // TFLite applies the 2^7 to uint8 codes, but for int8 to the multiplier, which rounds otherwise.
  const auto each = [zero, early = x.dtype == DType::UInt8 ? 7 : 0, code = y.coder()](
                        int32_t input, int64_t inverse) {
    const Multiplier by = unpack(inverse);
    return code(scaleDouble((input - zero) << early, {by.mantissa, by.exponent + 7 - early}));
  };
  return {y.map(lowering, elementwise<int32_t, int32_t, int64_t>({VectorOp::Multiply}, each),
                {x, inverses})};
}

/// The codes are averaged as they are: the result's scale sets only its bounds.
std::vector<View> averagePool(Lowering& lowering) {
  Codes::ofNarrow(lowering.input(0));
  const Codes y = Codes::ofResult(lowering);
  Attributes window = lowering.attributes;
  window.erase("min");
  window.erase("max");
  const View sums = lowering.call("SumPool", lowering.inputs, window);
  // Halves are exact in fp64, where division is a vector instruction.
  const auto each = [min = y.min, max = y.max](double total, int32_t count) {
    return roundAway(total / count, min, max);
  };
  constexpr VectorCost kCost{VectorOp::Divide};
  return {y.map(lowering,
                laneOf(sums.dtype) == DType::Int32
                    ? elementwise<int32_t, int32_t, int32_t>(kCost, each)
                    : elementwise<int32_t, int64_t, int32_t>(kCost, each),
                {sums, windowCounts(lowering)})};
}

const RegisterOperators kReductions{{
    {"QuantizedSum",
     "x: the sum along axes, in the result's codes",
     {"axes", "keepdims"},
     1,
     1,
     [](Lowering& lowering) { return sum(lowering, false); }},
    {"QuantizedMean",
     "x: the mean along axes, in the result's codes",
     {"axes", "keepdims"},
     1,
     1,
     [](Lowering& lowering) { return sum(lowering, true); }},
    {"QuantizedProd",
     "x: the product along axes, in the result's codes",
     {"axes", "keepdims"},
     1,
     1,
     multiplyAll},
    {"QuantizedL2Normalization",
     "x: rows of 8 bits over their Euclidean norms, in the result's codes",
     {},
     1,
     1,
     normalize},
    {"QuantizedAveragePool", "x: the rounded mean of the codes in each window, between min and max",
     withPoolAttributes({"min", "max"}), 1, 1, averagePool},
}};

}  // namespace
}  // namespace smaug
