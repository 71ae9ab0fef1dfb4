#include "operators/operands.h"

#include <numeric>

namespace smaug {

void requireKind(const View& view, Kinds kinds, std::string_view what) {
  const Kinds kind = isFloat(view.dtype) ? kFloats : view.dtype == DType::Bool ? kBools : kIntegers;
  if ((kind & kinds) != 0) return;
  std::string expected;
  for (const auto& [one, name] :
       {std::pair{kFloats, "floating point"}, {kIntegers, "integer"}, {kBools, "bool"}}) {
    if ((one & kinds) != 0) expected += (expected.empty() ? "" : " or ") + std::string(name);
  }
  fail("{} is {}, but must be {}", what, nameOf(view.dtype), expected);
}

void requireFloatLanes(DType dtype, std::string_view what) {
  require(laneOf(dtype) == DType::Float32, "{} is {}; expected fp32, fp16 or bf16", what,
          nameOf(dtype));
}

void requireOneType(const std::vector<View>& views) {
  for (const View& view : views) {
    require(bool(view), "an input is missing");
    require(view.dtype == views[0].dtype, "the inputs must have one type, but are {} and {}",
            nameOf(views[0].dtype), nameOf(view.dtype));
  }
}

int axisOf(const Lowering& lowering, int rank, std::optional<int64_t> fallback) {
  return normalizeAxis(lowering.attributes.integer("axis", fallback), rank);
}

Dims distinctAxes(const Dims& axes, int rank) {
  Dims result;
  for (const int64_t given : axes) {
    const int axis = normalizeAxis(given, rank);
    require(std::ranges::count(result, axis) == 0, "axis {} is given twice", axis);
    result.push_back(axis);
  }
  return result;
}

Dims countFrom(int64_t begin, int64_t end) {
  Dims result(std::max<int64_t>(end - begin, 0));
  std::iota(result.begin(), result.end(), begin);
  return result;
}

Dims inverseOrder(const Dims& order) {
  Dims inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = i;
  return inverse;
}

View dropDims(View view, Dims axes) {
  std::ranges::sort(axes, std::greater{});
  for (const int64_t axis : axes) view = view.select(axis, 0);
  return view;
}

View reversed(const View& view, int dim) {
  const int64_t size = view.dims[dim];
  return size > 1 ? view.slice(dim, size - 1, size, -1) : view;
}

View alongDim(View vector, int dim, int rank) {
  dim = normalizeAxis(dim, rank);
  for (int i = 0; i < rank; ++i) {
    if (i != dim) vector = vector.unsqueeze(i);
  }
  return vector;
}

View quantizedLike(const View& result, const View& source) {
  const bool whole = source.quantization && !source.quantization->perChannel();
  return result.withQuantization(whole ? source.quantization : nullptr);
}

View castTo(Lowering& lowering, const View& view, DType dtype) {
  return view.dtype == dtype ? view : lowering.call("Cast", {view}, {{"to", nameOf(dtype)}});
}

View storeLanesAs(Lowering& lowering, const View& view, DType dtype) {
  return isFloat(dtype) ? lowering.storeAs(view, dtype) : castTo(lowering, view, dtype);
}

DType indexType(int64_t extent) {
  return extent <= std::numeric_limits<int32_t>::max() ? DType::Int32 : DType::Int64;
}

View tabulate(Lowering& lowering, int64_t count, DType dtype,
              std::function<double(int64_t)> entry) {
  const TensorType type{{count}, dtype};
  return lowering.constant(type, [type, count, entry = std::move(entry)] {
    const Tensor values = Tensor::uninitialized({{count}, DType::Float64});
    for (int64_t i = 0; i < count; ++i) values.data<double>()[i] = entry(i);
    return Tensor::fromValues(type, {values.data<double>(), size_t(count)});
  });
}

View positions(Lowering& lowering, int64_t count) {
  return tabulate(lowering, count, indexType(count), [](int64_t i) { return double(i); });
}

}  // namespace smaug
