#pragma once

#include <optional>

#include "core/tensor.h"

namespace smaug {

/// A tensor as a strided window on a workload's buffer. Making one moves no data.
/// A per-channel quantisation survives `permute` and is dropped by the other changes.
struct View {
  int buffer = -1;
  DType dtype = DType::Float32;
  Dims dims;
  Dims strides;
  int64_t offset = 0;
  QuantizationPtr quantization;

  /// False for an optional input that was left out.
  explicit operator bool() const { return buffer >= 0; }
  int rank() const { return static_cast<int>(dims.size()); }
  int64_t size() const { return product(dims); }
  TensorType type() const { return {dims, dtype, quantization}; }

  /// Dimension i of the result is dimension `order[i]` of this view.
  View permute(const Dims& order) const;
  /// Takes dimension `from` out and puts it back at `to`. Both may be negative.
  View moveDim(int from, int to) const;
  /// `count` positions along `dim`, from `start`, `step` apart. The step may be negative.
  View slice(int dim, int64_t start, int64_t count, int64_t step = 1) const;
  /// One position along `dim`, which is dropped.
  View select(int dim, int64_t position) const;
  /// Adds a dimension of size one.
  View unsqueeze(int dim) const;
  /// Repeats elements by NumPy's rule.
  View broadcast(const Dims& target) const;
  /// The same row-major sequence with other dimensions, if strides can express it.
  std::optional<View> tryReshape(const Dims& target) const;
  View withQuantization(QuantizationPtr other) const;

  /// The dimensions from the one with the longest stride to the one with the shortest.
  Dims storageOrder() const;
  /// The buffer's elements from the first that the view touches to the last.
  Interval span() const;
  /// The view's elements, given the address of its buffer.
  Block on(std::byte* base) const;
  bool sameElements(const View& other) const;
};

}  // namespace smaug
