#pragma once

#include <algorithm>

#include "core/shape.h"

namespace smaug {

/// A loop nest over up to `kArrays` strided arrays at once, in as few dimensions as their strides
/// allow. Dimension 0 is the innermost.
template <int kArrays>
struct Walk {
  using Steps = std::array<int64_t, kArrays>;

  int arrays = kArrays;
  int rank = 0;
  Extents sizes;
  std::array<Steps, kMaxRank> steps;

  /// Adds a dimension outside the others, or joins it to the last.
  void addOuter(int64_t size, const Steps& strides) {
    if (size == 1) return;
    bool joins = rank > 0;
    for (int i = 0; joins && i < arrays; ++i)
      joins = strides[i] == steps[rank - 1][i] * sizes[rank - 1];
    if (joins) {
      sizes[rank - 1] *= size;
    } else {
      addApart(size, strides);
    }
  }

  /// Adds a dimension outside the others, whatever its size and strides.
  void addApart(int64_t size, const Steps& strides) {
    sizes[rank] = size;
    std::copy_n(strides.begin(), arrays, steps[rank++].begin());
  }

  /// Adds dimensions of size one until there are two.
  void makePlanar() {
    for (; rank < 2; ++rank) {
      sizes[rank] = 1;
      steps[rank].fill(rank == 0 ? 1 : 0);
    }
  }

  /// Makes dimension `dim` the second innermost.
  void useAsRows(int dim) {
    std::swap(sizes[1], sizes[dim]);
    std::swap(steps[1], steps[dim]);
  }

  /// The number of planes of the two innermost dimensions.
  int64_t planes() const {
    int64_t count = 1;
    for (int dim = 2; dim < rank; ++dim) count *= sizes[dim];
    return count;
  }

  /// Where a plane starts in each array.
  Steps offsetsOf(int64_t plane) const {
    Steps offsets{};
    for (int dim = 2; dim < rank && plane > 0; plane /= sizes[dim++])
      for (int i = 0; i < arrays; ++i) offsets[i] += plane % sizes[dim] * steps[dim][i];
    return offsets;
  }
};

}  // namespace smaug
