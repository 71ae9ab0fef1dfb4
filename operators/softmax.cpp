#include "operators/kernels/functions.h"
#include "operators/kernels/math.h"
#include "operators/operands.h"
#include "operators/reduce.h"

// One nest gathers each row's statistics and another applies them, so a row may have any length.
namespace smaug {
namespace {

using enum VectorOp;

std::vector<View> lowerSoftmax(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireKind(x, kFloats);
  const auto [peak, share] =
      exponentialSums(lowering, x, {axisOf(lowering, x.rank(), -1)}, SumForm::Reciprocal);
  const auto weigh = [](auto v, auto top, auto factor) { return math::expBelow(v, top) * factor; };
  return {lowering.map(onFloats<3>(x.dtype, {Special, 2}, weigh), {x, peak, share}, x.dtype)};
}

std::vector<View> lowerLogSoftmax(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireKind(x, kFloats);
  const auto [peak, logarithm] =
      exponentialSums(lowering, x, {axisOf(lowering, x.rank(), -1)}, SumForm::Logarithm);
  const auto shift = [](auto v, auto top, auto log) { return v - top - log; };
  return {lowering.map(onFloats<3>(x.dtype, {Add, 2}, shift), {x, peak, logarithm}, x.dtype)};
}

std::vector<View> lowerHardmax(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireKind(x, kFloats);
  const int axis = axisOf(lowering, x.rank(), -1);
  if (x.size() == 0) return {x};
  const View places = alongDim(positions(lowering, x.dims[axis]), axis, x.rank());
  const View best = castTo(lowering, lowering.call("ArgMax", {x}, {{"axis", axis}}), places.dtype);
  return {castTo(lowering, lowering.call("Equal", {best, places}), x.dtype)};
}

const RegisterOperators kSoftmax{{
    {"Softmax", "x: e^x, scaled to sum to one along axis", {"axis"}, 1, 1, lowerSoftmax},
    {"LogSoftmax", "x: the logarithm of Softmax", {"axis"}, 1, 1, lowerLogSoftmax},
    {"Hardmax", "x: one at the first maximum along axis, else zero", {"axis"}, 1, 1, lowerHardmax},
}};

}  // namespace
}  // namespace smaug
