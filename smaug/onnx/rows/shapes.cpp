// Operators whose results are known when the model is read.

#include <cmath>

#include "smaug/onnx/translation.h"

namespace smaug::onnx {
namespace {

Tensor listOf(const Dims& values) { return Tensor::of({std::ssize(values)}, values); }

Values constant(Translation& node) {
  if (const TensorDef* value = node.tensor("value"))
    return {node.constant({value->dims, elementType(value->elementType)}, value->data)};
  require(node.attributes.size() == 1, "it has {} values; expected one", node.attributes.size());
  const std::string& key = node.attributes.begin()->first;
  Tensor values;
  if (key.starts_with("value_int")) {
    values = listOf(node.attributes.integers(key));
  } else {
    const std::vector<double> reals = node.attributes.reals(key);
    values = Tensor::fromValues({{std::ssize(reals)}}, reals);
  }
  return {key.ends_with('s') ? node.constant(values) : node.reshape(node.constant(values), {})};
}

Values constantOfShape(Translation& node) {
  const TensorDef* value = node.tensor("value");
  if (value == nullptr) return {node.filled(node.integers(0), Tensor(TensorType{}))};
  elementType(value->elementType);
  require(product(value->dims) == 1, "the value is {}; expected one number", toString(value->dims));
  return {node.filled(node.integers(0), value->data())};
}

Values shape(Translation& node) {
  const Dims dims = node.dims(node.input(0));
  const int64_t rank = std::ssize(dims);
  const auto bound = [&](std::string_view key, int64_t fallback) {
    const int64_t given = node.attributes.integer(key, fallback);
    return dims.begin() + std::clamp(given < 0 ? given + rank : given, int64_t{0}, rank);
  };
  const auto begin = bound("start", 0);
  return {node.constant(listOf({begin, std::max(begin, bound("end", rank))}))};
}

Values size(Translation& node) {
  return {node.constant(Tensor::of(Shape(), Dims{product(node.dims(node.input(0)))}))};
}

Values range(Translation& node) {
  const DType dtype = node.dtype(node.input(0));
  const double start = node.real(0), limit = node.real(1), step = node.real(2);
  const double count = std::max(std::ceil((limit - start) / step), 0.0);
  require(step != 0 && count <= double(kMaxElements), "a range from {} to {} by {} has no end",
          start, limit, step);
  const TensorType type{{static_cast<int64_t>(count)}, dtype};
  if (!isFloat(dtype)) {
    // In integers throughout, since a double does not hold every one.
    const ValueId steps = node.add(
        "Mul", {node.positions(type.shape.dims), node.constant(listOf({node.integer(2)}))});
    return {node.cast(node.add("Add", {steps, node.constant(listOf({node.integer(0)}))}), dtype)};
  }
  return {node.constant(type, [=] {
    const Tensor values = Tensor::uninitialized({type.shape, DType::Float64});
    const std::span<double> each(values.data<double>(), type.shape[0]);
    for (size_t i = 0; i < each.size(); ++i) each[i] = start + double(i) * step;
    return Tensor::fromValues(type, each);
  })};
}

Values eyeLike(Translation& node) {
  const Dims dims = node.dims(node.input(0));
  require(dims.size() == 2, "the input is {}; expected a matrix", toString(dims));
  const ValueId distance =
      node.add("Sub", {node.positions({1, dims[1]}), node.positions({dims[0], 1})});
  const ValueId diagonal =
      node.add("Equal", {distance, node.constant(listOf({node.attributes.integer("k", 0)}))});
  return {node.cast(diagonal, node.attributes.contains("dtype")
                                  ? elementType(node.attributes.integer("dtype"))
                                  : node.dtype(node.input(0)))};
}

/// Older exporters count positions with it.
Values nonZero(Translation& node) {
  require(node.graph.value(node.input(0)).isConstant,
          "the size of the result depends on the data, so the input must be constant");
  const Dims dims = node.dims(node.input(0)), strides = denseStrides(dims);
  const std::vector<double> values = node.reals(0);
  Dims places;
  for (size_t dim = 0; dim < dims.size(); ++dim)
    for (int64_t i = 0; i < std::ssize(values); ++i)
      if (values[i] != 0) places.push_back(i / strides[dim] % dims[dim]);
  const int64_t count = std::ssize(values) - std::ranges::count(values, 0.0);
  return {node.constant(Tensor::of({std::ssize(dims), count}, places))};
}

constexpr Row kRows[] = {
    {"Constant", "value_float value_floats value_int value_ints", constant},
    {"ConstantOfShape", "", constantOfShape},
    {"EyeLike", "dtype k", eyeLike},
    {"NonZero", "", nonZero},
    {"Range", "stash_type", range},
    {"Shape", "start end", shape},
    {"Size", "", size},
};

}  // namespace

Rows shapeRows() { return kRows; }

}  // namespace smaug::onnx
