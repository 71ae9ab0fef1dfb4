#include "smaug/packed.h"

#include <bit>
#include <cstring>

#include "core/files.h"

namespace smaug {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

int64_t packedBytes(int64_t count, DType dtype) {
  return dtype == DType::Bool ? count : ceilDiv(count * bitsOf(dtype), 8);
}

Tensor unpackTensor(const TensorType& type, const std::shared_ptr<std::byte>& bytes) {
  requireUnchanged(bytes);
  const DType dtype = type.dtype;
  const auto* stored = reinterpret_cast<const uint8_t*>(bytes.get());
  Tensor tensor = Tensor::uninitialized(type);
  const int64_t count = tensor.size();
  if (dtype == DType::Bool) {
    std::transform(stored, stored + count, tensor.data<bool>(), [](uint8_t b) { return b != 0; });
  } else if (dtype == DType::Int4) {
    auto* elements = tensor.data<int8_t>();
    for (int64_t i = 0; i < count; ++i)
      elements[i] = int8_t(int8_t(stored[i / 2] << (i % 2 == 0 ? 4 : 0)) >> 4);
  } else if (dtype == DType::Int48) {
    for (int64_t i = 0; i < count; ++i) {
      int64_t value = 0;
      std::memcpy(&value, stored + 6 * i, 6);
      tensor.data<int64_t>()[i] = value << 16 >> 16;
    }
  } else {
    std::copy_n(stored, tensor.byteSize(), tensor.data<uint8_t>());
  }
  return tensor;
}

}  // namespace smaug
