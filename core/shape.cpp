#include "core/shape.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/error.h"

namespace smaug {

int64_t product(const Dims& dims) {
  require(dims.size() <= kMaxRank, "a tensor has {} dimensions; the limit is {}", dims.size(),
          kMaxRank);
  // Empty dimensions count as one here, so that no stride of an empty tensor overflows either.
  int64_t count = 1;
  bool empty = false;
  for (const int64_t dim : dims) {
    if (dim < 0) fail("the shape {} has a negative size", toString(dims));
    empty |= dim == 0;
    if (__builtin_mul_overflow(count, std::max<int64_t>(dim, 1), &count) || count > kMaxElements)
      fail("the shape {} has more than the limit of 2^48 elements", toString(dims));
  }
  return empty ? 0 : count;
}

Dims denseStrides(const Dims& dims) {
  product(dims);
  Dims strides(dims.size(), 1);
  for (size_t dim = dims.size(); dim > 1; --dim)
    strides[dim - 2] = strides[dim - 1] * std::max<int64_t>(dims[dim - 1], 1);
  return strides;
}

Dims broadcastDims(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (size_t back = 1; back <= shorter.size(); ++back) {
    int64_t& size = result[result.size() - back];
    const int64_t other = shorter[shorter.size() - back];
    if (size != other && size != 1 && other != 1)
      fail("the shapes {} and {} do not broadcast", toString(a), toString(b));
    if (size == 1) size = other;
  }
  return result;
}

int normalizeAxis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "axis {} is outside a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::string toString(const Dims& dims) {
  return dims.empty() ? "scalar" : fmt::to_string(fmt::join(dims, "x"));
}

Dims Shape::storageDims() const {
  Dims stored = dims;
  if (alignment > 0 && !stored.empty() && size() > 0)
    stored.back() = roundUp(stored.back(), alignment);
  return stored;
}

}  // namespace smaug
