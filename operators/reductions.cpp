#include "operators/kernels/functions.h"
#include "operators/kernels/math.h"
#include "operators/operands.h"
#include "operators/reduce.h"

namespace smaug {
namespace {

using enum VectorOp;

template <Reduction F>
View plain(Lowering& lowering, const View& x, const Dims& axes) {
  return storeLanesAs(lowering, reduce(lowering, x, axes, F), x.dtype);
}

template <Reduction F>
View extreme(Lowering& lowering, const View& x, const Dims& axes) {
  return quantizedLike(lowering.storeAs(reduce(lowering, x, axes, F), x.dtype), x);
}

View mean(Lowering& lowering, const View& x, const Dims& axes) {
  const int64_t count = reducedCount(x, axes);
  if (isFloat(x.dtype)) {
    const auto share = [factor = 1 / double(count)]<class T>(T sum) { return sum * T(factor); };
    return lowering.map(onFloats(x.dtype, {Multiply}, share),
                        {reduce(lowering, x, axes, Reduction::Sum)}, x.dtype);
  }
  const DType wide = x.dtype == DType::UInt64 ? x.dtype : DType::Int64;
  const View sum = reduce(lowering, castTo(lowering, x, wide), axes, Reduction::Sum);
  const auto divide = [by = std::max<int64_t>(count, 1)]<class T>(T total) {
    return total / T(by);
  };
  return castTo(lowering, lowering.map(onIntegers(wide, {Divide}, divide), {sum}, wide), x.dtype);
}

View euclideanNorm(Lowering& lowering, const View& x, const Dims& axes) {
  return lowering.call("Sqrt", {reduce(lowering, x, axes, Reduction::SumOfSquares)});
}

View logSum(Lowering& lowering, const View& x, const Dims& axes) {
  return lowering.call("Log", {reduce(lowering, x, axes, Reduction::Sum)});
}

View logSumExp(Lowering& lowering, const View& x, const Dims& axes) {
  const auto [peak, logarithm] = exponentialSums(lowering, x, axes, SumForm::Logarithm);
  const auto add = []<class T>(T a, T b) { return a == T(INFINITY) ? a : a + b; };
  return lowering.map(onFloats<2>(x.dtype, {Add, 2}, add), {peak, logarithm}, peak.dtype);
}

using Reducer = View (*)(Lowering&, const View& x, const Dims& axes);

/// Integers go through fp64.
template <Reducer R>
View real(Lowering& lowering, const View& x, const Dims& axes) {
  const View input = isFloat(x.dtype) ? x : castTo(lowering, x, DType::Float64);
  return storeLanesAs(lowering, R(lowering, input, axes), x.dtype);
}

Operator reduction(const char* name, const char* result, Reducer reducer, Kinds kinds = kNumbers) {
  const auto lower = [=](Lowering& lowering) -> std::vector<View> {
    const Attributes& attributes = lowering.attributes;
    const View& x = lowering.input(0);
    requireKind(x, kinds);
    Dims axes = distinctAxes(attributes.integers("axes", Dims{}), x.rank());
    if (axes.empty() && !attributes.flag("noop_with_empty_axes")) axes = countFrom(0, x.rank());
    const View y = reducer(lowering, x, axes);
    return {attributes.flag("keepdims", true) ? y : dropDims(y, axes)};
  };
  return {name,
          fmt::format("x: {} along axes, or along all", result),
          {"axes", "keepdims", "noop_with_empty_axes"},
          1,
          1,
          lower};
}

const RegisterOperators kReductions{{
    reduction("ReduceSum", "the sum", plain<Reduction::Sum>),
    reduction("ReduceMean", "the mean", mean),
    reduction("ReduceMax", "the largest", extreme<Reduction::Max>, kAnyKind),
    reduction("ReduceMin", "the smallest", extreme<Reduction::Min>, kAnyKind),
    reduction("ReduceProd", "the product", plain<Reduction::Product>),
    reduction("ReduceL1", "the sum of magnitudes", plain<Reduction::SumOfMagnitudes>),
    reduction("ReduceL2", "the Euclidean norm", real<euclideanNorm>),
    reduction("ReduceSumSquare", "the sum of squares", plain<Reduction::SumOfSquares>),
    reduction("ReduceLogSum", "the logarithm of the sum", real<logSum>),
    reduction("ReduceLogSumExp", "the logarithm of the sum of e^x", real<logSumExp>),
}};

}  // namespace
}  // namespace smaug
