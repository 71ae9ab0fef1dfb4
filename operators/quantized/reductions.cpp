// TFLite's sums, means and average pool of quantised tensors.

#include "operators/operands.h"
#include "operators/pool.h"
#include "operators/quantized/fixed_point.h"
#include "operators/quantized/requantize.h"
#include "operators/reduce.h"

namespace smaug {
namespace {

using namespace quantized;

/// Folds the division by `count` into the multiplier, keeping what bits it can.
Multiplier dividedBy(Multiplier by, int64_t count) {
  const int shift = std::min({int(std::bit_width(uint64_t(count))) - 1, 32, 31 + by.exponent});
  return {static_cast<int32_t>((int64_t{by.mantissa} << shift) / count), by.exponent - shift};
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
  return {lowering.attributes.flag("keepdims", true)
              ? result
              : quantizedLike(dropDims(result, axes), result)};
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
    {"QuantizedAveragePool", "x: the rounded mean of the codes in each window, between min and max",
     withPoolAttributes({"min", "max"}), 1, 1, averagePool},
}};

}  // namespace
}  // namespace smaug
