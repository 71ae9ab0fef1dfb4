#include "core/tensor_utils.h"

#include <algorithm>
#include <cstring>
#include <ostream>
#include <utility>

#include <fmt/format.h>

namespace smaug {
namespace {

void requireSameType(const Tensor& dest, const Tensor& src) {
  require(dest && src, "cannot copy to or from a tensor without storage");
  require(dest.dtype() == src.dtype(), "cannot copy {} to {}: the element types differ",
          toString(src.type()), toString(dest.type()));
}

Box checkedRegion(const Tensor& tensor, const Dims& origin, const Dims& size) {
  const Dims& dims = tensor.dims();
  bool inside = origin.size() == dims.size() && size.size() == dims.size();
  Box box{};
  for (size_t i = 0; inside && i < dims.size(); ++i) {
    inside = origin[i] >= 0 && size[i] >= 0 && size[i] <= dims[i] - origin[i];
    if (inside) box[i] = {origin[i], origin[i] + size[i]};
  }
  require(inside, "a region of {} at ({}) does not lie in {}", toString(size),
          fmt::join(origin, ", "), toString(tensor.type()));
  return box;
}

void requireRun(const Tensor& tensor, int64_t start, int64_t count, int64_t limit) {
  require(start >= 0 && count >= 0 && count <= limit - start,
          "{} elements from number {} on do not lie in {}, which has {}", count, start,
          toString(tensor.type()), limit);
}

/// The number of the element at `origin`, in row-major order without padding.
int64_t rankOf(const Tensor& tensor, const Dims& origin) {
  checkedRegion(tensor, origin, Dims(origin.size(), 1));
  int64_t number = 0;
  for (size_t i = 0; i < origin.size(); ++i) number = number * tensor.dims()[i] + origin[i];
  return number;
}

/// `src`, or a copy of it if writing to `dest` could change it.
Tensor apartFrom(const Tensor& dest, const Tensor& src) {
  const std::less<> before;
  if (!before(dest.data(), src.data() + src.byteSize()) ||
      !before(src.data(), dest.data() + dest.byteSize()))
    return src;
  Tensor copy = Tensor::uninitialized(src.type());
  std::memcpy(copy.data(), src.data(), src.byteSize());
  return copy;
}

/// Storage as runs of elements with padding between them. Without padding, it is one run.
struct Runs {
  int64_t length, stride;

