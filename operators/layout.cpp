#include "operators/operands.h"

// Operators that rearrange elements. Each is a view where strides allow, else a copy.
namespace smaug {
namespace {

using Views = std::vector<View>;

Views reshaped(Lowering& lowering, const View& view, const Dims& dims) {
  return {quantizedLike(lowering.reshape(view, dims), lowering.input(0))};
}

Views lowerIdentity(Lowering& lowering) { return {lowering.input(0)}; }

Views lowerReshape(Lowering& lowering) {
  const View& x = lowering.input(0);
  const Dims asked = lowering.attributes.integers("shape");
  Dims dims = asked;
  int inferred = -1;
  for (int i = 0; i < std::ssize(dims); ++i) {
    if (dims[i] == -1) {
      require(inferred < 0, "the shape has more than one -1");
      inferred = i;
      dims[i] = 1;
    } else if (dims[i] == 0 && !lowering.attributes.flag("allowzero")) {
      require(i < x.rank(), "the shape keeps dimension {}, which {} lacks", i, toString(x.dims));
      dims[i] = x.dims[i];
    }
  }
  if (inferred >= 0) {
    require(product(dims) > 0, "the -1 in the shape {} could be any size", toString(asked));
    dims[inferred] = x.size() / product(dims);
  }
  require(product(dims) == x.size(), "{} cannot take the shape {}", toString(x.dims),
          toString(asked));
  return reshaped(lowering, x, dims);
}

Views lowerFlatten(Lowering& lowering) {
  const View& x = lowering.input(0);
  const int64_t given = lowering.attributes.integer("axis", 1);
  const auto cut = x.dims.begin() + (given == x.rank() ? given : normalizeAxis(given, x.rank()));
  return reshaped(lowering, x,
                  {product(Dims(x.dims.begin(), cut)), product(Dims(cut, x.dims.end()))});
}

Views lowerSqueeze(Lowering& lowering) {
  const View& x = lowering.input(0);
  Dims ones;
  for (int i = 0; i < x.rank(); ++i) {
    if (x.dims[i] == 1) ones.push_back(i);
  }
  const Dims axes = distinctAxes(lowering.attributes.integers("axes", ones), x.rank());
  for (const int64_t axis : axes)
    require(x.dims[axis] == 1, "dimension {} of {} does not have size 1", axis, toString(x.dims));
  return {quantizedLike(dropDims(x, axes), x)};
}

Views lowerUnsqueeze(Lowering& lowering) {
  const View& x = lowering.input(0);
  Dims axes = lowering.attributes.integers("axes");
  const int64_t rank = x.rank() + std::ssize(axes);
  require(rank <= kMaxRank, "the result would have rank {}, but at most {} is possible", rank,
          kMaxRank);
  axes = distinctAxes(axes, rank);
  std::ranges::sort(axes);
  View y = x;
  for (const int64_t axis : axes) y = y.unsqueeze(axis);
  return {quantizedLike(y, x)};
}

Views lowerTranspose(Lowering& lowering) {
  const View& x = lowering.input(0);
  Dims backwards = countFrom(0, x.rank());
  std::ranges::reverse(backwards);
  const Dims order = lowering.attributes.integers("perm", backwards);
  require(std::ssize(order) == x.rank(), "perm has {} entries, but the input has rank {}",
          order.size(), x.rank());
  return {x.permute(distinctAxes(order, x.rank()))};
}

Views lowerConcat(Lowering& lowering) {
  const Views& parts = lowering.inputs;
  requireOneType(parts);
  const int axis = axisOf(lowering, parts[0].rank());
  Dims dims = parts[0].dims;
  dims[axis] = 0;
  const View* largest = &parts[0];
  for (const View& part : parts) {
    Dims others = part.dims;
    if (others.size() == dims.size()) others[axis] = dims[axis];
    require(others == dims, "{} and {} may differ only along axis {}", toString(parts[0].dims),
            toString(part.dims), axis);
    dims[axis] += part.dims[axis];
    require(dims[axis] <= kMaxElements, "the result is too large");
    if (part.size() > largest->size()) largest = &part;
  }
  if (largest->dims == dims) return {quantizedLike(*largest, parts[0])};
  const View y = lowering.allocateLike(*largest, dims, largest->dtype);
  int64_t start = 0;
  for (const View& part : parts) {
    if (part.size() > 0) lowering.copy(y.slice(axis, start, part.dims[axis]), part);
    start += part.dims[axis];
  }
  return {quantizedLike(y, parts[0])};
}

Dims splitSizes(const Attributes& attributes, int64_t extent) {
  if (attributes.contains("split")) return attributes.integers("split");
  require(attributes.contains("num_outputs"), "either split or num_outputs is needed");
  const int64_t count = attributes.integer("num_outputs");
  require(count >= 1 && count <= kAnyNumber, "num_outputs is {}, but must be from 1 to {}", count,
          kAnyNumber);
  const int64_t each = ceilDiv(extent, count);
  Dims sizes;
  for (int64_t i = 0; i < count; ++i)
    sizes.push_back(std::clamp<int64_t>(extent - i * each, 0, each));
  return sizes;
}

Views lowerSplit(Lowering& lowering) {
  const View& x = lowering.input(0);
  const int axis = axisOf(lowering, x.rank(), 0);
  const int64_t extent = x.dims[axis];
  Views parts;
  int64_t start = 0;
  for (const int64_t size : splitSizes(lowering.attributes, extent)) {
    require(size >= 0 && size <= extent - start,
            "a part of {} does not fit the {} that remain of axis {}", size, extent - start, axis);
    parts.push_back(quantizedLike(x.slice(axis, size > 0 ? start : 0, size), x));
    start += size;
  }
  require(start == extent && !parts.empty(), "the parts add up to {}, but axis {} has size {}",
          start, axis, extent);
  return parts;
}

/// Python's x[start:end:step] along `dim`.
View sliced(const View& x, int dim, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "a step must not be zero");
  const int64_t extent = x.dims[dim];
  if (extent == 0) return x;
  step = std::clamp(step, -extent, extent);
  const int64_t last = step > 0 ? extent : extent - 1;
  start = std::clamp<int64_t>(start < 0 ? start + extent : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + extent : end, step > 0 ? 0 : -1, last);
  const int64_t length = step > 0 ? end - start : start - end;
  return length > 0 ? x.slice(dim, start, ceilDiv(length, std::abs(step)), step)
                    : x.slice(dim, 0, 0);
}

Views lowerSlice(Lowering& lowering) {
  const View& x = lowering.input(0);
  const Attributes& attributes = lowering.attributes;
  const Dims starts = attributes.integers("starts"), ends = attributes.integers("ends");
  const Dims axes =
      distinctAxes(attributes.integers("axes", countFrom(0, starts.size())), x.rank());
  const Dims steps = attributes.integers("steps", Dims(starts.size(), 1));
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps have {}, {}, {} and {} entries, but must have as many",
      starts.size(), ends.size(), axes.size(), steps.size());
  View y = x;
  for (size_t i = 0; i < axes.size(); ++i) y = sliced(y, axes[i], starts[i], ends[i], steps[i]);
  return {quantizedLike(y, x)};
}

