// Operators that select and rearrange elements, and those that give shapes.

#include <bit>

#include "smaug/tflite/translation.h"

namespace smaug::tflite {
namespace {

using enum fb::Builtin;

/// One whose second input is an attribute here.
Rule withList(fb::Builtin code, const char* kind, const char* key) {
  return {code, [=](Translation& t) {
            return t.addAll(kind, {t.input(0)}, {{key, t.integers(1)}});
          }};
}

Values reshape(Translation& t) {
  const bool isGiven = t.optional(1) != kAbsent && t.dims(1).size() == 1;
  Dims shape = isGiven ? t.integers(1) : listOf(t.options<fb::Reshape>().shape());
  // Old writers could not store an empty list.
  if (!isGiven && shape == Dims{0}) shape.clear();
  return t.addAll("Reshape", {t.input(0)}, {{"shape", shape}, {"allowzero", 1}});
}

Values squeeze(Translation& t) {
  const Dims axes = listOf(t.options<fb::Squeeze>().dims());
  return t.addAll("Squeeze", {t.input(0)},
                  axes.empty() ? Attributes{} : Attributes{{"axes", axes}});
}

Values concatenate(Translation& t) {
  const auto& options = t.options<fb::Concatenation>();
  const Element result = t.result();
  Values parts;
  for (int i = 0; i < std::ssize(t.inputs); ++i) {
    const bool differs =
        t.isQuantized(i) && result.quantization && *t.type(i).quantization != *result.quantization;
    require(!differs || result.dtype == DType::UInt8, "input {} is not quantised like the result",
            i);
    parts.push_back(differs ? t.add("QuantizedRescale", {t.input(i)}, {}, result) : t.input(i));
  }
  return {t.activate(t.add("Concat", parts, {{"axis", options.axis()}}), options.activation())};
}

Values pack(Translation& t) {
  const int axis = t.options<fb::Pack>().axis();
  Values parts;
  for (const ValueId part : t.inputs) parts.push_back(t.add("Unsqueeze", {part}, {{"axes", axis}}));
  return t.addAll("Concat", parts, {{"axis", axis}});
}

Values splitEvenly(Translation& t, int position, int64_t axis, int64_t count) {
  const Dims dims = t.dims(position);
  const int64_t size = dims[normalizeAxis(axis, int(dims.size()))];
  require(count > 0 && count == countOf(t.op.outputs()) && size % count == 0,
          "{} elements and {} outputs do not make {} equal parts", size, countOf(t.op.outputs()),
          count);
  return t.addAll("Split", {t.input(position)},
                  {{"axis", axis}, {"split", Dims(count, size / count)}});
}

Values unpack(Translation& t) {
  const auto& options = t.options<fb::Unpack>();
  Values parts = splitEvenly(t, 0, options.axis(), options.count());
  for (ValueId& part : parts) part = t.add("Squeeze", {part}, {{"axes", options.axis()}});
  return parts;
}

Values splitBySizes(Translation& t) {
  const Dims dims = t.dims(0);
  const int axis = normalizeAxis(t.integers(2, 1)[0], int(dims.size()));
  Dims sizes = t.integers(1);
  int64_t rest = dims[axis];
  for (const int64_t size : sizes) rest -= std::clamp<int64_t>(size, 0, rest);
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) *open = rest;
  return t.addAll("Split", {t.input(0)}, {{"axis", axis}, {"split", sizes}});
}

Values slice(Translation& t) {
  const Dims dims = t.dims(0), starts = t.integers(1, std::ssize(dims)),
             sizes = t.integers(2, std::ssize(dims));
  Dims ends = dims;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (sizes[i] != -1) ends[i] = starts[i] + sizes[i];
    require(starts[i] >= 0 && starts[i] <= ends[i] && ends[i] <= dims[i],
            "{} elements from {} lie outside dimension {} of {}", sizes[i], starts[i], i,
            toString(dims));
  }
  return t.addAll("Slice", {t.input(0)}, {{"starts", starts}, {"ends", ends}});
}

/// NumPy's indexing: each entry is a range, one position, a new dimension or an ellipsis.
Values stridedSlice(Translation& t) {
  const auto& options = t.options<fb::StridedSlice>();
  const Dims dims = t.dims(0), begin = t.integers(1);
  const int count = int(begin.size()), rank = int(dims.size());
  require(count < 32, "it has {} entries; expected fewer than 32", count);
  const Dims end = t.integers(2, count), strides = t.integers(3, count);
  const uint32_t all = (1U << count) - 1, ellipsis = options.ellipsis_mask() & all;
  const uint32_t added = options.new_axis_mask() & all & ~ellipsis;
  const int named = count - std::popcount(ellipsis | added);
  require(std::popcount(ellipsis) <= 1 && named <= rank, "its entries do not suit {}",
          toString(dims));

  Dims starts, ends, steps, axes, dropped, inserted;
  int dim = 0;
  for (int i = 0; i < count; ++i) {
    const auto has = [i](uint32_t mask) { return (mask >> i & 1) != 0; };
    if (has(ellipsis)) {
      dim += rank - named;
    } else if (has(added)) {
      inserted.push_back(dim - std::ssize(dropped) + std::ssize(inserted));
    } else {
      const int64_t size = dims[dim], step = has(options.shrink_mask()) ? 1 : strides[i];
      const int64_t before = -size - 1, first = step > 0 ? 0 : -1, past = step > 0 ? size : before;
      int64_t start = has(options.begin_mask()) ? first : begin[i];
      int64_t stop =
          has(options.end_mask()) ? past : end[i] + (options.end_is_offset() ? start : 0);
      if (has(options.shrink_mask())) {
        start = normalizeAxis(start, int(std::min<int64_t>(size, std::numeric_limits<int>::max())));
        stop = start + 1;
        dropped.push_back(dim);
      }
      if (step < 0 && start <= before) start = stop = 0;
      starts.push_back(start);
      ends.push_back(stop);
      steps.push_back(step);
      axes.push_back(dim++);
    }
  }
  ValueId y = t.add("Slice", {t.input(0)},
                    {{"starts", starts}, {"ends", ends}, {"steps", steps}, {"axes", axes}});
  if (!dropped.empty()) y = t.add("Squeeze", {y}, {{"axes", dropped}});
  return {inserted.empty() ? y : t.add("Unsqueeze", {y}, {{"axes", inserted}})};
}

