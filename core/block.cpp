#include "core/block.h"

#include <cstring>
#include <numeric>

#include "core/error.h"
#include "core/lanes.h"
#include "core/parallel.h"
#include "core/vector.h"
#include "core/walk.h"

namespace smaug {
namespace {

constexpr int kTarget = 0, kSource = 1;
/// In bytes, and in elements.
constexpr int64_t kLongRow = 8192, kTinyPlane = 32;

/// One plane of a copy.
struct Plane {
  std::byte* target;
  const std::byte* source;
  Rows to, from;
};

template <int kBytes>
void copyRowsBy(const Plane& plane, int64_t elementBytes) {
  const int64_t bytes = plane.to.length * elementBytes, rows = plane.to.count;
  const int64_t toPitch = plane.to.pitch * elementBytes,
                fromPitch = plane.from.pitch * elementBytes;
  // The CPU does not fetch ahead from one row to the next by itself.
  const int64_t ahead = ceilDiv(kLongRow, bytes) * fromPitch;
  vectorised([=, to = plane.target, from = plane.source] {
    for (int64_t row = 0; row < rows; ++row) {
      std::byte* out = to + row * toPitch;
      const std::byte* in = from + row * fromPitch;
      const auto copy = [=](int64_t at) {
        if constexpr (kBytes == 64) __builtin_prefetch(in + at + ahead, 0, 2);
        std::memcpy(out + at, in + at, kBytes);
      };
      for (int64_t at = 0; at + kBytes < bytes; at += kBytes) copy(at);
      copy(bytes - kBytes);
    }
  });
}

/// Tiles have many short rows, for which a call to memcpy each costs more than the copy.
void copyRows(const Plane& plane, int64_t elementBytes) {
  const int64_t bytes = plane.to.length * elementBytes;
  if (bytes > kLongRow) {
    for (int64_t row = 0; row < plane.to.count; ++row)
      std::memcpy(plane.target + row * plane.to.pitch * elementBytes,
                  plane.source + row * plane.from.pitch * elementBytes, bytes);
  } else if (bytes >= 64) {
    copyRowsBy<64>(plane, elementBytes);
  } else if (bytes >= 16) {
    copyRowsBy<16>(plane, elementBytes);
  } else if (bytes >= 4) {
    copyRowsBy<4>(plane, elementBytes);
  } else {
    copyRowsBy<1>(plane, elementBytes);
  }
}

/// Transposes a square whose rows are 16 bytes long, by repeated interleaving.
template <class T>
void transposeSquare(T* out, int64_t outPitch, const T* in, int64_t inPitch) {
  constexpr int kSide = 16 / sizeof(T);
  using Row [[gnu::vector_size(16)]] = T;
  [&]<int... I>(std::integer_sequence<int, I...>) {
    Row rows[kSide], next[kSide];
    (std::memcpy(&rows[I], in + I * inPitch, 16), ...);
#pragma GCC unroll 4
    for (int width = 1; width < kSide; width *= 2) {
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        const Row a = rows[i], b = rows[i + kSide / 2];
        next[2 * i] = __builtin_shufflevector(a, b, (I / 2 + I % 2 * kSide)...);
        next[2 * i + 1] = __builtin_shufflevector(a, b, (kSide / 2 + I / 2 + I % 2 * kSide)...);
      }
      ((rows[I] = next[I]), ...);
    }
    (std::memcpy(out + I * outPitch, &rows[I], 16), ...);
  }
  (std::make_integer_sequence<int, kSide>{});
}

template <class T>
void copyStrided(const Plane& plane) {
  constexpr int64_t kSide = 16 / sizeof(T), kBand = 64 / sizeof(T);
  T* out = reinterpret_cast<T*>(plane.target);
  const T* in = reinterpret_cast<const T*>(plane.source);
  const Rows to = plane.to, from = plane.from;
  const bool transposes = to.stride == 1 && from.pitch == 1;
  const int64_t squareRows = transposes ? to.count / kSide * kSide : 0;
  const int64_t squareLength = to.length / kSide * kSide;
  // A band reads whole cache lines of the source.
  for (int64_t band = 0; band < squareRows; band += kBand)
    for (int64_t i = 0; i < squareLength; i += kSide)
      for (int64_t row = band; row < std::min(band + kBand, squareRows); row += kSide)
        transposeSquare(out + row * to.pitch + i, to.pitch, in + row + i * from.stride,
                        from.stride);
  for (int64_t row = 0; row < to.count; ++row)
    for (int64_t i = row < squareRows ? squareLength : 0; i < to.length; ++i)
      out[row * to.pitch + i * to.stride] = in[row * from.pitch + i * from.stride];
}

void convertPlane(const Plane& plane, DType toType, DType fromType) {
  constexpr int64_t kChunk = 1024;
  alignas(64) int64_t lanes[kChunk];
  const int64_t length = std::min(plane.to.length, kChunk), count = kChunk / length;
  for (int64_t row = 0; row < plane.to.count; row += count) {
    for (int64_t i = 0; i < plane.to.length; i += length) {
      Rows to = plane.to, from = plane.from;
      to.count = from.count = std::min(count, plane.to.count - row);
      to.length = from.length = std::min(length, plane.to.length - i);
      widenRows(lanes, plane.source + (row * from.pitch + i * from.stride) * bytesOf(fromType),
                fromType, from);
      narrowRows(plane.target + (row * to.pitch + i * to.stride) * bytesOf(toType), toType, lanes,
                 to);
    }
  }
}

void copyPlane(const Plane& plane, DType toType, DType fromType) {
  if (toType != fromType) return convertPlane(plane, toType, fromType);
  if (plane.to.stride == 1 && plane.from.stride == 1) return copyRows(plane, bytesOf(toType));
  visitWidth(toType, [&]<class T>() { copyStrided<T>(plane); });
}

/// In the target's storage order, with the source's contiguous dimension as rows if it has another.
Walk<2> walkOf(const Block& target, const Block& source) {
  std::array<int, kMaxRank> order;
  for (int dim = 0; dim < target.rank; ++dim) {
    int at = dim;
    for (; at > 0 && std::abs(target.strides[order[at - 1]]) >= std::abs(target.strides[dim]); --at)
      order[at] = order[at - 1];
    order[at] = dim;
  }
  Walk<2> walk;
  for (int i = 0; i < target.rank; ++i)
    walk.addOuter(target.dims[order[i]], {target.strides[order[i]], source.strides[order[i]]});
  walk.makePlanar();
  for (int dim = 2; dim < walk.rank; ++dim)
    if (walk.steps[dim][kSource] == 1 && walk.steps[0][kSource] > 1) walk.useAsRows(dim);
  // Tiny planes would spend their time on getting started.
  if (walk.sizes[0] * walk.sizes[1] < kTinyPlane)
    walk.useAsRows(std::max_element(&walk.sizes[1], &walk.sizes[walk.rank - 1] + 1) -
                   &walk.sizes[0]);
  return walk;
}

}  // namespace

