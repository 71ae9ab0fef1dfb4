#pragma once

#include <cstddef>

#include "core/dtype.h"
#include "core/region.h"

namespace smaug {

/// Strided elements in memory that someone else owns: part of a tensor, or of a scratchpad.
/// Strides count elements, and may be zero or negative.
struct Block {
  std::byte* data = nullptr;
  DType dtype = DType::Float32;
  int rank = 0;
  Extents dims{};
  Extents strides{};
  /// Where the first element lies in the whole tensor.
  Extents origin{};

  /// A row-major block that holds `region` of a tensor.
  static Block dense(void* data, DType dtype, int rank, const Box& region);

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
  int64_t size() const;
  /// The part that holds `region`, which is given in the whole tensor's positions.
  Block part(const Box& region) const;
};

/// Copies between blocks of equal sizes that do not overlap. Their types may differ if they have
/// the same lanes, as fp16 and fp32 or int8 and int32 do.
void copyBlock(const Block& target, const Block& source);

/// `block` as row-major lanes: its own memory if it is that already, else a copy in `spare`.
const void* denseLanes(const Block& block, std::vector<std::byte>& spare);

}  // namespace smaug
