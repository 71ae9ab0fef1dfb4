#pragma once

#include "core/lowering.h"

namespace smaug {

/// How the windows of a convolution or pool slide along one spatial dimension.
struct Slide {
  int64_t size = 1, kernel = 1, stride = 1, dilation = 1;
  int64_t before = 0, after = 0;
  int64_t outputs = 1;

  /// From a window's first tap to its last.
  int64_t reach() const { return (kernel - 1) * dilation + 1; }
  /// Sets `outputs` to the number of windows that fit, and refuses none. With `roundUp`, one more
  /// may stick out at the end, provided that it does not start in the padding there.
  void countOutputs(bool roundUp = false);
};

/// The largest size, kernel, stride, dilation and padding of a spatial dimension.
constexpr int64_t kMaxSlide = int64_t{1} << 30;

/// The node's first input as [batch, spatial..., channels], with one to three spatial dimensions.
View channelsLastInput(const Lowering& lowering);
/// A channels-last result in the layout of the node's input.
View inNodeLayout(const Lowering& lowering, const View& result);

/// From the attributes strides, dilations and pads, for a channels-last `x`. Leaves `outputs`.
std::vector<Slide> slidesOf(const Attributes& attributes, const View& x, const Dims& kernel);

/// Adds the axes n, [d], [h], w, and returns them.
std::vector<int> addPositionAxes(Nest& nest, int64_t batch, const std::vector<Slide>& slides);
/// Adds the reductions [t], [r], s, and returns them.
std::vector<int> addTapAxes(Nest& nest, const std::vector<Slide>& slides);
/// How the batch and spatial dimensions of `x` follow those axes. Where windows have one tap, `x`
/// is narrowed to the positions that they touch, so that the others are never loaded.
std::vector<Index> windowIndex(View& x, const std::vector<Slide>& slides,
                               const std::vector<int>& positions, const std::vector<int>& taps);

}  // namespace smaug