Block Block::dense(void* data, DType dtype, int rank, const Box& region) {
  Block block{static_cast<std::byte*>(data), dtype, rank};
  int64_t stride = 1;
  for (int dim = rank - 1; dim >= 0; --dim) {
    block.dims[dim] = region[dim].size();
    block.origin[dim] = region[dim].begin;
    block.strides[dim] = stride;
    stride *= block.dims[dim];
  }
  return block;
}

int64_t Block::size() const {
  return std::accumulate(dims.begin(), dims.begin() + rank, int64_t{1}, std::multiplies{});
}

Block Block::part(const Box& region) const {
  Block result = *this;
  int64_t offset = 0;
  for (int dim = 0; dim < rank; ++dim) {
    offset += (region[dim].begin - origin[dim]) * strides[dim];
    result.origin[dim] = region[dim].begin;
    result.dims[dim] = region[dim].size();
  }
  if (result.size() > 0) result.data += offset * bytesOf(dtype);
  return result;
}

void copyBlock(const Block& target, const Block& source) {
  SMAUG_CHECK(target.rank == source.rank && laneOf(target.dtype) == laneOf(source.dtype));
  SMAUG_CHECK(std::equal(&target.dims[0], &target.dims[0] + target.rank, &source.dims[0]));
  if (target.size() == 0) return;
  const Walk<2> walk = walkOf(target, source);
  const int toBytes = bytesOf(target.dtype), fromBytes = bytesOf(source.dtype);
  const int64_t length = walk.sizes[0], rows = walk.sizes[1];
  const auto copyRange = [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin / rows; plane * rows < end; ++plane) {
      const int64_t first = std::max<int64_t>(begin - plane * rows, 0);
      const int64_t count = std::min(end - plane * rows, rows) - first;
      const auto offsets = walk.offsetsOf(plane);
      const Rows to{count, length, walk.steps[1][kTarget], walk.steps[0][kTarget]};
      const Rows from{count, length, walk.steps[1][kSource], walk.steps[0][kSource]};
      copyPlane({target.data + (offsets[kTarget] + first * to.pitch) * toBytes,
                 source.data + (offsets[kSource] + first * from.pitch) * fromBytes, to, from},
                target.dtype, source.dtype);
    }
  };
  parallelFor(walk.planes() * rows, 1 + 0.04 * double(length * toBytes), std::cref(copyRange));
}

const void* denseLanes(const Block& block, std::vector<std::byte>& spare) {
  Block lanes = block;
  lanes.dtype = laneOf(block.dtype);
  bool same = lanes.dtype == block.dtype;
  int64_t stride = 1;
  for (int dim = block.rank - 1; dim >= 0; stride *= block.dims[dim--]) {
    same &= block.dims[dim] == 1 || block.strides[dim] == stride;
    lanes.strides[dim] = stride;
  }
  if (same) return block.data;
  spare.resize(std::max<size_t>(spare.size(), stride * bytesOf(lanes.dtype)));
  lanes.data = spare.data();
  copyBlock(lanes, block);
  return lanes.data;
}

}  // namespace smaug
