#include "operators/kernels/windows.h"

#include <cstring>

#include "core/error.h"
#include "core/vector.h"

namespace smaug {
namespace {

constexpr int kRank = kWindowDims + 3;

/// Windows that skip most positions are staged side by side, rather than with the gaps.
bool isSparse(const Window& window) { return window.count * window.taps < window.span(); }

bool isPadded(const Windows& windows) {
  return std::ranges::any_of(windows.along, [](const Window& window) {
    return window.start < 0 || window.start + window.span() > window.size;
  });
}

bool hasConsecutiveChannels(const Windows& windows) {
  int64_t next = 1;
  for (int i = 2; i >= 0; --i) {
    if (windows.channels[i].size > 1 && windows.channels[i].stride != next) return false;
    next *= windows.channels[i].size;
  }
  return true;
}

/// `windows` as they lie in a row-major copy of what they touch, padding included.
Windows denseLayout(Windows windows) {
  int64_t stride = 1;
  for (int i = 2; i >= 0; --i) {
    windows.channels[i].stride = stride;
    stride *= windows.channels[i].size;
  }
  for (int dim = kWindowDims - 1; dim >= 0; --dim) {
    Window& window = windows.along[dim];
    if (isSparse(window)) window.step = window.taps, window.dilation = 1;
    window.size = window.span();
    window.start = 0;
    window.stride = stride;
    require(window.size <= kMaxElements / stride, "the windows of one tile cover too much padding");
    stride *= window.size;
  }
  return windows;
}

bool liesLike(const Windows& windows, const Windows& dense) {
  for (int dim = 0; dim < kWindowDims; ++dim) {
    const Window &a = windows.along[dim], &b = dense.along[dim];
    if (isSparse(a) || (b.size > 1 && a.stride != b.stride)) return false;
  }
  return true;
}

Block blockOf(const Windows& windows) {
  Block block{const_cast<std::byte*>(windows.data), windows.dtype, kRank};
  for (int dim = 0; dim < kWindowDims; ++dim) block.strides[dim] = windows.along[dim].stride;
  for (int i = 0; i < 3; ++i) {
    block.dims[kWindowDims + i] = windows.channels[i].size;
    block.strides[kWindowDims + i] = windows.channels[i].stride;
  }
  return block;
}

/// Copies the taps that are not padding: along each dimension one range, or one for each tap.
void copyTaps(Block& target, Block& source, const Windows& windows, int dim) {
  if (dim == kWindowDims) return copyBlock(target, source);
  const Window& window = windows.along[dim];
  const bool sparse = isSparse(window);
  const int64_t ranges = sparse ? window.taps : 1, step = sparse ? window.step : 1;
  const int64_t count = sparse ? window.count : window.span();
  std::byte *const to = target.data, *const from = source.data;
  const int64_t stride = target.strides[dim];
  target.strides[dim] = stride * ranges;
  source.strides[dim] = window.stride * step;
  for (int64_t tap = 0; tap < ranges; ++tap) {
    const int64_t first = window.start + tap * window.dilation;
    const int64_t begin = ceilDiv(std::max<int64_t>(-first, 0), step);
    const int64_t end = std::min(count, ceilDiv(std::max<int64_t>(window.size - first, 0), step));
    if (begin >= end) continue;
    target.dims[dim] = source.dims[dim] = end - begin;
    target.data = to + (tap + begin * ranges) * stride * bytesOf(target.dtype);
    source.data = from + (first + begin * step) * window.stride * bytesOf(source.dtype);
    copyTaps(target, source, windows, dim + 1);
  }
  target.strides[dim] = stride;
}

void fillElements(std::byte* data, DType dtype, int64_t count, double value) {
  const int64_t size = bytesOf(dtype);
  if (value == 0 || size == 1) {
    std::memset(data, static_cast<int>(value), count * size);
    return;
  }
  visitLane(dtype, [&]<class T>() {
    // The largest int64 is no double: it rounds up, out of range.
    const bool largest = std::is_integral_v<T> && value >= 0x1p63;
    const T lane = largest ? std::numeric_limits<T>::max() : static_cast<T>(value);
    narrow(data, dtype, &lane, 1);
  });
  for (int64_t done = 1; done < count; done *= 2)
    std::memcpy(data + done * size, data, std::min(done, count - done) * size);
}

template <class To, class From>
void subtract(To* __restrict target, const From* __restrict source, int64_t count, To zeroPoint) {
  for (int64_t i = 0; i < count; ++i)
    target[i] = static_cast<To>(static_cast<std::make_unsigned_t<To>>(source[i]) - zeroPoint);
}

template <class To>
void convertIntegers(void* target, const void* source, DType from, int64_t count, int64_t zero) {
  const auto read = [&]<class From>(From) {
    vectorised([=] {
      subtract(static_cast<To*>(target), static_cast<const From*>(source), count,
               static_cast<To>(zero));
    });
  };
  switch (from) {
    case DType::Int4:
    case DType::Int8: return read(int8_t{});
    case DType::Bool:
    case DType::UInt8: return read(uint8_t{});
    case DType::Int16: return read(int16_t{});
    case DType::UInt16: return read(uint16_t{});
    case DType::Int32: return read(int32_t{});
    case DType::UInt32: return read(uint32_t{});
    default: return read(int64_t{});
  }
}

}  // namespace

Windows Windows::of(const Block& input, std::span<const Index> index, const Box& axes) {
  Windows windows{input.data, input.dtype};
  for (size_t dim = 0; dim < index.size(); ++dim) {
    const Index& at = index[dim];
    const Interval along = axes[at.axis], taps = at.tap < 0 ? Interval{0, 1} : axes[at.tap];
    windows.along[kWindowDims - index.size() + dim] = {
        .size = input.dims[dim],
        .stride = input.strides[dim],
        .count = along.size(),
        .step = along.size() > 1 ? at.step : 1,
        .taps = taps.size(),
        .dilation = taps.size() > 1 ? at.dilation : 1,
        .start = at.offset + at.step * along.begin + at.dilation * taps.begin - input.origin[dim]};
  }
  return windows;
}

int64_t Windows::count() const {
  return along[0].count * along[1].count * along[2].count * along[3].count;
}

int64_t Windows::taps() const {
  return along[0].taps * along[1].taps * along[2].taps * along[3].taps;
}

Pieces::Pieces(const Windows& whole, int64_t mostWindows) : whole_(whole) {
  while (dim_ > 0 && inner_ * whole.along[dim_].count <= mostWindows)
    inner_ *= whole.along[dim_--].count;
  for (int dim = 0; dim < dim_; ++dim) outer_ *= whole.along[dim].count;
  const int64_t count = whole.along[dim_].count;
  const int64_t parts = ceilDiv(count, std::max<int64_t>(mostWindows / inner_, 1));
  cut_ = {{0, count}, ceilDiv(count, parts)};
}

Pieces::Piece Pieces::operator[](int64_t piece) const {
  int64_t outer = piece / cut_.count();
  Interval range = cut_[piece % cut_.count()];
  Piece result{whole_, (outer * cut_.range.end + range.begin) * inner_};
  for (int dim = dim_; dim >= 0; --dim) {
    Window& window = result.windows.along[dim];
    if (dim < dim_) {
      range = {outer % window.count, outer % window.count + 1};
      outer /= window.count;
    }
    window.start += range.begin * window.step;
    window.count = range.size();
  }
  return result;
}

void stage(Windows& windows, DType dtype, double fill, int64_t zeroPoint, Scratch& scratch,
           bool alwaysCopy) {
  const bool padded = isPadded(windows), readable = !padded && hasConsecutiveChannels(windows);
  if (readable) {
    for (Window& window : windows.along) {
      if (window.start == 0) continue;
      windows.data += window.start * window.stride * bytesOf(windows.dtype);
      window.size -= std::exchange(window.start, 0);
    }
    if (dtype == windows.dtype && zeroPoint == 0 && !alwaysCopy) return;
  }

  Windows dense = denseLayout(windows);
  const int64_t size = dense.along[0].size * dense.along[0].stride;
  const bool copies = !readable || !liesLike(windows, dense);
  if (copies) {
    if (isFloat(dtype)) dense.dtype = dtype;
    std::byte* copy = scratch.take(size * bytesOf(dense.dtype));
    dense.data = copy;
    if (padded) fillElements(copy, dense.dtype, size, fill);
    Block target = blockOf(dense), source = blockOf(windows);
    copyTaps(target, source, windows, 0);
  }
  windows = dense;
  if (copies && dense.dtype == dtype && zeroPoint == 0) return;
  std::byte* converted = scratch.take(size * bytesOf(dtype));
  convertElements(converted, dtype, dense.data, dense.dtype, size, zeroPoint);
  windows.data = converted;
  windows.dtype = dtype;
}

std::span<const int64_t> gridOffsets(const std::array<Steps, kWindowDims>& grid, Scratch& scratch) {
  static constexpr int64_t kOnePoint[] = {0};
  // A copy, which no store below can change.
  const auto [a, b, c, d] = grid;
  const int64_t count = a.count * b.count * c.count * d.count;
  if (count == 1) return kOnePoint;
  int64_t* const offsets = scratch.take<int64_t>(count);
  int64_t* next = offsets;
  for (int64_t i = 0; i < a.count; ++i)
    for (int64_t j = 0; j < b.count; ++j)
      for (int64_t k = 0; k < c.count; ++k)
        for (int64_t l = 0; l < d.count; ++l)
          *next++ = i * a.stride + j * b.stride + k * c.stride + l * d.stride;
  return {offsets, next};
}

std::span<const int64_t> windowOffsets(const Windows& windows, Scratch& scratch) {
  std::array<Steps, kWindowDims> grid;
  std::ranges::transform(windows.along, grid.begin(), [](const Window& window) {
    return Steps{window.count, window.step * window.stride};
  });
  return gridOffsets(grid, scratch);
}

std::span<const int64_t> tapOffsets(const Windows& windows, Scratch& scratch) {
  std::array<Steps, kWindowDims> grid;
  std::ranges::transform(windows.along, grid.begin(), [](const Window& window) {
    return Steps{window.taps, window.dilation * window.stride};
  });
  return gridOffsets(grid, scratch);
}

void convertElements(void* target, DType to, const void* source, DType from, int64_t count,
                     int64_t zeroPoint) {
  switch (to) {
    case DType::UInt8: return convertIntegers<uint8_t>(target, source, from, count, zeroPoint);
    case DType::Int16: return convertIntegers<int16_t>(target, source, from, count, zeroPoint);
    case DType::Int32: return convertIntegers<int32_t>(target, source, from, count, zeroPoint);
    case DType::Int64: return convertIntegers<int64_t>(target, source, from, count, zeroPoint);
    default: SMAUG_CHECK(to == laneOf(from)); widen(target, source, from, count);
  }
}

}  // namespace smaug
