#include "smaug/tflite/file.h"

#include "smaug/packed.h"
#include "smaug/tflite/sparse.h"

namespace smaug::tflite {
namespace {

const fb::Model* verified(const FileBytes& bytes) {
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data.get());
  require(bytes.size >= 8 && fb::ModelBufferHasIdentifier(start),
          "not a TFLite model: the mark TFL3 is missing");
  constexpr int kMaxDepth = 16, kMaxTables = 16 * kMaxNodes;
  flatbuffers::Verifier verifier(
      start, std::min<int64_t>(bytes.size, FLATBUFFERS_MAX_BUFFER_SIZE - 1), kMaxDepth, kMaxTables);
  require(fb::VerifyModelBuffer(verifier),
          "the file is damaged or cut short: its tables do not verify");
  const fb::Model* model = fb::GetModel(start);
  require(model->version() == 3, "the format's version is {}; expected 3", model->version());
  return model;
}

}  // namespace

std::optional<DType> dtypeOf(fb::Type type) {
  switch (type) {
    case fb::Type::BOOL: return DType::Bool;
    case fb::Type::INT4: return DType::Int4;
    case fb::Type::INT8: return DType::Int8;
    case fb::Type::UINT8: return DType::UInt8;
    case fb::Type::INT16: return DType::Int16;
    case fb::Type::UINT16: return DType::UInt16;
    case fb::Type::INT32: return DType::Int32;
    case fb::Type::UINT32: return DType::UInt32;
    case fb::Type::INT64: return DType::Int64;
    case fb::Type::UINT64: return DType::UInt64;
    case fb::Type::FLOAT16: return DType::Float16;
    case fb::Type::BFLOAT16: return DType::BFloat16;
    case fb::Type::FLOAT32: return DType::Float32;
    case fb::Type::FLOAT64: return DType::Float64;
    default: return std::nullopt;
  }
}

File::File(FileBytes bytes)
    : bytes_(std::move(bytes)),
      model_(verified(bytes_)),
      subgraph_(&entryOf(model_->subgraphs(), 0, "subgraph")) {}

std::string File::nameOf(int64_t index) const {
  const flatbuffers::String* name = tensor(index).name();
  return name != nullptr && name->size() > 0 ? name->str() : fmt::format("tensor_{}", index);
}

QuantizationPtr File::quantizationOf(int64_t index) const {
  const fb::Quantization* stored = tensor(index).quantization();
  if (stored == nullptr || countOf(stored->scales()) == 0) return nullptr;
  std::vector<float> scales = listOf<float>(stored->scales());
  Dims zeroPoints = listOf(stored->zero_points());
  // Some writers give tensors that are not quantised a scale of zero, and some a channel of zeros.
  if (scales == std::vector{0.0F}) return nullptr;
  std::ranges::replace(scales, 0.0F, std::numeric_limits<float>::denorm_min());
  if (zeroPoints.size() <= 1)
    zeroPoints.resize(scales.size(), zeroPoints.empty() ? 0 : zeroPoints[0]);
  const bool followsDimension = scales.size() > 1 && countOf(tensor(index).shape()) > 1;
  return within(fmt::format("tensor '{}'", nameOf(index)), [&] {
    const int axis = followsDimension
                         ? normalizeAxis(stored->dimension(), int(countOf(tensor(index).shape())))
                         : 0;
    return makeQuantization(std::move(scales), std::move(zeroPoints), axis);
  });
}

Element File::elementOf(int64_t index) const {
  const std::optional<DType> dtype = dtypeOf(tensor(index).type());
  require(dtype.has_value(), "tensor '{}' has a type that is not supported", nameOf(index));
  const bool isNarrow = *dtype >= DType::Int4 && *dtype <= DType::Int16;
  return {*dtype, isNarrow ? quantizationOf(index) : nullptr};
}

TensorType File::typeOf(int64_t index) const {
  const auto [dtype, quantization] = elementOf(index);
  const Dims dims = listOf(tensor(index).shape());
  within(fmt::format("tensor '{}'", nameOf(index)), [&] { product(dims); });
  return {dims, dtype, quantization};
}

FileBytes File::storedBytes(const fb::Tensor& tensor) const {
  require(tensor.external_buffer() == 0, "its values are in another file, which is not supported");
  if (tensor.buffer() == 0) return {};
  const fb::Buffer& buffer = entryOf(model_->buffers(), tensor.buffer(), "buffer");
  const auto part = [&](const void* start, int64_t size) {
    return FileBytes{{bytes_.data, static_cast<std::byte*>(const_cast<void*>(start))}, size};
  };
  if (countOf(buffer.data()) > 0) return part(buffer.data()->Data(), buffer.data()->size());
  if (buffer.offset() <= 1) return {};
  const auto fileSize = static_cast<uint64_t>(bytes_.size);
  require(buffer.offset() <= fileSize && buffer.size() <= fileSize - buffer.offset(),
          "the file is cut short: {} bytes at {} lie past its end", buffer.size(), buffer.offset());
  return part(bytes_.data.get() + buffer.offset(), static_cast<int64_t>(buffer.size()));
}

ValueId File::addConstant(Graph& graph, int64_t index) const {
  const TensorType type = typeOf(index);
  const std::string name = nameOf(index), place = fmt::format("tensor '{}'", name);
  const FileBytes bytes = within(place, [&] { return storedBytes(tensor(index)); });
  const auto requireBytes = [&](int64_t count) {
    require(bytes.size > 0 || count == 0,
            "{} is read, but is not stored, an input or an earlier result", place);
    require(bytes.size == packedBytes(count, type.dtype), "{} has {} bytes; expected {} for {}",
            place, bytes.size, packedBytes(count, type.dtype), toString(type));
  };
  const fb::Sparsity* sparsity = tensor(index).sparsity();
  if (sparsity == nullptr) {
    requireBytes(type.shape.size());
    return graph.addConstant(name, type, [type, bytes] { return unpackTensor(type, bytes.data); });
  }
  const auto layout = within(
      place, [&] { return std::make_shared<const SparseLayout>(*sparsity, type.shape.dims); });
  requireBytes(layout->storedCount());
  const auto expand = [type, bytes, layout] {
    return layout->expand(unpackTensor({{layout->storedCount()}, type.dtype}, bytes.data), type);
  };
  const double density = double(layout->storedCount()) / double(type.shape.size());
  return graph.addConstant(name, type, expand,
                           Sparsity{bytes.size + layout->indexBytes(), density});
}

}  // namespace smaug::tflite
