#pragma once

#include <span>

#include "core/block.h"
#include "operators/kernels/scratch.h"

namespace smaug {

/// The batch, and up to three spatial dimensions.
constexpr int kWindowDims = 4;

/// Windows that slide along one dimension: tap t of window i is at start + i x step + t x dilation.
/// Positions outside [0, size) are padding.
struct Window {
  int64_t size = 1, stride = 0;
  int64_t count = 1, step = 1;
  int64_t taps = 1, dilation = 1;
  int64_t start = 0;

  /// From the first tap of the first window to the last tap of the last.
  int64_t span() const { return (count - 1) * step + (taps - 1) * dilation + 1; }
};

/// The input of a convolution or pool in one tile. A matrix is the case of one tap.
struct Windows {
  struct Channels {
    int64_t size = 1, stride = 0;
  };

  const std::byte* data = nullptr;
  DType dtype = DType::Float32;
  std::array<Window, kWindowDims> along{};
  /// What lies at each position, outermost first.
  std::array<Channels, 3> channels{};

  /// `input`, whose first dimensions follow `index` over the tile `axes`. Sets no channels.
  static Windows of(const Block& input, std::span<const Index> index, const Box& axes);

  int64_t count() const;
  int64_t taps() const;
  int64_t channelCount() const { return channels[0].size * channels[1].size * channels[2].size; }
};

/// Windows cut into pieces of consecutive ones, each small enough to stay in a cache.
class Pieces {
 public:
  Pieces(const Windows& whole, int64_t mostWindows);

  struct Piece {
    Windows windows;
    /// The number of windows before it.
    int64_t first = 0;
  };
  int64_t count() const { return outer_ * cut_.count(); }
  Piece operator[](int64_t piece) const;

 private:
  const Windows& whole_;
  /// Dimensions before `dim_` are taken a window at a time, and those after it whole.
  int dim_ = kWindowDims - 1;
  int64_t outer_ = 1, inner_ = 1;
  Cut cut_;
};

/// Gives `windows` elements of type `dtype`, consecutive channels and no padding: each tap is
/// an element, and the first is at `data`. Padding becomes `fill`, and then `zeroPoint` is
/// subtracted from integers. Makes a copy in `scratch` unless the input is already like that;
/// `alwaysCopy` is for callers that read past the end.
void stage(Windows& windows, DType dtype, double fill, int64_t zeroPoint, Scratch& scratch,
           bool alwaysCopy = false);

/// `count` positions, `stride` elements apart.
struct Steps {
  int64_t count = 1, stride = 0;
};
/// The offset of each point of a grid, in row-major order.
std::span<const int64_t> gridOffsets(const std::array<Steps, kWindowDims>& grid, Scratch& scratch);
/// The offset of each staged window, and of each tap within one.
std::span<const int64_t> windowOffsets(const Windows& windows, Scratch& scratch);
std::span<const int64_t> tapOffsets(const Windows& windows, Scratch& scratch);

/// Converts consecutive elements: floats to their lanes; integers, less `zeroPoint`, to uint8,
/// int16, int32 or int64.
void convertElements(void* target, DType to, const void* source, DType from, int64_t count,
                     int64_t zeroPoint = 0);

}  // namespace smaug
