#pragma once

#include <iosfwd>

#include "core/workspace.h"

namespace smaug {

/// Visits the positions of a shape in row-major order, stepping over alignment padding.
///
///     for (TensorIndexIterator at(tensor.shape()); !at.end(); ++at) data[at.offset()] = 1;
class TensorIndexIterator {
 public:
  explicit TensorIndexIterator(const Shape& shape);

  bool end() const { return end_; }
  TensorIndexIterator& operator++();
  const Dims& position() const { return position_; }
  int64_t currentIndex(int dim) const { return position_.at(dim); }
  /// Of the element in storage.
  int64_t offset() const;

 private:
  Dims dims_, strides_, position_;
  bool end_;
};

// The copies need equal element types, and refuse to reach outside either tensor.
// `dest` and `src` may be the same tensor, and the two parts may overlap.

/// Copies the box of `regionSize` at `srcOrigin` to `destOrigin`.
void copyTensorRegion(const Tensor& dest, const Tensor& src, const Dims& destOrigin,
                      const Dims& srcOrigin, const Dims& regionSize);

/// Copies `copySize` elements in row-major order, from the origins on, stepping over alignment
/// padding. The two shapes may differ in sizes and in rank.
void copyTensorData(const Tensor& dest, const Tensor& src, const Dims& destOrigin,
                    const Dims& srcOrigin, int64_t copySize);

/// Copies `copySize` elements as they are stored, alignment padding included.
void copyRawTensorData(const Tensor& dest, const Tensor& src, int64_t destOffset, int64_t srcOffset,
                       int64_t copySize);

/// The elements of `tensor` in the storage of `shape`, which has as many. If neither has alignment
/// padding, they are shared.
Tensor withShape(const Tensor& tensor, Shape shape);

/// Joins tensors along `concatDim` as a new tensor of `workspace`. It has the first one's layout
/// and alignment, and their names joined by "-", replacing any tensor of that name.
NamedTensor& concatTensors(const std::vector<NamedTensor>& inputTensors, int concatDim,
                           Workspace& workspace);

/// Prints the element at `index` in storage, with enough digits to identify it.
void printTensorElement(std::ostream& out, const Tensor& tensor, int64_t index);
/// Prints the type, then the elements in nested brackets, a row on each line.
void writeTensorToOstream(std::ostream& out, const Tensor& tensor);

/// "(1, 8, 8, 3)"
std::ostream& operator<<(std::ostream& out, const Shape& shape);
/// "( 0 2 1 )"
std::ostream& operator<<(std::ostream& out, const TensorIndexIterator& iterator);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const NamedTensor& tensor);

}  // namespace smaug
