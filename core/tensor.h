#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/block.h"
#include "core/error.h"

namespace smaug {

/// real = scale x (code - zero point): one pair, or one for each position along `axis`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zeroPoints;
  int axis = 0;

  bool perChannel() const { return scales.size() > 1; }
  bool operator==(const Quantization&) const = default;
};
using QuantizationPtr = std::shared_ptr<const Quantization>;

/// Refuses scales that are not positive and finite, and counts that differ.
QuantizationPtr makeQuantization(std::vector<float> scales, std::vector<int64_t> zeroPoints,
                                 int axis = 0);

/// All that timing needs to know of a tensor.
struct TensorType {
  Shape shape;
  DType dtype = DType::Float32;
  QuantizationPtr quantization;
};
/// "fp32[1x3x224x224]"
std::string toString(const TensorType& type);

/// Uninitialised memory, aligned for vector code. Refuses more than the machine has.
std::shared_ptr<std::byte> allocateBytes(int64_t count);

/// Typed row-major data. Copies of a Tensor share their elements.
class Tensor {
 public:
  Tensor() = default;
  /// Filled with zeros.
  explicit Tensor(TensorType type);
  /// On memory that already exists. It must be aligned for the type.
  Tensor(TensorType type, std::shared_ptr<std::byte> storage);
  static Tensor uninitialized(TensorType type);
  static Tensor copyOf(TensorType type, const void* storage);
  /// `values` converted to the element type. They are given without alignment padding.
  static Tensor fromValues(TensorType type, std::span<const double> values);
  template <class T>
  static Tensor of(Shape shape, const std::vector<T>& values) {
    Tensor tensor = uninitialized({std::move(shape), dtypeOf<T>()});
    require(tensor.shape().storageSize() == std::ssize(values), "{} values given for {}",
            values.size(), toString(tensor.type()));
    std::copy(values.begin(), values.end(), tensor.data<T>());
    return tensor;
  }

  explicit operator bool() const { return storage_ != nullptr; }
  const TensorType& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  const Dims& dims() const { return type_.shape.dims; }
  DType dtype() const { return type_.dtype; }
  int64_t size() const { return type_.shape.size(); }
  int64_t byteSize() const { return type_.shape.storageSize() * bytesOf(type_.dtype); }
  const std::shared_ptr<std::byte>& storage() const { return storage_; }
  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(storage_.get());
  }
  /// The elements, stepping over alignment padding.
  Block block() const;

  /// The elements converted, without alignment padding.
  std::vector<double> toDoubles() const;
  std::vector<int64_t> toIntegers() const;

 private:
  TensorType type_;
  std::shared_ptr<std::byte> storage_;
};

/// Yields a tensor's values when they are first needed, so that timing never reads weights.
/// It may be called again, from any thread. For missing weights it throws an InputError.
using TensorSource = std::function<Tensor()>;

/// Seeded values, uniform in [low, high]; the same on every machine.
Tensor randomTensor(const TensorType& type, uint64_t seed, double low, double high);

}  // namespace smaug
