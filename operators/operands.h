#pragma once

#include "core/operator.h"

/// Checks and small tools for operators' inputs.
namespace smaug {

/// A set of kinds of element.
enum Kinds : uint8_t {
  kFloats = 1,
  kIntegers = 2,
  kBools = 4,
  kNumbers = kFloats | kIntegers,
  kAnyKind = kNumbers | kBools,
};

/// `what` names the view in the message.
void requireKind(const View& view, Kinds kinds, std::string_view what = "the input");
/// Refuses all but the types that are computed in fp32.
void requireFloatLanes(DType dtype, std::string_view what = "the input");
/// Refuses an absent view too.
void requireOneType(const std::vector<View>& views);

/// The attribute `axis`, counted from the front.
int axisOf(const Lowering& lowering, int rank, std::optional<int64_t> fallback = {});
/// `axes` counted from the front, in their order. Refuses a repeated one.
Dims distinctAxes(const Dims& axes, int rank);
/// begin, begin + 1, ... up to but not including `end`.
Dims countFrom(int64_t begin, int64_t end);
/// The order that undoes the permutation `order`.
Dims inverseOrder(const Dims& order);

/// `view` without the dimensions `axes`, which have size one.
View dropDims(View view, Dims axes);
/// `view` backwards along `dim`.
View reversed(const View& view, int dim);
/// A `vector` of rank one as dimension `dim` among `rank`; the others have size one.
View alongDim(View vector, int dim, int rank);
/// `result` with the quantisation of `source`, if that is one for the whole tensor.
View quantizedLike(const View& result, const View& source);

/// `view` converted as by the operator Cast.
View castTo(Lowering& lowering, const View& view, DType dtype);
/// A result in the lanes of `dtype` as `dtype` itself. Integers wrap.
View storeLanesAs(Lowering& lowering, const View& view, DType dtype);

/// Int32 if it holds all positions in a dimension of `extent`, else Int64.
DType indexType(int64_t extent);
/// A constant vector, whose entries are computed only if values are wanted.
View tabulate(Lowering& lowering, int64_t count, DType dtype, std::function<double(int64_t)> entry);
/// The constant 0, 1, ... `count` - 1, of the index type.
View positions(Lowering& lowering, int64_t count);

}  // namespace smaug
