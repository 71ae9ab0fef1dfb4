#include "operators/operands.h"

namespace smaug {
namespace {

enum class Mode { Constant, Edge, Reflect, Symmetric, Wrap };

/// The element that pads: the second input, the attribute `value`, or what stands for zero.
void fillBorder(Lowering& lowering, const View& border) {
  if (lowering.has(1)) {
    lowering.copy(border, lowering.reshape(lowering.input(1), {}));
    return;
  }
  const QuantizationPtr& quantization = lowering.input(0).quantization;
  const double zero = quantization && !quantization->perChannel() ? quantization->zeroPoints[0] : 0;
  const double value = lowering.attributes.real("value", zero);
  if (!isFloat(border.dtype)) {
    const IntegerRange range = rangeOf(border.dtype);
    require(value >= double(range.min) && value <= double(range.max),
            "the value {} does not fit {}", value, nameOf(border.dtype));
  }
  lowering.fill(border, value);
}

View padWithConstant(Lowering& lowering, const View& x, const Dims& before, const Dims& dims) {
  const View y = lowering.allocateLike(x, dims, x.dtype);
  if (x.size() == 0) {
    fillBorder(lowering, y);
    return y;
  }
  View inside = y;
  for (const int64_t dim : y.storageOrder()) {
    const int64_t end = before[dim] + x.dims[dim];
    if (before[dim] > 0) fillBorder(lowering, inside.slice(dim, 0, before[dim]));
    if (end < dims[dim]) fillBorder(lowering, inside.slice(dim, end, dims[dim] - end));
    inside = inside.slice(dim, before[dim], x.dims[dim]);
  }
  lowering.copy(inside, x);
  return y;
}

/// The `count` elements that follow `x` along `dim`.
View continuation(Lowering& lowering, const View& x, int dim, int64_t count, Mode mode) {
  const int64_t size = x.dims[dim];
  if (mode == Mode::Edge || size == 1) {
    Dims dims = x.dims;
    dims[dim] = count;
    return x.slice(dim, size - 1, 1).broadcast(dims);
  }
  View period = x;
  if (mode != Mode::Wrap) {
    const int64_t skipped = mode == Mode::Reflect ? 1 : 0;
    period = reversed(x, dim).slice(dim, skipped, size - skipped);
    if (count > period.dims[dim])
      period =
          lowering.call("Concat", {period, x.slice(dim, skipped, size - skipped)}, {{"axis", dim}});
  }
  if (count > period.dims[dim]) {
    Dims repeats(x.rank(), 1);
    repeats[dim] = ceilDiv(count, period.dims[dim]);
    period = lowering.call("Tile", {period}, {{"repeats", repeats}});
  }
  return period.slice(dim, 0, count);
}

View padWithItself(Lowering& lowering, View x, const Dims& before, const Dims& dims, Mode mode) {
  require(x.size() > 0, "an empty tensor can be padded only with a constant");
  for (int dim = 0; dim < x.rank(); ++dim) {
    const int64_t after = dims[dim] - before[dim] - x.dims[dim];
    std::vector<View> parts;
    if (before[dim] > 0)
      parts.push_back(
          reversed(continuation(lowering, reversed(x, dim), dim, before[dim], mode), dim));
    parts.push_back(x);
    if (after > 0) parts.push_back(continuation(lowering, x, dim, after, mode));
    x = lowering.call("Concat", parts, {{"axis", dim}});
  }
  return x;
}

std::vector<View> lowerPad(Lowering& lowering) {
  const Attributes& attributes = lowering.attributes;
  const View& whole = lowering.input(0);
  const auto mode =
      Mode(attributes.choice("mode", {"constant", "edge", "reflect", "symmetric", "wrap"}));
  const Dims axes =
      distinctAxes(attributes.integers("axes", countFrom(0, whole.rank())), whole.rank());
  const Dims pads = attributes.integers("pads");
  require(pads.size() == 2 * axes.size(), "pads has {} entries, but must have {}", pads.size(),
          2 * axes.size());
  if (lowering.has(1)) {
    requireOneType(lowering.inputs);
    require(lowering.input(1).size() == 1, "the value must be one element, but is {}",
            toString(lowering.input(1).dims));
  }
  for (const int64_t pad : pads)
    require(pad >= -kMaxElements && pad <= kMaxElements, "a pad of {} is too large", pad);

  View x = whole;
  Dims before(x.rank(), 0), dims = x.dims;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t dim = axes[i], front = pads[i], back = pads[i + axes.size()];
    const int64_t cut = std::max<int64_t>(-front, 0);
    const int64_t kept = dims[dim] - cut + std::min<int64_t>(back, 0);
    require(kept >= 0, "the pads {} and {} remove more than the {} elements of axis {}", front,
            back, dims[dim], dim);
    x = x.slice(dim, kept > 0 ? cut : 0, kept);
    before[dim] = std::max<int64_t>(front, 0);
    dims[dim] += front + back;
  }
  if (product(dims) == 0) {
    x = lowering.allocate(dims, x.dtype);
  } else if (dims != x.dims) {
    x = mode == Mode::Constant ? padWithConstant(lowering, x, before, dims)
                               : padWithItself(lowering, x, before, dims, mode);
  }
  return {quantizedLike(x, whole)};
}

const RegisterOperators kPad{{
    {"Pad",
     "x, [value]: with borders. pads lists all beginnings, then all ends; negative ones crop. mode "
     "is constant, edge, reflect, symmetric or wrap",
     {"pads", "axes", "mode", "value"},
     1,
     2,
     lowerPad},
}};

}  // namespace
}  // namespace smaug
