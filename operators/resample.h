#pragma once

#include "core/lowering.h"

namespace smaug {

/// How each of `count` new positions along a dimension is made from `taps` old ones.
struct Filter {
  int64_t count = 1, taps = 1;
  /// The old position for a tap. It moves evenly with the new one, but for rounding, and grows with
  /// the tap. One outside the input stands for the nearest edge.
  std::function<double(int64_t position, int64_t tap)> neighbour;
  /// If empty, there is one tap, which is copied.
  std::function<double(int64_t position, int64_t tap)> weight;
};

/// `x`, which is not empty, filtered along `dim`, and stored as `dtype`, which has the same lanes.
/// Where the old and new lengths share a factor, a tile reads only its own part and a halo.
View resample(Lowering& lowering, const View& x, int dim, const Filter& filter, DType dtype);

}  // namespace smaug
