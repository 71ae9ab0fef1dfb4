#include "smaug/onnx/tensors.h"

#include <cstring>

#include "smaug/onnx/payloads.h"
#include "smaug/onnx/schema.h"
#include "smaug/packed.h"
#include "smaug/parse_integer.h"
#include "smaug/reading.h"

namespace smaug::onnx {
namespace {

namespace fs = std::filesystem;
using ::onnx::TensorProto;

/// By ONNX's numbers, of which the library's schema has only the first seventeen.
constexpr struct {
  std::string_view name;
  std::optional<DType> dtype;
} kElementTypes[] = {
    {"undefined"},
    {"float", DType::Float32},
    {"uint8", DType::UInt8},
    {"int8", DType::Int8},
    {"uint16", DType::UInt16},
    {"int16", DType::Int16},
    {"int32", DType::Int32},
    {"int64", DType::Int64},
    {"string"},
    {"bool", DType::Bool},
    {"float16", DType::Float16},
    {"double", DType::Float64},
    {"uint32", DType::UInt32},
    {"uint64", DType::UInt64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", DType::BFloat16},
    {"float8e4m3fn"},
    {"float8e4m3fnuz"},
    {"float8e5m2"},
    {"float8e5m2fnuz"},
    {"uint4"},
    {"int4", DType::Int4},
    {"float4e2m1"},
    {"float8e8m0"},
    {"uint2"},
    {"int2"},
};

bool isListed(int64_t code) { return code >= 0 && code < std::ssize(kElementTypes); }

int64_t storedBytes(const TensorType& type) { return packedBytes(type.shape.size(), type.dtype); }

/// The list of numbers that holds a type's values, each in the low bytes of an entry.
struct Numbers {
  const void* data;
  int64_t count, bytesEach;
};

Numbers numbersOf(const TensorProto& tensor, DType dtype) {
  const auto of = [](const auto& list) {
    return Numbers{list.data(), list.size(), sizeof list[0]};
  };
  switch (dtype) {
    case DType::Float32: return of(tensor.float_data());
    case DType::Float64: return of(tensor.double_data());
    case DType::Int64: return of(tensor.int64_data());
    case DType::UInt32:
    case DType::UInt64: return of(tensor.uint64_data());
    default: return of(tensor.int32_data());
  }
}

Tensor decode(const TensorType& type, const Numbers& numbers) {
  const int width = bytesOf(type.dtype);
  const std::shared_ptr<std::byte> bytes = allocateBytes(numbers.count * width);
  for (int64_t i = 0; i < numbers.count; ++i)
    std::memcpy(bytes.get() + i * width,
                static_cast<const std::byte*>(numbers.data) + i * numbers.bytesEach, width);
  return unpackTensor(type, bytes);
}

const std::string* externalEntry(const TensorProto& tensor, std::string_view key) {
  for (const auto& entry : tensor.external_data())
    if (entry.key() == key) return &entry.value();
  return nullptr;
}

int64_t externalNumber(const TensorProto& tensor, std::string_view key, int64_t fallback) {
  const std::string* text = externalEntry(tensor, key);
  if (text == nullptr) return fallback;
  const int64_t number = parseInteger(*text).value_or(-1);
  require(number >= 0, "its {} is '{}'; expected a count of bytes", key, *text);
  return number;
}

TensorSource slice(const FileBytes& file, int64_t offset, int64_t length, const TensorType& type) {
  require(length == storedBytes(type), "it has {} bytes, but {} takes {}", length, toString(type),
          storedBytes(type));
  require(offset <= file.size - length, "it lies at byte {} of a file that is truncated at {}",
          offset, file.size);
  return [=] { return unpackTensor(type, {file.data, file.data.get() + offset}); };
}

}  // namespace

DType elementType(int64_t code) {
  require(isListed(code), "the element type {} is unknown", code);
  require(kElementTypes[code].dtype.has_value(), "the element type {} is not supported",
          kElementTypes[code].name);
  return *kElementTypes[code].dtype;
}

TensorReader::TensorReader(const fs::path& model, FileBytes bytes, std::shared_ptr<void> owner)
    : model_(fs::absolute(model)), bytes_(std::move(bytes)), owner_(std::move(owner)) {}

TensorDef TensorReader::read(const TensorProto& tensor) {
  TensorDef result{tensor.data_type(), {tensor.dims().begin(), tensor.dims().end()}};
  // Other types are refused where they are used.
  if (isListed(result.elementType) && kElementTypes[result.elementType].dtype)
    result.data = within(fmt::format("tensor '{}'", tensor.name()), [&] {
      return source(tensor, {result.dims, elementType(result.elementType)});
    });
  return result;
}

TensorSource TensorReader::source(const TensorProto& tensor, const TensorType& type) {
  require(!tensor.has_segment(), "tensors in segments are not supported");
  const int64_t size = storedBytes(type);
  if (size == 0) return [type] { return Tensor(type); };

  if (tensor.data_location() == TensorProto::EXTERNAL) {
    const std::string* location = externalEntry(tensor, "location");
    require(location != nullptr, "its external data has no location");
    if (const auto& file = externalFile(*location))
      return slice(*file, externalNumber(tensor, "offset", 0),
                   externalNumber(tensor, "length", size), type);
    return MissingValues{fmt::format("the values of '{}' are in {}, which is missing",
                                     tensor.name(), (model_.parent_path() / *location).string())};
  }
  if (externalEntry(tensor, kOwnOffset) != nullptr)
    return slice(bytes_, externalNumber(tensor, kOwnOffset, 0),
                 externalNumber(tensor, kOwnLength, 0), type);
  if (const std::string& raw = tensor.raw_data(); !raw.empty()) {
    auto* bytes = reinterpret_cast<std::byte*>(const_cast<char*>(raw.data()));
    return slice({{owner_, bytes}, std::ssize(raw)}, 0, std::ssize(raw), type);
  }
  const Numbers numbers = numbersOf(tensor, type.dtype);
  if (numbers.count == 0)
    return MissingValues{
        fmt::format("the values of '{}' are missing from {}", tensor.name(), model_.string())};
  require(numbers.count * bytesOf(type.dtype) == size, "it has {} values, but is declared as {}",
          numbers.count, toString(type));
  return [type, numbers, owner = owner_] { return decode(type, numbers); };
}

const std::optional<FileBytes>& TensorReader::externalFile(const std::string& location) {
  if (const auto known = files_.find(location); known != files_.end()) return known->second;
  if (const auto file = findExternalFile(model_, location)) files_[location] = readFile(*file);
  return files_[location];
}

}  // namespace smaug::onnx
