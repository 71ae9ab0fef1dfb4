#include "smaug/topology/params.h"

#include <algorithm>
#include <limits>
#include <ostream>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "core/tensor_utils.h"
#include "smaug/topology/messages.h"
#include "smaug/topology/varints.h"

namespace smaug::topology {
namespace {

namespace pb = google::protobuf;
using Wire = pb::internal::WireFormatLite;
using proto::TensorData;

constexpr int kEntryField = proto::TensorDataArray::kDataArrayFieldNumber;
constexpr int64_t kRawAlignment = 64;

/// One field on the wire. A field that is a single number has no `bytes`.
struct Field {
  int number = 0;
  std::optional<std::string_view> bytes;
};

/// Takes the first field off `rest`, without touching its contents.
Field takeField(std::string_view& rest) {
  constexpr size_t kLongestHeader = 16;
  pb::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(rest.data()),
                              static_cast<int>(std::min(rest.size(), kLongestHeader)));
  const uint32_t tag = in.ReadTag();
  const bool hasBytes = Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED;
  uint64_t length = 0;
  require(Wire::GetTagFieldNumber(tag) != 0 &&
              (hasBytes ? in.ReadVarint64(&length) : Wire::SkipField(&in, tag)),
          "is cut short, or is not a parameter file");
  rest.remove_prefix(in.CurrentPosition());
  require(length <= rest.size(), "is cut short, or is not a parameter file: {} bytes are missing",
          length - rest.size());
  Field field{Wire::GetTagFieldNumber(tag)};
  if (hasBytes) field.bytes = rest.substr(0, length);
  rest.remove_prefix(length);
  return field;
}

std::string fieldHeader(int number, uint64_t length) {
  uint8_t bytes[16];
  uint8_t* end = Wire::WriteTagToArray(number, Wire::WIRETYPE_LENGTH_DELIMITED, bytes);
  return {bytes, pb::io::CodedOutputStream::WriteVarint64ToArray(length, end)};
}

/// The field in which SMAUG stores `dtype`, or 0.
int fieldFor(DType dtype) {
  switch (dtype) {
    case DType::Float16: return TensorData::kHalfDataFieldNumber;
    case DType::Float32: return TensorData::kFloatDataFieldNumber;
    case DType::Float64: return TensorData::kDoubleDataFieldNumber;
    case DType::Int32: return TensorData::kIntDataFieldNumber;
    case DType::Int64: return TensorData::kInt64DataFieldNumber;
    case DType::Bool: return TensorData::kBoolDataFieldNumber;
    default: return 0;
  }
}

/// Calls `body` with the list of `data` that holds `dtype`.
template <class Body>
void visitList(TensorData& data, DType dtype, Body body) {
  switch (dtype) {
    case DType::Float16: return body(*data.mutable_half_data());
    case DType::Float32: return body(*data.mutable_float_data());
    case DType::Float64: return body(*data.mutable_double_data());
    case DType::Int32: return body(*data.mutable_int_data());
    case DType::Int64: return body(*data.mutable_int64_data());
    case DType::Bool: return body(*data.mutable_bool_data());
    default: fail("{} can be stored only as raw_data", nameOf(dtype));
  }
}

int64_t storedBytes(const TensorType& type) {
  return type.shape.storageSize() * bytesOf(type.dtype);
}

/// One tensor of a parameter file.
class Entry {
 public:
  Entry(FileBytes file, std::string_view message, TensorType type)
      : file_(std::move(file)), message_(message), type_(std::move(type)) {
    int fields = 0;
    for (std::string_view rest = message; !rest.empty();) {
      const Field field = takeField(rest);
      if (field.number == TensorData::kNameFieldNumber ||
          field.number == TensorData::kFillerFieldNumber)
        continue;
      values_ = ++fields == 1 ? field : Field{};
    }
    require(fields > 0 || type_.shape.size() == 0, "has no values; expected {}", toString(type_));
    if (!values_.bytes || values_.number >= TensorData::kMissingFieldNumber) return;
    require(values_.number == fieldFor(type_.dtype) || isPlain(), "holds {}; expected {}",
            TensorData::descriptor()->FindFieldByNumber(values_.number)->name(), toString(type_));
    if (isPlain()) requireBytes(std::ssize(*values_.bytes));
  }

  Tensor decode() const {
    requireUnchanged(file_.data);
    if (!values_.bytes) return parse();
    require(values_.number != TensorData::kMissingFieldNumber, "has no values: {}", *values_.bytes);
    if (isPlain()) return copyPlain(*values_.bytes);
    if (values_.number != TensorData::kHalfDataFieldNumber) return parse();

    const int64_t pairs = ceilDiv(type_.shape.storageSize(), 2);
    if (pairs <= std::ssize(*values_.bytes)) {
      Tensor tensor(type_, allocateBytes(pairs * 4));
      if (decodeVarints(*values_.bytes, {tensor.data<uint32_t>(), static_cast<size_t>(pairs)}))
        return tensor;
    }
    return parse();  // It says what is wrong.
  }

