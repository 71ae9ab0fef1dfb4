#pragma once

#include "core/tensor.h"

/// Elements as model files store them: little-endian and without gaps. A bool takes a byte, and of
/// two int4 the first is the low half of theirs.
namespace smaug {

int64_t packedBytes(int64_t count, DType dtype);

/// A copy of the packed elements at `bytes`. Refuses those of a file that has changed.
Tensor unpackTensor(const TensorType& type, const std::shared_ptr<std::byte>& bytes);

/// The TensorSource of weights that a model's files lack.
struct MissingValues {
  std::string message;
  [[noreturn]] Tensor operator()() const { throw InputError(message); }
};

}  // namespace smaug
