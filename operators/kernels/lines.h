#pragma once

#include "core/block.h"

namespace smaug {

/// The lines of blocks along one dimension, numbered in row-major order of the other dimensions.
struct Lines {
  /// The sizes of the other dimensions are taken from `shape`.
  const Block& shape;
  int dim;

  int64_t count() const {
    int64_t lines = 1;
    for (int d = 0; d < shape.rank; ++d) lines *= d == dim ? 1 : shape.dims[d];
    return lines;
  }

  /// The elements from the start of `block` to that of a line.
  int64_t offset(const Block& block, int64_t line) const {
    int64_t elements = 0;
    for (int d = shape.rank - 1; line > 0; --d) {
      if (d == dim) continue;
      elements += line % shape.dims[d] * block.strides[d];
      line /= shape.dims[d];
    }
    return elements;
  }

  /// A line of `block` as consecutive lanes, which `spare` holds unless the block does.
  template <class T>
  const T* read(const Block& block, int64_t line, std::vector<T>& spare) const {
    const std::byte* first = block.data + offset(block, line) * bytesOf(block.dtype);
    if (block.dtype == dtypeOf<T>() && block.strides[dim] == 1)
      return reinterpret_cast<const T*>(first);
    spare.resize(block.dims[dim]);
    widen(spare.data(), first, block.dtype, block.dims[dim], block.strides[dim]);
    return spare.data();
  }
};

}  // namespace smaug
