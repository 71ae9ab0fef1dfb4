// A layer factored into filters over the features and filters over the last few steps.

#include "operators/operands.h"
#include "operators/quantized/hybrid.h"
#include "operators/quantized/requantize.h"
#include "operators/quantized/row_sums.h"

namespace smaug {
namespace {

float factorOf(const View& a, const View& b, const Codes& y) {
  return float(Codes::ofNarrow(a).scale) * float(Codes::ofNarrow(b).scale) / float(y.scale);
}

std::vector<View> svdf(Lowering& lowering) {
  const View &x = lowering.input(0), &features = lowering.input(1), &state = lowering.input(4);
  const View bias = lowering.optionalInput(3);
  View time = lowering.input(2);
  require(x.rank() == 2 && features.rank() == 2 && time.rank() == 2 && time.size() > 0 &&
              time.dims[0] == features.dims[0],
          "the input is {} and the weights {} and {}; expected matrices, with a row of each weight "
          "for each filter",
          toString(x.dims), toString(features.dims), toString(time.dims));
  const int64_t batch = x.dims[0], filters = time.dims[0], memory = time.dims[1];
  const int64_t rank = lowering.attributes.integer("rank", 1);
  require(rank > 0 && filters % rank == 0, "rank is {}; expected a divisor of the {} filters", rank,
          filters);
  const int64_t units = filters / rank;
  require(state.size() == product({batch, filters, memory}), "the state is {}; expected {}x{}",
          toString(state.dims), batch, filters * memory);
  require(!bias || bias.dims == Dims{units}, "the bias is {}; expected {}", toString(bias.dims),
          units);
  const bool inFloats = isFloat(x.dtype);
  require(!inFloats || (x.dtype == DType::Float32 && state.dtype == x.dtype),
          "the input is {} and the state {}; expected fp32", nameOf(x.dtype), nameOf(state.dtype));

  View newest;
  if (inFloats) {
    newest =
        floatOrHybridProduct(lowering, x, features, {}, lowering.attributes.flag("asymmetric"));
    if (time.dtype != DType::Float32) time = lowering.call("Dequantize", {time});
  } else {
    const View sums =
        lowering.call("MatMul", {x.withQuantization({}), features.withQuantization({})},
                      {{"trans_b", 1}, {"x_zero_point", Codes::ofNarrow(x).zeroPoint}});
    const Codes kept = Codes::ofNarrow(state);
    require(kept.zeroPoint == 0, "the state's zero point is {}; expected 0", kept.zeroPoint);
    newest = requantize(lowering, sums, {factorOf(x, features, kept)}, 0, Rounding::Double, kept);
  }
  const View history = lowering.allocate({batch, filters, memory}, state.dtype);
  lowering.copy(history.slice(2, 0, memory - 1),
                lowering.reshape(state, history.dims).slice(2, 1, memory - 1));
  lowering.copy(history.select(2, memory - 1), newest);

  const std::vector<View> rows{lowering.reshape(history, {batch, units, rank * memory}),
                               lowering.reshape(time, {units, rank * memory})};
  View y = inFloats ? sumRows<float, float, float>(lowering, rows, {VectorOp::Multiply},
                                                   std::multiplies{})
                    : sumRows<int32_t, int32_t, int32_t>(lowering, rows, {VectorOp::Multiply},
                                                         std::multiplies{});
  y = y.select(2, 0);
  if (bias) y = lowering.call("Add", {y, bias.withQuantization({})});
  if (!inFloats) {
    const Codes result = Codes::ofResult(lowering);
    y = requantize(lowering, y, {factorOf(state, time, result)}, 0, Rounding::Double, result);
  }
  return {y, lowering.reshape(history, state.dims).withQuantization(state.quantization)};
}

const RegisterOperators kSvdf{{
    {"Svdf",
     "x, feature weights, time weights, [bias], state: the output and the next state",
     {"rank", "asymmetric"},
     5,
     5,
     svdf},
}};

}  // namespace
}  // namespace smaug
