#include "core/tensor.h"

#include <cmath>
#include <cstring>

#include <sys/mman.h>

#include "core/demand.h"
#include "core/vector.h"

namespace smaug {
namespace {

/// `tensor`'s shape, as row-major lanes at `data`.
Block lanesLike(const Tensor& tensor, const void* data) {
  Box region;
  for (int dim = 0; dim < tensor.shape().rank(); ++dim) region[dim] = {0, tensor.dims()[dim]};
  return Block::dense(const_cast<void*>(data), laneOf(tensor.dtype()), tensor.shape().rank(),
                      region);
}

/// Like visitLane, but UInt64 keeps its value.
template <class Body>
void visitValue(DType dtype, Body body) {
  dtype == DType::UInt64 ? body.template operator()<uint64_t>() : visitLane(dtype, body);
}

/// Like a cast, but defined for every value.
template <class To, class From>
To saturated(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::isnan(value)) return 0;
    if (value <= From(std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
    if (value >= From(std::numeric_limits<To>::max())) return std::numeric_limits<To>::max();
  }
  return static_cast<To>(value);
}

template <class T>
std::vector<T> elementsOf(const Tensor& tensor) {
  std::vector<std::byte> spare;
  const void* lanes = denseLanes(tensor.block(), spare);
  std::vector<T> values(tensor.size());
  visitValue(tensor.dtype(), [&]<class Lane>() {
    const auto* first = static_cast<const Lane*>(lanes);
    std::transform(first, first + values.size(), values.begin(), saturated<T, Lane>);
  });
  return values;
}

/// A hash with good avalanche, so that consecutive counters give independent values.
constexpr uint32_t scramble(uint32_t x) {
  x = (x ^ x >> 16) * 0x85ebca6b;
  x = (x ^ x >> 13) * 0xc2b2ae35;
  return x ^ x >> 16;
}

template <class Lane>
void fillRandom(Lane* lanes, int64_t count, uint32_t key, double low, double high) {
  using Real = std::conditional_t<std::is_same_v<Lane, float>, float, double>;
  const Real base = low, unit = (high - low + (std::is_integral_v<Lane> ? 1 : 0)) / 0x1p31;
  vectorised([=] {
    for (int32_t i = 0; i < static_cast<int32_t>(count); ++i) {
      const auto bits = static_cast<int32_t>(scramble(key + i * 0x9e3779b9) >> 1);
      const Real value = base + unit * static_cast<Real>(bits);
      lanes[i] = static_cast<Lane>(std::is_integral_v<Lane> ? std::floor(value) : value);
    }
  });
}

}  // namespace

QuantizationPtr makeQuantization(std::vector<float> scales, std::vector<int64_t> zeroPoints,
                                 int axis) {
  require(!scales.empty() && scales.size() == zeroPoints.size(),
          "a quantisation has {} scales and {} zero points", scales.size(), zeroPoints.size());
  for (const float scale : scales)
    require(std::isfinite(scale) && scale > 0, "a quantisation scale is {}; it must be positive",
            scale);
  return std::make_shared<Quantization>(
      Quantization{std::move(scales), std::move(zeroPoints), axis});
}

std::string toString(const TensorType& type) {
  return fmt::format("{}[{}]", nameOf(type.dtype), toString(type.shape.dims));
}

std::shared_ptr<std::byte> allocateBytes(int64_t count) {
  constexpr int64_t kCacheLine = 64, kHugePage = 2 << 20;
  requireMemory(static_cast<double>(count));
  // Huge pages spare most of the page faults that a first run would take.
  const int64_t alignment = count >= kHugePage / 2 ? kHugePage : kCacheLine;
  const int64_t size = roundUp(std::max<int64_t>(count, 1), alignment);
  void* memory = std::aligned_alloc(alignment, size);
  require(memory != nullptr, "computing values needs {} MB more, which the system refuses",
          count / 1'000'000);
  if (alignment == kHugePage) madvise(memory, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), std::free};
}

Tensor::Tensor(TensorType type) : Tensor(uninitialized(std::move(type))) {
  std::memset(data(), 0, byteSize());
}

Tensor::Tensor(TensorType type, std::shared_ptr<std::byte> storage)
    : type_(std::move(type)), storage_(std::move(storage)) {}

Tensor Tensor::uninitialized(TensorType type) {
  auto storage = allocateBytes(type.shape.storageSize() * bytesOf(type.dtype));
  return {std::move(type), std::move(storage)};
}

Tensor Tensor::copyOf(TensorType type, const void* storage) {
  Tensor tensor = uninitialized(std::move(type));
  std::copy_n(static_cast<const std::byte*>(storage), tensor.byteSize(), tensor.data());
  return tensor;
}

Tensor Tensor::fromValues(TensorType type, std::span<const double> values) {
  if (type.shape.size() != std::ssize(values))
    fail("{} values given for {}", values.size(), toString(type));
  Tensor tensor(std::move(type));
  visitValue(tensor.dtype(), [&]<class Lane>() {
    std::vector<Lane> lanes(values.size());
    std::ranges::transform(values, lanes.begin(), saturated<Lane, double>);
    copyBlock(tensor.block(), lanesLike(tensor, lanes.data()));
  });
  return tensor;
}

Block Tensor::block() const {
  const Dims strides = denseStrides(shape().storageDims());
  Block block{data(), dtype(), shape().rank()};
  std::ranges::copy(dims(), block.dims.begin());
  std::ranges::copy(strides, block.strides.begin());
  return block;
}

std::vector<double> Tensor::toDoubles() const { return elementsOf<double>(*this); }
std::vector<int64_t> Tensor::toIntegers() const { return elementsOf<int64_t>(*this); }

Tensor randomTensor(const TensorType& type, uint64_t seed, double low, double high) {
  constexpr int64_t kChunk = 2048;
  if (!isFloat(type.dtype)) {
    const IntegerRange range = rangeOf(type.dtype);
    const double least = std::max<double>(range.min, -0x1p53);
    const double most = std::min<double>(range.max, 0x1p53);
    low = std::clamp(std::ceil(low), least, most);
    high = std::clamp(std::floor(high), low, most);
  }
  Tensor tensor = Tensor::uninitialized(type);
  const int64_t size = type.shape.storageSize();
  const uint32_t stream = scramble(scramble(seed + 1) ^ seed >> 32);
  visitLane(type.dtype, [&]<class Lane>() {
    alignas(64) Lane lanes[kChunk];
    for (int64_t at = 0; at < size; at += kChunk) {
      const int64_t count = std::min(kChunk, size - at);
      fillRandom(lanes, count, scramble(stream + at / kChunk), low, high);
      narrow(tensor.data() + at * bytesOf(type.dtype), type.dtype, lanes, count);
    }
  });
  return tensor;
}

}  // namespace smaug
