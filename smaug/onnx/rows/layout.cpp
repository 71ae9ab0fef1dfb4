// Operators that move, pick or resample elements. Their shapes, axes and counts become attributes.

#include <cmath>
#include <numeric>

#include "smaug/onnx/translation.h"

namespace smaug::onnx {
namespace {

/// Adds the node on its first input, with the inputs that follow as the attributes `keys`.
Values withLists(Translation& node, std::initializer_list<const char*> keys) {
  int position = 1;
  for (const char* key : keys)
    if (const auto list = node.list(key, position++)) node.attributes[key] = *list;
  return node.addAll(node.op, {node.input(0)}, node.attributes);
}

Values withAxes(Translation& node) { return withLists(node, {"axes"}); }
Values withShape(Translation& node) { return withLists(node, {"shape"}); }
Values tile(Translation& node) { return withLists(node, {"repeats"}); }
Values slice(Translation& node) { return withLists(node, {"starts", "ends", "axes", "steps"}); }

Values withK(Translation& node) {
  if (node.has(1)) node.attributes["k"] = node.integer(1);
  return node.addAll(node.op, {node.input(0)}, node.attributes);
}

/// The dimensions of the first input that the attribute `axes` names; by default, all.
Dims axesOf(const Translation& node) {
  const int rank = node.rank(node.input(0));
  Dims all(rank);
  std::iota(all.begin(), all.end(), 0);
  Dims axes = node.attributes.integers("axes", all);
  for (int64_t& axis : axes) axis = normalizeAxis(axis, rank);
  return axes;
}

void requireCount(size_t given, size_t expected, std::string_view what) {
  require(given == expected, "{} {} are given; expected {}", given, what, expected);
}

int64_t toSize(double size) {
  require(size >= 0 && size <= double(kMaxElements), "{} is not a valid size", size);
  return static_cast<int64_t>(size);
}

Values split(Translation& node) {
  const Dims dims = node.dims(node.input(0));
  const int axis = normalizeAxis(node.attributes.integer("axis", 0), int(dims.size()));
  Dims sizes = node.list("split", 1).value_or(Dims{});
  if (const int64_t parts = node.outputCount(); sizes.empty() && parts > 0) {
    require(node.attributes.integer("num_outputs", parts) == parts,
            "num_outputs differs from its {} outputs", parts);
    const int64_t each = ceilDiv(dims[axis], parts);
    for (int64_t i = 0; i < parts; ++i)
      sizes.push_back(std::clamp(dims[axis] - i * each, int64_t{0}, each));
  }
  requireCount(sizes.size(), node.outputCount(), "sizes");
  return node.addAll("Split", {node.input(0)}, {{"axis", axis}, {"split", sizes}});
}

Values pad(Translation& node) {
  if (node.has(1)) node.attributes["pads"] = node.integers(1);
  if (node.has(3)) node.attributes["axes"] = node.integers(3);
  ValueId value = node.optional(2);
  if (value != kAbsent && product(node.dims(value)) == 0) value = kAbsent;
  // As an attribute, a zero can later be folded into a convolution.
  if (value != kAbsent && isFloat(node.dtype(value)) && node.target.peek(value)) {
    node.attributes["value"] = node.real(2);
    value = kAbsent;
  }
  return {node.add("Pad", {node.input(0), value}, node.attributes)};
}

Values centerCropPad(Translation& node) {
  const Dims dims = node.dims(node.input(0)), axes = axesOf(node);
  const Dims sizes = node.integers(1);
  requireCount(sizes.size(), axes.size(), "sizes");
  Dims pads(2 * dims.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t growth = toSize(double(sizes[i])) - dims[axes[i]];
    pads[axes[i]] = growth / 2;
    pads[dims.size() + axes[i]] = growth - growth / 2;
  }
  return {node.add("Pad", {node.input(0)}, {{"pads", pads}})};
}

/// A list with `parts` entries for each of `axes`, spread over one for every dimension.
template <class T>
std::vector<T> spread(const std::vector<T>& given, const Dims& axes, std::vector<T> all,
                      std::string_view what, size_t parts = 1) {
  requireCount(given.size(), parts * axes.size(), what);
  for (size_t i = 0; i < given.size(); ++i)
    all[i / axes.size() * (all.size() / parts) + axes[i % axes.size()]] = given[i];
  return all;
}

Values resize(Translation& node) {
  const bool isOld = node.op == "Upsample" || node.opset < 11;
  const auto isGiven = [&](int i) { return node.has(i) && product(node.dims(node.input(i))) > 0; };
  const Dims dims = node.dims(node.input(0)), axes = axesOf(node);
  const int policy =
      node.attributes.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  Attributes settings = node.attributes;
  settings.erase("axes");
  settings.erase("keep_aspect_ratio_policy");

  std::vector<double> scales(dims.size(), 1);
  if (isGiven(3)) {
    Dims sizes = spread(node.integers(3), axes, dims, "sizes");
    if (policy != 0) {
      std::vector<double> factors;
      for (const int64_t axis : axes) factors.push_back(double(sizes[axis]) / double(dims[axis]));
      const double factor = policy == 1 ? std::ranges::min(factors) : std::ranges::max(factors);
      for (const int64_t axis : axes) {
        scales[axis] = factor;
        sizes[axis] = toSize(std::round(factor * double(dims[axis])));
      }
      settings["scales"] = scales;
    }
    settings["sizes"] = sizes;
  } else {
    const int position = isOld ? 1 : 2;
    scales = spread(node.has(position) ? node.reals(position) : node.attributes.reals("scales"),
                    axes, scales, "scales");
    settings["scales"] = scales;
  }
  if (isOld) {
    const bool shrinks = std::ranges::any_of(scales, [](double scale) { return scale < 1; });
    settings["coordinate_transformation_mode"] = "asymmetric";
    settings["nearest_mode"] = shrinks ? "ceil" : "floor";
  } else if (settings.text("coordinate_transformation_mode", "") == "tf_crop_and_resize") {
    std::vector<double> whole(dims.size(), 0);
    whole.resize(2 * dims.size(), 1);
    settings["roi"] = spread(node.reals(1), axes, whole, "bounds", 2);
  }
  return {node.add("Resize", {node.input(0)}, settings)};
}

Values oneHot(Translation& node) {
  node.attributes["depth"] = toSize(node.real(1));
  const ValueId indices = node.cast(node.input(0), DType::Int64);
  return {node.add("OneHot", {indices, node.input(2)}, node.attributes)};
}

/// One fixed position is a view, and needs no indirect loads.
Values gather(Translation& node) {
  const ValueId x = node.input(0), indices = node.input(1);
  const bool isView = node.rank(indices) <= 1 && product(node.dims(indices)) == 1 &&
                      node.target.peek(indices) && !node.target.peek(x);
  if (!isView) return {node.add(node.op, node.inputs, node.attributes)};
  const int axis = normalizeAxis(node.attributes.integer("axis", 0), node.rank(x));
  const int64_t extent = node.dims(x)[axis], index = node.integer(1);
  require(index >= -extent && index < extent, "index {} is outside a dimension of {}", index,
          extent);
  const int64_t at = index < 0 ? index + extent : index;
  const ValueId part = node.add("Slice", {x}, {{"starts", at}, {"ends", at + 1}, {"axes", axis}});
  return {node.rank(indices) == 0 ? node.add("Squeeze", {part}, {{"axes", axis}}) : part};
}

Values scatter(Translation& node) {
  return {node.add("ScatterElements", node.inputs, node.attributes)};
}

/// Writes new keys or values into their cache, from a position for each member of the batch.
Values tensorScatter(Translation& node) {
  const Dims cache = node.dims(node.input(0)), update = node.dims(node.input(1));
  const int axis = normalizeAxis(node.attributes.integer("axis", -2), int(cache.size()));
  require(update.size() == cache.size(), "the update is {}, but the cache is {}", toString(update),
          toString(cache));
  const auto along = [&](int dim) {
    Dims dims(update.size(), 1);
    dims[dim] = update[dim];
    return dims;
  };
  ValueId places = node.positions(along(axis));
  if (node.has(2)) places = node.add("Add", {places, node.reshape(node.input(2), along(0))});
  if (node.attributes.choice("mode", {"linear", "circular"}) == 1)
    places = node.add("Mod", {places, node.scalar(double(cache[axis]), DType::Int64)});
  places = node.add("Expand", {places}, {{"shape", update}});
  return {node.add("ScatterElements", {node.input(0), places, node.input(1)}, {{"axis", axis}})};
}

Values reverseSequence(Translation& node) {
  const Dims dims = node.dims(node.input(0));
  const int rank = static_cast<int>(dims.size());
  const int time = normalizeAxis(node.attributes.integer("time_axis", 0), rank);
  const int batch = normalizeAxis(node.attributes.integer("batch_axis", 1), rank);
  Dims alongTime(rank, 1), alongBatch(rank, 1);
  alongTime[time] = dims[time];
  alongBatch[batch] = dims[batch];
  const ValueId steps = node.positions(alongTime);
  const ValueId last =
      node.add("Sub", {node.reshape(node.input(1), alongBatch), node.scalar(1, DType::Int64)});
  const ValueId places = node.add(
      "Where", {node.add("Greater", {steps, last}), steps, node.add("Sub", {last, steps})});
  const ValueId everywhere = node.add("Expand", {places}, {{"shape", dims}});
  return {node.add("GatherElements", {node.input(0), everywhere}, {{"axis", time}})};
}

constexpr Row kRows[] = {
    {"CenterCropPad", "axes", centerCropPad},
    {"Concat", "axis"},
    {"DepthToSpace", "blocksize mode"},
    {"Expand", "", withShape},
    {"Flatten", "axis"},
    {"Gather", "axis", gather},
    {"GatherElements", "axis"},
    {"GatherND", "batch_dims"},
    {"OneHot", "axis", oneHot},
    {"Pad", "mode pads value", pad},
    {"Reshape", "allowzero", withShape},
    {"Resize",
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     resize},
    {"ReverseSequence", "batch_axis time_axis", reverseSequence},
    {"Scatter", "axis", scatter},
    {"ScatterElements", "axis reduction"},
    {"ScatterND", "reduction"},
    {"Slice", "axes ends starts", slice},
    {"SpaceToDepth", "blocksize"},
    {"Split", "axis num_outputs split", split},
    {"Squeeze", "axes", withAxes},
    {"TensorScatter", "axis mode", tensorScatter},
    {"Tile", "", tile},
    {"TopK", "axis k largest sorted", withK},
    {"Transpose", "perm"},
    {"Trilu", "upper", withK},
    {"Unsqueeze", "axes", withAxes},
    {"Upsample", "mode scales", resize},
};

}  // namespace

Rows layoutRows() { return kRows; }

}  // namespace smaug::onnx
