#pragma once

#include <algorithm>
#include <cstdint>

#include "core/shape.h"

namespace smaug {

/// Positions from `begin` up to, but not including, `end`.
struct Interval {
  int64_t begin = 0, end = 0;

  constexpr int64_t size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  /// The part inside `bounds`; an empty one lies at the nearer bound.
  constexpr Interval clippedTo(Interval bounds) const {
    const int64_t from = std::clamp(begin, bounds.begin, bounds.end);
    return {from, std::clamp(end, from, bounds.end)};
  }
  constexpr bool overlaps(Interval other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Interval&) const = default;
};

/// An interval for each axis of a nest, or for each dimension of a tensor.
using Box = std::array<Interval, kMaxRank>;

/// How one dimension of a tensor follows the axes of a nest:
/// position = offset + step x axis + dilation x tap. Either axis may be absent (-1).
/// Steps and dilations are positive; a reversed view gives the other direction.
struct Index {
  int axis = -1;
  int64_t step = 1;
  int tap = -1;
  int64_t dilation = 1;
  int64_t offset = 0;

  constexpr Index() = default;
  constexpr Index(int axis) : axis(axis) {}
  /// A window that moves `step` for each `axis`, and starts `padding` before the tensor.
  static constexpr Index window(int axis, int64_t step, int tap, int64_t dilation,
                                int64_t padding) {
    Index index(axis);
    index.step = step;
    index.tap = tap;
    index.dilation = dilation;
    index.offset = -padding;
    return index;
  }

  /// The positions that a tile touches, halo included, clipped to a dimension of `extent`.
  constexpr Interval reach(Interval along, Interval taps, int64_t extent) const {
    const int64_t first = offset + step * along.begin + dilation * taps.begin;
    const int64_t last = offset + step * (along.end - 1) + dilation * (taps.end - 1);
    return Interval{first, last + 1}.clippedTo({0, extent});
  }
  constexpr Interval reach(const Box& tile, int64_t extent) const {
    return reach(axis < 0 ? Interval{0, 1} : tile[axis], tap < 0 ? Interval{0, 1} : tile[tap],
                 extent);
  }
  bool operator==(const Index&) const = default;
};

/// A range cut into tiles of `size`. The first may have another size; the last takes what remains.
struct Cut {
  Interval range;
  int64_t size = 1;
  int64_t first = size;
  /// The most that the last tile takes: no less than `size`.
  int64_t last = size;

  constexpr int64_t count() const {
    return range.size() <= first
               ? 1
               : 2 + ceilDiv(std::max<int64_t>(range.size() - first - last, 0), size);
  }
  constexpr Interval operator[](int64_t tile) const {
    const int64_t end = range.begin + first + tile * size;
    if (tile == 0) return {range.begin, std::min(end, range.end)};
    return {end - size, end - size + last >= range.end ? range.end : end};
  }
};

}  // namespace smaug