Views lowerReverse(Lowering& lowering) {
  const View& x = lowering.input(0);
  const Dims axes = lowering.attributes.integers("axes", countFrom(0, x.rank()));
  View y = x;
  for (const int64_t axis : distinctAxes(axes, x.rank())) y = reversed(y, axis);
  return {quantizedLike(y, x)};
}

Views lowerExpand(Lowering& lowering) {
  const View& x = lowering.input(0);
  const Dims dims = broadcastDims(x.dims, lowering.attributes.integers("shape"));
  product(dims);  // refuses impossible sizes
  return {quantizedLike(x.broadcast(dims), x)};
}

Views lowerTile(Lowering& lowering) {
  const View& x = lowering.input(0);
  const Dims repeats = lowering.attributes.integers("repeats");
  require(std::ssize(repeats) == x.rank(), "repeats has {} entries, but the input has rank {}",
          repeats.size(), x.rank());
  // Each repeat is a dimension without a stride. Working in storage order keeps the layout.
  const Dims order = x.storageOrder();
  View repeated{x.buffer, x.dtype, {}, {}, x.offset};
  const auto append = [&](int64_t size, int64_t stride) {
    if (size == 1) return;
    repeated.dims.push_back(size);
    repeated.strides.push_back(stride);
  };
  Dims dims;
  for (const int64_t dim : order) {
    require(repeats[dim] >= 0, "a repeat is {}, but must not be negative", repeats[dim]);
    append(repeats[dim], 0);
    append(x.dims[dim], x.strides[dim]);
    dims.push_back(product({repeats[dim], x.dims[dim]}));
  }
  return {quantizedLike(lowering.reshape(repeated, dims).permute(inverseOrder(order)), x)};
}