 private:
  /// Whether the values lie in the file as they do in memory.
  bool isPlain() const {
    return values_.number == TensorData::kRawDataFieldNumber ||
           (values_.number == fieldFor(type_.dtype) &&
            (type_.dtype == DType::Float32 || type_.dtype == DType::Float64));
  }

  void requireBytes(int64_t found, int64_t unit = 1) const {
    require(found == roundUp(storedBytes(type_), unit), "has {} values; {} is stored as {}",
            found / bytesOf(type_.dtype), toString(type_), type_.shape.storageSize());
  }

  Tensor copyPlain(std::string_view bytes) const {
    if (type_.dtype == DType::Bool)
      require(std::ranges::all_of(bytes, [](uint8_t byte) { return byte <= 1; }),
              "holds a bool that is neither 0 nor 1");
    return Tensor::copyOf(type_, bytes.data());
  }

  /// The general way, for small types and for lists that are unpacked or in several pieces.
  Tensor parse() const {
    TensorData data;
    require(message_.size() <= std::numeric_limits<int>::max() &&
                data.ParseFromArray(message_.data(), static_cast<int>(message_.size())),
            "is malformed");
    Tensor tensor;
    visitList(data, type_.dtype, [&]<class T>(const pb::RepeatedField<T>& list) {
      requireBytes(list.size() * int64_t{sizeof(T)}, sizeof(T));
      tensor = Tensor::copyOf(type_, list.data());
    });
    return tensor;
  }

  FileBytes file_;
  std::string_view message_;
  TensorType type_;
  /// The field with the values, if there is just one.
  Field values_;
};

}  // namespace

ParamFile::ParamFile(const std::filesystem::path& path) : name_(path.string()) {
  if (path.empty()) return;
  bytes_ = readFile(path);
  within(name_, [&] {
    for (std::string_view rest = bytes_.view(); !rest.empty();) {
      const Field entry = takeField(rest);
      require(entry.number == kEntryField && entry.bytes, "is not a parameter file");
      for (std::string_view fields = *entry.bytes; !fields.empty();) {
        const Field field = takeField(fields);
        if (field.number != TensorData::kNameFieldNumber || !field.bytes) continue;
        entries_.emplace(*field.bytes, *entry.bytes);
        break;
      }
    }
  });
}

TensorSource ParamFile::source(const std::string& name, const TensorType& stored) const {
  if (!*this)
    return [name]() -> Tensor {
      fail("the weights '{}' have no values: give the parameter file after the topology", name);
    };
  require(contains(name), "{} has no entry '{}'", name_, name);
  std::string place = fmt::format("{}: entry '{}'", name_, name);
  Entry entry = within(place, [&] { return Entry(bytes_, entries_.at(name), stored); });
  return [entry = std::move(entry), place = std::move(place), dims = stored.shape.dims] {
    return withShape(within(place, [&] { return entry.decode(); }), dims);
  };
}

void ParamWriter::write(const std::string& name, const Tensor& tensor) {
  const std::string named = fieldHeader(TensorData::kNameFieldNumber, name.size()) + name;
  const std::string raw = fieldHeader(TensorData::kRawDataFieldNumber, tensor.byteSize());
  // The filler's size may change that of the entry's own header, so sizes are tried in turn.
  for (size_t filler = 0;; ++filler) {
    std::string head = named + fieldHeader(TensorData::kFillerFieldNumber, filler);
    head.append(filler, '\0').append(raw);
    head.insert(0, fieldHeader(kEntryField, head.size() + tensor.byteSize()));
    if ((size_ + std::ssize(head)) % kRawAlignment != 0) continue;
    append(head);
    return append({tensor.data<char>(), static_cast<size_t>(tensor.byteSize())});
  }
}

void ParamWriter::writeMissing(const std::string& name, const std::string& reason) {
  proto::TensorDataArray file;
  TensorData& entry = *file.add_data_array();
  entry.set_name(name);
  entry.set_missing(reason);
  append(file.SerializeAsString());
}

void ParamWriter::append(std::string_view bytes) {
  out_ << bytes;
  size_ += std::ssize(bytes);
}

std::string encodeOutput(const std::string& name, const Tensor& tensor) {
  proto::TensorProto message;
  message.set_name(name);
  writeType(tensor.type(), message);
  require(tensor.byteSize() < 1 << 28, "{} is too large for one message", toString(tensor.type()));
  visitList(*message.mutable_data(), tensor.dtype(), [&]<class T>(pb::RepeatedField<T>& list) {
    list.Resize(static_cast<int>(ceilDiv(tensor.byteSize(), sizeof(T))), T{});
    if (!list.empty()) std::memcpy(list.mutable_data(), tensor.data(), tensor.byteSize());
  });
  return message.SerializeAsString();
}

}  // namespace smaug::topology
