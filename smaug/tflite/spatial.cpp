// Operators that change an image's size: padding, blocks and resizing.

#include <cmath>

#include "smaug/tflite/translation.h"

namespace smaug::tflite {
namespace {

using enum fb::Builtin;

/// Pairs for the dimensions from `first` on, as all beginnings and then all ends of `rank`.
Dims padsOf(const Dims& pairs, int64_t rank, int64_t first = 0) {
  Dims pads(2 * rank);
  for (int64_t i = 0; i < std::ssize(pairs); ++i) {
    require(pairs[i] >= 0, "a padding is {}; expected 0 or more", pairs[i]);
    pads[i % 2 * rank + first + i / 2] = pairs[i];
  }
  return pads;
}

Values pad(Translation& t, const char* mode) {
  const auto rank = std::ssize(t.dims(0));
  return t.addAll("Pad", {t.input(0), t.optional(2)},
                  {{"pads", padsOf(t.integers(1, 2 * rank), rank)}, {"mode", mode}});
}

template <class Options>
Rule blocks(fb::Builtin code, const char* kind) {
  return {code, [kind](Translation& t) {
            return t.addAll(
                kind, {t.input(0)},
                {{"blocksize", t.options<Options>().block_size()}, {"channels_last", 1}});
          }};
}

Dims blockSizes(const Translation& t) {
  const auto count = std::ssize(t.dims(0)) - 2;
  require(count == 1 || count == 2, "the input is {}; expected rank 3 or 4", toString(t.dims(0)));
  Dims sizes = t.integers(1, count);
  require(product(sizes) > 0, "the block is {}; expected sizes of 1 or more", toString(sizes));
  return sizes;
}

Values spaceToBatch(Translation& t) {
  const Dims block = blockSizes(t);
  const auto count = std::ssize(block);
  ValueId y =
      t.add("Pad", {t.input(0)}, {{"pads", padsOf(t.integers(2, 2 * count), count + 2, 1)}});
  Dims dims = t.graph.dims(y), split{dims[0]};
  for (int i = 0; i < count; ++i) split.insert(split.end(), {dims[1 + i] /= block[i], block[i]});
  split.push_back(dims.back());
  dims[0] = product({dims[0], product(block)});
  y = t.add("Transpose", {t.reshape(y, split)},
            {{"perm", count == 1 ? Dims{2, 0, 1, 3} : Dims{2, 4, 0, 1, 3, 5}}});
  return {t.reshape(y, dims)};
}

Values batchToSpace(Translation& t) {
  const Dims block = blockSizes(t);
  const auto count = std::ssize(block);
  Dims dims = t.dims(0), split = block, crops = padsOf(t.integers(2, 2 * count), count + 2, 1);
  dims[0] /= product(block);
  split.insert(split.end(), dims.begin(), dims.end());
  for (int i = 0; i < count; ++i) dims[1 + i] = product({dims[1 + i], block[i]});
  for (int64_t& crop : crops) crop = -crop;
  const ValueId y = t.add("Transpose", {t.reshape(t.input(0), split)},
                          {{"perm", count == 1 ? Dims{1, 2, 0, 3} : Dims{2, 3, 0, 4, 1, 5}}});
  return t.addAll("Pad", {t.reshape(y, dims)}, {{"pads", crops}});
}

Values resizeBilinear(Translation& t) {
  const auto& options = t.options<fb::ResizeBilinear>();
  const Dims x = t.dims(0, 4), size = t.integers(1, 2);
  require(!options.align_corners() || !options.half_pixel_centers(),
          "it has both align_corners and half_pixel_centers");
  if (t.isQuantized())
    return t.addAll("QuantizedResizeBilinear", {t.input(0)},
                    {{"sizes", size},
                     {"align_corners", options.align_corners()},
                     {"half_pixel_centers", options.half_pixel_centers()}});
  const char* mode = options.align_corners()        ? "align_corners"
                     : options.half_pixel_centers() ? "half_pixel"
                                                    : "asymmetric";
  return t.addAll("Resize", {t.input(0)},
                  {{"sizes", Dims{x[0], size[0], size[1], x[3]}},
                   {"mode", "linear"},
                   {"coordinate_transformation_mode", mode}});
}

/// The positions are worked out in fp32, as TFLite does.
Values resizeNearest(Translation& t) {
  const auto& options = t.options<fb::ResizeNearest>();
  const Dims x = t.dims(0, 4), size = t.integers(1, 2);
  constexpr int64_t kMaxSize = 1 << 20;
  require(product(x) > 0 && std::ranges::min(size) > 0 && std::ranges::max(size) <= kMaxSize,
          "{} cannot be resized to {}; expected sizes of 1 to {}", toString(x), toString(size),
          kMaxSize);
  std::array<std::vector<int32_t>, 2> places;
  bool repeats = true;
  for (int dim = 0; dim < 2; ++dim) {
    const int64_t from = x[1 + dim], to = size[dim],
                  corners = options.align_corners() && to > 1 ? 1 : 0;
    const float step = float(from - corners) / float(to - corners);
    for (int64_t i = 0; i < to; ++i) {
      const float at = (float(i) + (options.half_pixel_centers() ? 0.5F : 0)) * step;
      const int64_t place =
          std::min(int64_t(options.align_corners() ? std::round(at) : at), from - 1);
      places[dim].push_back(static_cast<int32_t>(place));
      repeats &= to % from == 0 && place == i / (to / from);
    }
  }
  if (repeats)
    return t.addAll("Resize", {t.input(0)},
                    {{"sizes", Dims{x[0], size[0], size[1], x[3]}},
                     {"coordinate_transformation_mode", "asymmetric"},
                     {"nearest_mode", "floor"}});
  const ValueId columns =
      t.add("Gather", {t.input(0), t.constant(Tensor::of({size[1]}, places[1]))}, {{"axis", 2}});
  return t.addAll("Gather", {columns, t.constant(Tensor::of({size[0]}, places[0]))}, {{"axis", 1}});
}

}  // namespace

std::vector<Rule> spatialRules() {
  return {
      {PAD, [](Translation& t) { return pad(t, "constant"); }},
      {PADV2, [](Translation& t) { return pad(t, "constant"); }},
      {MIRROR_PAD,
       [](Translation& t) {
         return pad(t, t.options<fb::MirrorPad>().repeats_edge() ? "symmetric" : "reflect");
       }},
      blocks<fb::DepthToSpace>(DEPTH_TO_SPACE, "DepthToSpace"),
      blocks<fb::SpaceToDepth>(SPACE_TO_DEPTH, "SpaceToDepth"),
      {SPACE_TO_BATCH_ND, spaceToBatch},
      {BATCH_TO_SPACE_ND, batchToSpace},
      {RESIZE_BILINEAR, resizeBilinear},
      {RESIZE_NEAREST_NEIGHBOR, resizeNearest},
  };
}

}  // namespace smaug::tflite
