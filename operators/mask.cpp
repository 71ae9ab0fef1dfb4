#include "operators/kernels/functions.h"
#include "operators/operands.h"

// Operators that choose between values by comparing positions.
namespace smaug {
namespace {

using Views = std::vector<View>;

Views lowerTrilu(Lowering& lowering) {
  const View& x = lowering.input(0);
  require(x.rank() >= 2, "the input has rank {}, but must have at least rank 2", x.rank());
  const int64_t rows = x.dims[x.rank() - 2], columns = x.dims.back();
  const int64_t k = std::clamp(lowering.attributes.integer("k", 0), -rows, columns);
  const bool upper = lowering.attributes.flag("upper", true);
  const View places = positions(lowering, std::max(rows, columns));
  const QuantizationPtr quantization = quantizedLike(x, x).quantization;
  const Function keep = visitLane(x.dtype, [&]<class T>() {
    const T zero = quantization ? T(quantization->zeroPoints[0]) : T(0);
    const auto byPlaces = [&]<class Place>(Place low, Place high) {
      return lanewise<T, T, Place, Place>({VectorOp::Add, 3}, [=](T v, Place row, Place column) {
        return ((column - row >= low) & (column - row <= high)) ? v : zero;
      });
    };
    const int64_t low = upper ? k : -rows, high = upper ? columns : k;
    return places.dtype == DType::Int32 ? byPlaces(int32_t(low), int32_t(high))
                                        : byPlaces(low, high);
  });
  const Views operands{x, places.slice(0, 0, rows).unsqueeze(1), places.slice(0, 0, columns)};
  return {lowering.map(keep, operands, x.dtype).withQuantization(quantization)};
}

Views lowerOneHot(Lowering& lowering) {
  const View &indices = lowering.input(0), &values = lowering.input(1);
  requireKind(indices, kNumbers, "the tensor of indices");
  require(values.dims == Dims{2}, "the values are {}, but must be a pair: off and on",
          toString(values.dims));
  const int64_t depth = lowering.attributes.integer("depth");
  require(depth >= 0, "depth is {}, but must not be negative", depth);
  const int rank = indices.rank() + 1, axis = axisOf(lowering, rank, -1);
  const View places = castTo(lowering, positions(lowering, depth), DType::Int64);
  const auto matches = [depth](int64_t index, int64_t place) {
    return index == place || index == place - depth;
  };
  const View hot = lowering.map(
      lanewise<int32_t, int64_t, int64_t>({VectorOp::Add, 3}, matches),
      {castTo(lowering, indices, DType::Int64).unsqueeze(axis), alongDim(places, axis, rank)},
      DType::Bool);
  return {quantizedLike(lowering.call("Where", {hot, values.select(0, 1), values.select(0, 0)}),
                        values)};
}

const RegisterOperators kMasks{{
    {"Trilu",
     "x: the upper or lower triangle of each matrix, from diagonal k",
     {"upper", "k"},
     1,
     1,
     lowerTrilu},
    {"OneHot",
     "indices, values: a new axis of size depth, values[1] at each index and values[0] elsewhere",
     {"depth", "axis"},
     2,
     2,
     lowerOneHot},
}};

}  // namespace
}  // namespace smaug
