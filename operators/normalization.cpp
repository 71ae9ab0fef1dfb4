#include "operators/arithmetic.h"
#include "operators/kernels/functions.h"
#include "operators/kernels/math.h"
#include "operators/line_nest.h"
#include "operators/reduce.h"

namespace smaug {
namespace {

using enum VectorOp;
using Views = std::vector<View>;

const View& floatInput(const Lowering& lowering) {
  requireKind(lowering.input(0), kFloats);
  return lowering.input(0);
}

double epsilonOf(const Lowering& lowering) { return lowering.attributes.real("epsilon", 1e-5); }

/// An input that goes into arithmetic with the first.
View parameter(Lowering& lowering, int position, std::string_view name) {
  const View& view = lowering.input(position);
  requireKind(view, kFloats, name);
  const DType lanes = laneOf(lowering.input(0).dtype);
  return laneOf(view.dtype) == lanes ? view : castTo(lowering, view, lanes);
}

/// A parameter with one value for each of `channels`.
View channelParameter(Lowering& lowering, int position, std::string_view name, int64_t channels) {
  const View view = parameter(lowering, position, name);
  require(view.size() == channels, "{} is {}, but must have a value for each of {} channels", name,
          toString(view.dims), channels);
  return lowering.reshape(view, {channels});
}

/// A parameter that broadcasts to the first input, or nothing if it was left out.
View elementParameter(Lowering& lowering, int position, std::string_view name) {
  if (!lowering.has(position)) return {};
  const View view = parameter(lowering, position, name);
  const Dims& dims = lowering.input(0).dims;
  require(within(name, [&] { return broadcastDims(dims, view.dims); }) == dims,
          "{} is {}, which does not broadcast to {}", name, toString(view.dims), toString(dims));
  return view;
}

View times(Lowering& lowering, const View& x, const View& factor, DType dtype) {
  return lowering.map(multiplication(dtype), {x, factor}, dtype);
}

/// x scale + bias, as `dtype`. There may be no bias, or neither.
View scaleAndShift(Lowering& lowering, const View& x, const View& scale, const View& bias,
                   DType dtype) {
  require(scale || !bias, "a bias needs a scale");
  if (!bias) return scale ? times(lowering, x, scale, dtype) : x;
  return lowering.map(multiplyAdd(dtype), {x, scale, bias}, dtype);
}

View standardize(Lowering& lowering, const View& x, const RowStatistics& statistics) {
  const auto standard = [](auto v, auto mean, auto factor) { return (v - mean) * factor; };
  return lowering.map(onFloats<3>(x.dtype, {Multiply, 2}, standard),
                      {x, statistics.centre, statistics.spread}, x.dtype);
}

/// 1 / sqrt(`weight` x `squares` + `epsilon`), in the lanes' type.
View inverseRoot(Lowering& lowering, const View& squares, double weight, double epsilon) {
  const auto root = [=]<class T>(T v) { return 1 / std::sqrt(T(weight) * v + T(epsilon)); };
  return lowering.map(onFloats(squares.dtype, {Divide, 2}, root), {squares}, laneOf(squares.dtype));
}

/// Constant parameters are combined ahead of time, which leaves one multiply-add.
Views lowerBatchNorm(Lowering& lowering) {
  const View& x = floatInput(lowering);
  const int axis = axisOf(lowering, x.rank(), 1);
  const auto channel = [&](int position, std::string_view name) {
    return channelParameter(lowering, position, name, x.dims[axis]);
  };
  const DType lanes = laneOf(x.dtype);
  View spread = channel(4, "the variance");
  if (!lowering.attributes.flag("inverse_deviation"))
    spread = inverseRoot(lowering, spread, 1, epsilonOf(lowering));
  const View factor = times(lowering, spread, channel(1, "the scale"), lanes);
  const auto offset = [](auto bias, auto mean, auto a) { return bias - mean * a; };
  const View shift = lowering.map(onFloats<3>(lanes, {Multiply}, offset),
                                  {channel(2, "the bias"), channel(3, "the mean"), factor}, lanes);
  return {scaleAndShift(lowering, x, alongDim(factor, axis, x.rank()),
                        alongDim(shift, axis, x.rank()), x.dtype)};
}

Views lowerLayerNorm(Lowering& lowering) {
  const View& x = floatInput(lowering);
  const View scale = elementParameter(lowering, 1, "the scale");
  const View bias = elementParameter(lowering, 2, "the bias");
  const Dims axes = countFrom(axisOf(lowering, x.rank(), -1), x.rank());
  const RowStatistics statistics = moments(lowering, x, axes, epsilonOf(lowering));
  return {scaleAndShift(lowering, standardize(lowering, x, statistics), scale, bias, x.dtype),
          statistics.centre, statistics.spread};
}

Views lowerRmsNorm(Lowering& lowering) {
  const View& x = floatInput(lowering);
  const View scale = elementParameter(lowering, 1, "the scale");
  const Dims axes = countFrom(axisOf(lowering, x.rank(), -1), x.rank());
  const View factor = inverseRoot(lowering, reduce(lowering, x, axes, Reduction::SumOfSquares),
                                  1 / double(reducedCount(x, axes)), epsilonOf(lowering));
  return {scaleAndShift(lowering, times(lowering, x, factor, x.dtype), scale, {}, x.dtype)};
}

/// Without `groups`, each channel is one.
Views normalizeGroups(Lowering& lowering, std::optional<int64_t> groupCount) {
  const View& input = floatInput(lowering);
  const int axis = axisOf(lowering, input.rank(), 1);
  require(axis > 0, "the channels cannot be the first dimension, which is the batch");
  const int64_t channels = input.dims[axis],
                groups = groupCount.value_or(std::max<int64_t>(channels, 1));
  require(groups >= 1 && channels % groups == 0, "{} channels do not divide into {} groups",
          channels, groups);
  Dims dims = input.dims;
  dims[axis] = channels / groups;
  dims.insert(dims.begin() + axis, groups);
  const View x = lowering.reshape(input, dims);
  const auto channel = [&](int position, std::string_view name) {
    const int64_t count = lowering.input(position).dims == Dims{groups} ? groups : channels;
    Dims shape(x.rank(), 1);
    shape[axis] = groups;
    shape[axis + 1] = count / groups;
    return lowering.reshape(channelParameter(lowering, position, name, count), shape);
  };
  Dims axes = countFrom(1, x.rank());
  std::erase(axes, axis);
  const View standard = standardize(lowering, x, moments(lowering, x, axes, epsilonOf(lowering)));
  const View y =
      scaleAndShift(lowering, standard, channel(1, "the scale"), channel(2, "the bias"), x.dtype);
  return {lowering.reshape(y, input.dims)};
}

Views lowerGroupNorm(Lowering& lowering) {
  return normalizeGroups(lowering, lowering.attributes.integer("num_groups"));
}

Views lowerInstanceNorm(Lowering& lowering) { return normalizeGroups(lowering, {}); }

Views lowerLpNorm(Lowering& lowering) {
  const View& x = floatInput(lowering);
  const int64_t p = lowering.attributes.integer("p", 2);
  require(p == 1 || p == 2, "p is {}, but must be 1 or 2", p);
  View norm = reduce(lowering, x, {axisOf(lowering, x.rank(), -1)},
                     p == 1 ? Reduction::SumOfMagnitudes : Reduction::SumOfSquares);
  if (p == 2) norm = lowering.call("Sqrt", {norm});
  const auto invert = []<class T>(T v) { return v == 0 ? T(0) : 1 / v; };
  const View factor = lowering.map(onFloats(x.dtype, {Divide}, invert), {norm}, norm.dtype);
  return {times(lowering, x, factor, x.dtype)};
}

/// For each element, the sum of squares over `size` neighbours along `axis`.
View windowedSquares(Lowering& lowering, const View& x, int axis, int64_t size) {
  const int64_t reach = std::max<int64_t>(x.dims[axis] - 1, 0);
  const int64_t before = std::min((size - 1) / 2, reach), after = std::min(size / 2, reach);
  LineNest lines(x, axis, AxisKind::Parallel);
  Nest& nest = lines.nest;
  const int dim = lines.dim, tap = nest.reduction("tap", before + 1 + after);
  nest.operands[0].index[dim] = Index::window(dim, 1, tap, 1, before);
  const int squares = nest.accumulate("squares", laneOf(x.dtype), lines.axes);
  nest.vectorWork.push_back({axisSet(lines.axes) | axisSet({tap}), {Multiply}, x.dtype});
  nest.kernel = [=](const Tile& tile) {
    const Block &input = tile.operands[0], &sums = tile.operands[1];
    if (tile.first) startFold(Reduction::SumOfSquares, input.dtype, sums.data, sums.size());
    const Interval held{input.origin[dim], input.origin[dim] + input.dims[dim]};
    for (int64_t shift = tile.axes[tap].begin - before; shift < tile.axes[tap].end - before;
         ++shift) {
      Box from = tile.axes, to = tile.axes;
      from[dim] = Interval{to[dim].begin + shift, to[dim].end + shift}.clippedTo(held);
      to[dim] = {from[dim].begin - shift, from[dim].end - shift};
      if (!from[dim].empty()) foldBlock(Reduction::SumOfSquares, sums.part(to), input.part(from));
    }
  };
  return lines.emit(lowering, squares);
}

Views lowerLrn(Lowering& lowering) {
  const Attributes& attributes = lowering.attributes;
  const View& x = floatInput(lowering);
  const int64_t size = attributes.integer("size");
  require(size >= 1, "size is {}, but must be positive", size);
  const double weight = attributes.real("alpha", 1e-4) / double(size);
  const double beta = attributes.real("beta", 0.75), bias = attributes.real("bias", 1);
  const View squares = windowedSquares(lowering, x, axisOf(lowering, x.rank(), 1), size);
  const auto damp = [=]<class T>(T sum, T v) {
    return v * math::exp(-T(beta) * math::log(T(bias) + T(weight) * sum));
  };
  return {lowering.map(onFloats<2>(x.dtype, {Special, 3}, damp), {squares, x}, x.dtype)};
}

const RegisterOperators kNormalization{{
    {"BatchNormalization",
     "x, scale, bias, mean, variance: normalised for each channel along axis. With "
     "inverse_deviation, the last input is 1 / sqrt(variance + epsilon)",
     {"epsilon", "axis", "inverse_deviation"},
     5,
     5,
     lowerBatchNorm},
    {"LayerNormalization",
     "x, [scale], [bias]: normalised from axis on; the mean; the inverse deviation",
     {"epsilon", "axis"},
     1,
     3,
     lowerLayerNorm},
    {"RMSNormalization",
     "x, [scale]: divided by the root mean square from axis on",
     {"epsilon", "axis"},
     1,
     2,
     lowerRmsNorm},
    {"GroupNormalization",
     "x, scale, bias: normalised over each sample's groups of channels, which lie along axis",
     {"epsilon", "num_groups", "axis"},
     3,
     3,
     lowerGroupNorm},
    {"InstanceNormalization",
     "x, scale, bias: normalised over each sample's channels, which lie along axis",
     {"epsilon", "axis"},
     3,
     3,
     lowerInstanceNorm},
    {"LpNormalization", "x: divided by its p-norm along axis", {"p", "axis"}, 1, 1, lowerLpNorm},
    {"LRN",
     "x: damped by the squares of size neighbours along axis",
     {"size", "alpha", "beta", "bias", "axis"},
     1,
     1,
     lowerLrn},
}};

}  // namespace
}  // namespace smaug