/// What DepthToSpace and SpaceToDepth share. They work on an image seen as NHWC.
struct Blocks {
  explicit Blocks(const Lowering& lowering)
      : size(lowering.attributes.integer("blocksize")),
        depthFirst(lowering.attributes.choice("mode", {"DCR", "CRD"}) == 1),
        channelsLast(lowering.attributes.flag("channels_last")),
        image(lowering.input(0)) {
    require(image.rank() == 4, "the input has rank {}, but must have rank 4", image.rank());
    require(size >= 1, "blocksize is {}, but must be positive", size);
    if (!channelsLast) image = image.moveDim(1, 3);
  }

  Views result(Lowering& lowering, const View& parts, const Dims& dims) const {
    const View y = reshaped(lowering, parts, dims)[0];
    return {channelsLast ? y : y.moveDim(3, 1)};
  }

  int64_t size;
  bool depthFirst, channelsLast;
  View image;
};

Views lowerDepthToSpace(Lowering& lowering) {
  const Blocks blocks(lowering);
  const Dims& in = blocks.image.dims;
  const int64_t b = blocks.size, area = product({b, b}), depth = in[3] / area;
  require(in[3] % area == 0, "{} channels do not divide into blocks of {}x{}", in[3], b, b);
  const View parts =
      blocks.depthFirst
          ? lowering.reshape(blocks.image, {in[0], in[1], in[2], depth, b, b}).moveDim(3, 5)
          : lowering.reshape(blocks.image, {in[0], in[1], in[2], b, b, depth});
  return blocks.result(lowering, parts.moveDim(3, 2),
                       {in[0], product({in[1], b}), product({in[2], b}), depth});
}

Views lowerSpaceToDepth(Lowering& lowering) {
  const Blocks blocks(lowering);
  const Dims& in = blocks.image.dims;
  const int64_t b = blocks.size, rows = in[1] / b, columns = in[2] / b;
  require(in[1] % b == 0 && in[2] % b == 0, "a {}x{} image does not divide into blocks of {}x{}",
          in[1], in[2], b, b);
  const View parts =
      lowering.reshape(blocks.image, {in[0], rows, b, columns, b, in[3]}).moveDim(2, 3);
  return blocks.result(lowering, blocks.depthFirst ? parts.moveDim(5, 3) : parts,
                       {in[0], rows, columns, product({b, b, in[3]})});
}

const RegisterOperators kLayout{{
    {"Identity", "x: itself", {}, 1, 1, lowerIdentity},
    {"Reshape",
     "x: with another shape, in which -1 is inferred and 0 keeps a size",
     {"shape", "allowzero"},
     1,
     1,
     lowerReshape},
    {"Flatten", "x: as a matrix whose columns start at axis", {"axis"}, 1, 1, lowerFlatten},
    {"Squeeze", "x: without dimensions of size one", {"axes"}, 1, 1, lowerSqueeze},
    {"Unsqueeze", "x: with new dimensions of size one", {"axes"}, 1, 1, lowerUnsqueeze},
    {"Transpose", "x: with its dimensions in the order perm", {"perm"}, 1, 1, lowerTranspose},
    {"Concat", "x...: joined along axis", {"axis"}, 1, kAnyNumber, lowerConcat},
    {"Split",
     "x: its parts along axis, of the sizes split, or num_outputs equal ones",
     {"axis", "split", "num_outputs"},
     1,
     1,
     lowerSplit},
    {"Slice", "x: a strided part", {"starts", "ends", "axes", "steps"}, 1, 1, lowerSlice},
    {"Reverse", "x: backwards along axes", {"axes"}, 1, 1, lowerReverse},
    {"Expand", "x: broadcast with shape", {"shape"}, 1, 1, lowerExpand},
    {"Tile", "x: repeated along each dimension", {"repeats"}, 1, 1, lowerTile},
    {"DepthToSpace",
     "x: channels spread over blocks of pixels",
     {"blocksize", "mode", "channels_last"},
     1,
     1,
     lowerDepthToSpace},
    {"SpaceToDepth",
     "x: blocks of pixels stacked as channels",
     {"blocksize", "mode", "channels_last"},
     1,
     1,
     lowerSpaceToDepth},
}};

}  // namespace
}  // namespace smaug