Values gather(Translation& t) {
  const auto& options = t.options<fb::Gather>();
  const Dims x = t.dims(0), places = t.dims(1);
  const int axis = normalizeAxis(options.axis(), int(x.size()));
  const int64_t shared = options.batch_dims() + (options.batch_dims() < 0 ? std::ssize(places) : 0);
  if (shared == 0) return t.addAll("Gather", t.inputs, {{"axis", axis}});
  require(shared > 0 && shared <= std::min<int64_t>(axis, std::ssize(places)) &&
              std::equal(x.begin(), x.begin() + shared, places.begin()),
          "{} and {} do not share {} dimensions before axis {}", toString(x), toString(places),
          shared, axis);
  const auto size = [](const Dims& dims, int64_t from, int64_t to) {
    return product(Dims(dims.begin() + from, dims.begin() + to));
  };
  const int64_t batch = size(x, 0, shared), outer = size(x, shared, axis),
                count = size(places, shared, std::ssize(places));
  const ValueId indices = t.add("Expand", {t.reshape(t.input(1), {batch, 1, count, 1})},
                                {{"shape", Dims{batch, outer, count, 1}}});
  Dims dims(x.begin(), x.begin() + axis);
  dims.insert(dims.end(), places.begin() + shared, places.end());
  dims.insert(dims.end(), x.begin() + axis + 1, x.end());
  const ValueId table =
      t.reshape(t.input(0), {batch, outer, x[axis], size(x, axis + 1, std::ssize(x))});
  return {t.reshape(t.add("GatherND", {table, indices}, {{"batch_dims", 2}}), dims)};
}

Values embeddingLookup(Translation& t) {
  const ValueId places = t.input(0), table = t.input(1);
  if (!t.isQuantized(1) || !isFloat(t.result().dtype)) return t.addAll("Gather", {table, places});
  const QuantizationPtr quantization = t.type(1).quantization;
  const ValueId rows = t.add("Gather", {table, places});
  if (!quantization->perChannel()) return t.addAll("Dequantize", {rows});
  require(quantization->axis == 0, "the table's scales follow dimension {}; expected its rows",
          quantization->axis);
  const ValueId scales =
      t.constant(Tensor::of({std::ssize(quantization->scales)}, quantization->scales));
  return t.addAll("DequantizeLinear", {rows, t.add("Gather", {scales, places})}, {{"axis", 0}});
}

Values integerConstant(Translation& t, const Dims& dims, const Dims& values) {
  const std::vector<double> reals(values.begin(), values.end());
  return {t.constant(Tensor::fromValues({dims, t.result().dtype}, reals))};
}

}  // namespace

std::vector<Rule> layoutRules() {
  return {
      {RESHAPE, reshape},
      {SQUEEZE, squeeze},
      withList(EXPAND_DIMS, "Unsqueeze", "axes"),
      withList(TRANSPOSE, "Transpose", "perm"),
      withList(TILE, "Tile", "repeats"),
      withList(REVERSE_V2, "Reverse", "axes"),
      withList(BROADCAST_TO, "Expand", "shape"),
      {CONCATENATION, concatenate},
      {PACK, pack},
      {UNPACK, unpack},
      {SPLIT,
       [](Translation& t) {
         return splitEvenly(t, 1, t.integers(0, 1)[0], t.options<fb::Split>().count());
       }},
      {SPLIT_V, splitBySizes},
      {SLICE, slice},
      {STRIDED_SLICE, stridedSlice},
      {GATHER, gather},
      {GATHER_ND, [](Translation& t) { return t.addAll("GatherND", t.inputs); }},
      {EMBEDDING_LOOKUP, embeddingLookup},
      // A sparse constant is expanded as it is loaded.
      {DENSIFY, [](Translation& t) { return Values{t.input(0)}; }},
      {SHAPE,
       [](Translation& t) { return integerConstant(t, {std::ssize(t.dims(0))}, t.dims(0)); }},
      {RANK, [](Translation& t) { return integerConstant(t, {}, {std::ssize(t.dims(0))}); }},
      {FILL,
       [](Translation& t) {
         return t.addAll("Expand", {t.input(1)}, {{"shape", t.integers(0)}});
       }},
  };
}

}  // namespace smaug::tflite
