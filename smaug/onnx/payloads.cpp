#include "smaug/onnx/payloads.h"

#include <google/protobuf/wire_format_lite.h>

#include "core/error.h"
#include "smaug/onnx/schema.h"

namespace smaug::onnx {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;
using namespace ::onnx;

/// Shorter fields are copied as they are.
constexpr int kLargeBytes = 1024;
/// As deep as Protocol Buffers itself goes.
constexpr int kMaxDepth = 100;

enum class Kind { Model, Function, Graph, Node, Attribute, Tensor, Payload, Other };

/// What a field holds, for the fields on the way to a tensor's bytes.
Kind kindOf(Kind parent, int field) {
  static constexpr struct {
    Kind parent;
    int field;
    Kind kind;
  } kFields[] = {
      {Kind::Model, ModelProto::kGraphFieldNumber, Kind::Graph},
      {Kind::Model, ModelProto::kFunctionsFieldNumber, Kind::Function},
      {Kind::Function, FunctionProto::kNodeFieldNumber, Kind::Node},
      {Kind::Graph, GraphProto::kNodeFieldNumber, Kind::Node},
      {Kind::Graph, GraphProto::kInitializerFieldNumber, Kind::Tensor},
      {Kind::Node, NodeProto::kAttributeFieldNumber, Kind::Attribute},
      {Kind::Attribute, AttributeProto::kTFieldNumber, Kind::Tensor},
      {Kind::Attribute, AttributeProto::kGFieldNumber, Kind::Graph},
      {Kind::Tensor, TensorProto::kRawDataFieldNumber, Kind::Payload},
      // Packed floats have the bytes that raw data would.
      {Kind::Tensor, TensorProto::kFloatDataFieldNumber, Kind::Payload},
      {Kind::Tensor, TensorProto::kDoubleDataFieldNumber, Kind::Payload},
  };
  for (const auto& row : kFields)
    if (row.parent == parent && row.field == field) return row.kind;
  return Kind::Other;
}

/// The fields that tell a tensor where its bytes are.
std::string place(int64_t offset, int64_t length) {
  TensorProto tensor;
  for (const auto& [key, number] : {std::pair{kOwnOffset, offset}, {kOwnLength, length}}) {
    StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(std::string(key));
    entry.set_value(std::to_string(number));
  }
  return tensor.SerializeAsString();
}

void appendVarint(std::string& text, uint32_t number) {
  uint8_t bytes[5];
  text.append(bytes, CodedOutputStream::WriteVarint32ToArray(number, bytes));
}

std::string strip(std::string_view message, Kind kind, const char* fileStart, int depth) {
  require(depth < kMaxDepth, "messages are nested more than {} deep", kMaxDepth);
  CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()), int(message.size()));
  std::string stripped;
  for (int start = 0; start < std::ssize(message); start = input.CurrentPosition()) {
    const uint32_t tag = input.ReadTag();
    const bool hasLength =
        WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
    int length = 0;
    require(hasLength ? input.ReadVarintSizeAsInt(&length) && input.Skip(length)
                      : WireFormatLite::SkipField(&input, tag),
            "it is truncated, or not an ONNX model: the field at byte {} cannot be read",
            message.data() + start - fileStart);
    const int end = input.CurrentPosition();
    const std::string_view contents = message.substr(end - length, length);
    const Kind inner =
        length < kLargeBytes ? Kind::Other : kindOf(kind, WireFormatLite::GetTagFieldNumber(tag));
    if (inner == Kind::Other) {
      stripped += message.substr(start, end - start);
    } else if (inner == Kind::Payload) {
      stripped += place(contents.data() - fileStart, length);
    } else {
      const std::string part = strip(contents, inner, fileStart, depth + 1);
      appendVarint(stripped, tag);
      appendVarint(stripped, part.size());
      stripped += part;
    }
  }
  return stripped;
}

}  // namespace

std::string withoutPayloads(std::string_view model) {
  require(model.size() <= INT32_MAX,
          "an ONNX file holds at most 2 GiB; save it with external data");
  return strip(model, Kind::Model, model.data(), 0);
}

}  // namespace smaug::onnx