  explicit Runs(const Shape& shape) : length(shape.size()), stride(length) {
    if (shape.storageSize() == length) return;
    length = shape.dims.back();
    stride = shape.storageDims().back();
  }
  int64_t offsetOf(int64_t element) const { return element / length * stride + element % length; }
  int64_t restOfRow(int64_t element) const { return length - element % length; }
};

void copyElements(const Tensor& dest, const Tensor& src, int64_t to, int64_t from, int64_t count) {
  const Runs destRuns(dest.shape()), srcRuns(src.shape());
  const int64_t each = bytesOf(src.dtype());
  for (int64_t run = 0; count > 0; to += run, from += run, count -= run) {
    run = std::min({count, destRuns.restOfRow(to), srcRuns.restOfRow(from)});
    std::memcpy(dest.data() + destRuns.offsetOf(to) * each,
                src.data() + srcRuns.offsetOf(from) * each, run * each);
  }
}

std::string elementText(const Tensor& tensor, int64_t index) {
  const std::byte* element = tensor.data() + index * bytesOf(tensor.dtype());
  return visitLane(tensor.dtype(), [&]<class T>() {
    T value{};
    widen(&value, element, tensor.dtype(), 1);
    if (tensor.dtype() == DType::UInt64) return fmt::to_string(static_cast<uint64_t>(value));
    return fmt::to_string(value);
  });
}

}  // namespace

TensorIndexIterator::TensorIndexIterator(const Shape& shape)
    : dims_(shape.dims),
      strides_(denseStrides(shape.storageDims())),
      position_(shape.rank()),
      end_(shape.size() == 0) {}

TensorIndexIterator& TensorIndexIterator::operator++() {
  for (auto dim = std::ssize(dims_) - 1; dim >= 0; --dim) {
    if (++position_[dim] < dims_[dim]) return *this;
    position_[dim] = 0;
  }
  end_ = true;
  return *this;
}

int64_t TensorIndexIterator::offset() const {
  int64_t offset = 0;
  for (size_t dim = 0; dim < dims_.size(); ++dim) offset += position_[dim] * strides_[dim];
  return offset;
}

void copyTensorRegion(const Tensor& dest, const Tensor& src, const Dims& destOrigin,
                      const Dims& srcOrigin, const Dims& regionSize) {
  requireSameType(dest, src);
  const Box to = checkedRegion(dest, destOrigin, regionSize);
  const Box from = checkedRegion(src, srcOrigin, regionSize);
  const Tensor source = apartFrom(dest, src);
  copyBlock(dest.block().part(to), source.block().part(from));
}

void copyTensorData(const Tensor& dest, const Tensor& src, const Dims& destOrigin,
                    const Dims& srcOrigin, int64_t copySize) {
  requireSameType(dest, src);
  const int64_t to = rankOf(dest, destOrigin), from = rankOf(src, srcOrigin);
  requireRun(dest, to, copySize, dest.size());
  requireRun(src, from, copySize, src.size());
  copyElements(dest, apartFrom(dest, src), to, from, copySize);
}

void copyRawTensorData(const Tensor& dest, const Tensor& src, int64_t destOffset, int64_t srcOffset,
                       int64_t copySize) {
  requireSameType(dest, src);
  requireRun(dest, destOffset, copySize, dest.shape().storageSize());
  requireRun(src, srcOffset, copySize, src.shape().storageSize());
  const int64_t each = bytesOf(src.dtype());
  std::memmove(dest.data() + destOffset * each, src.data() + srcOffset * each, copySize * each);
}

Tensor withShape(const Tensor& tensor, Shape shape) {
  const int64_t size = tensor.size();
  require(shape.size() == size, "{} cannot be seen as {}", toString(tensor.type()),
          toString(shape.dims));
  const bool isPadded = shape.storageSize() != size;
  TensorType type{std::move(shape), tensor.dtype(), tensor.type().quantization};
  if (!isPadded && tensor.shape().storageSize() == size) return {std::move(type), tensor.storage()};
  Tensor result = isPadded ? Tensor(std::move(type)) : Tensor::uninitialized(std::move(type));
  copyElements(result, tensor, 0, 0, size);
  return result;
}

NamedTensor& concatTensors(const std::vector<NamedTensor>& inputTensors, int concatDim,
                           Workspace& workspace) {
  require(!inputTensors.empty(), "there are no tensors to concatenate");
  const NamedTensor& first = inputTensors.front();
  const int dim = normalizeAxis(concatDim, first.shape().rank());
  TensorType type = first.type();
  type.shape.dims[dim] = 0;
  const Dims others = type.shape.dims;
  std::vector<std::string_view> names;
  for (const NamedTensor& input : inputTensors) {
    Dims dims = input.dims();
    if (dims.size() == others.size()) type.shape.dims[dim] += std::exchange(dims[dim], 0);
    require(dims == others && input.dtype() == first.dtype(),
            "cannot join '{}', which is {}, to '{}', which is {}, along dimension {}", input.name,
            toString(input.type()), first.name, toString(first.type()), dim);
    names.push_back(input.name);
  }

  const Tensor joined(type);
  const Dims start(others.size());
  Dims origin = start;
  for (const NamedTensor& input : inputTensors) {
    copyTensorRegion(joined, input, origin, start, input.dims());
    origin[dim] += input.dims()[dim];
  }
  return workspace.setTensor(fmt::to_string(fmt::join(names, "-")), joined);
}

void printTensorElement(std::ostream& out, const Tensor& tensor, int64_t index) {
  requireRun(tensor, index, 1, tensor ? tensor.shape().storageSize() : 0);
  out << elementText(tensor, index);
}

void writeTensorToOstream(std::ostream& out, const Tensor& tensor) {
  out << toString(tensor.type()) << '\n';
  if (!tensor || tensor.size() == 0) {
    out << "[]\n";
    return;
  }
  const int rank = tensor.shape().rank();
  // As many brackets open before an element as its position has zeros at the end.
  const auto bracketsBefore = [rank](const TensorIndexIterator& at) {
    int count = 0;
    while (count < rank && at.currentIndex(rank - 1 - count) == 0) ++count;
    return count;
  };
  out << std::string(rank, '[');
  for (TensorIndexIterator at(tensor.shape()); !at.end();) {
    out << elementText(tensor, at.offset());
    const int brackets = bracketsBefore(++at);
    out << std::string(brackets, ']');
    if (at.end() || brackets > 0) out << '\n';
    if (!at.end())
      out << std::string(brackets > 0 ? rank - brackets : 1, ' ') << std::string(brackets, '[');
  }
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << fmt::format("({})", fmt::join(shape.dims, ", "));
}

std::ostream& operator<<(std::ostream& out, const TensorIndexIterator& iterator) {
  return out << fmt::format("( {} )", fmt::join(iterator.position(), " "));
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  writeTensorToOstream(out, tensor);
  return out;
}

std::ostream& operator<<(std::ostream& out, const NamedTensor& tensor) {
  return out << tensor.name << ": " << static_cast<const Tensor&>(tensor);
}

}  // namespace smaug
