#pragma once

#include "core/vector.h"
#include "operators/kernels/windows.h"

namespace smaug {

/// The weights of a convolution in one tile. The input gives the numbers of taps, channels and
/// groups; each group has `columns` output channels.
struct Filters {
  const std::byte* data = nullptr;
  DType dtype = DType::Float32;
  int64_t columns = 1;
  int64_t columnStride = 0, channelStride = 0, groupStride = 0;
  std::array<int64_t, kWindowDims> tapStrides{};
  /// Null if all are zero. A column's is at group x zeroGroupStride + column x zeroColumnStride.
  const int64_t* zeroPoints = nullptr;
  int64_t zeroGroupStride = 0, zeroColumnStride = 0;

  int64_t zeroPoint(int64_t group, int64_t column) const {
    return zeroPoints ? zeroPoints[group * zeroGroupStride + column * zeroColumnStride] : 0;
  }
};

/// Accumulators: a row of consecutive lanes for each window.
struct Sums {
  std::byte* data = nullptr;
  DType dtype = DType::Float32;
  int64_t rowStride = 0;
  /// Overwrite them, rather than add to them.
  bool first = true;
};

/// sums[window, group, column] += (input - zeroPoint) x (filters - their zero point), over all taps
/// and channels; padding adds nothing. The input's channels are {1, groups, channels of a group}.
/// Integer sums are exact, and wrap. Large tiles are shared among threads.
void convolve(const Windows& input, int64_t zeroPoint, const Filters& filters, const Sums& sums,
              Isa isa = hostIsa());

/// The left side of a matrix product, as the input of convolve.
inline Windows matrixRows(const std::byte* data, DType dtype, Steps rows, Steps depth) {
  Windows windows{data, dtype};
  windows.along.back() = {.size = rows.count, .stride = rows.stride, .count = rows.count};
  windows.channels.back() = {depth.count, depth.stride};
  return windows;
}

}  // namespace smaug
