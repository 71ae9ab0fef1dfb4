#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace smaug {

using Dims = std::vector<int64_t>;

/// The most dimensions of a tensor, and the most axes of a nest.
constexpr int kMaxRank = 12;
/// The most elements of a tensor.
constexpr int64_t kMaxElements = int64_t{1} << 48;

/// Sizes or strides where allocation would cost too much. The rank is kept beside it.
using Extents = std::array<int64_t, kMaxRank>;

constexpr int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t roundUp(int64_t a, int64_t b) { return ceilDiv(a, b) * b; }

/// The number of elements. Refuses negative sizes, and ranks or products past the limits.
int64_t product(const Dims& dims);
/// Row-major strides, in elements.
Dims denseStrides(const Dims& dims);
/// NumPy's rule. Refuses sizes that do not agree.
Dims broadcastDims(const Dims& a, const Dims& b);
/// Counts a negative `axis` from the end, and refuses one outside `rank`.
int normalizeAxis(int64_t axis, int rank);
/// "1x3x224x224", or "scalar".
std::string toString(const Dims& dims);

/// What the dimensions mean, for formats that say so. Operators take this from their attributes.
enum class Layout : uint8_t { Any, NCHW, NHWC, NC, CN, NCT, NTC, N };

struct Shape {
  Dims dims;
  Layout layout = Layout::Any;
  /// If positive, the last dimension is stored rounded up to a multiple of this.
  int alignment = 0;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims(dims) {}
  Shape(Dims dims, Layout layout = Layout::Any, int alignment = 0)
      : dims(std::move(dims)), layout(layout), alignment(alignment) {}

  int rank() const { return static_cast<int>(dims.size()); }
  int64_t operator[](int dim) const { return dims[dim]; }
  int64_t size() const { return product(dims); }
  /// The dimensions as stored, alignment included.
  Dims storageDims() const;
  int64_t storageSize() const { return product(storageDims()); }
  bool operator==(const Shape&) const = default;
};

}  // namespace smaug
