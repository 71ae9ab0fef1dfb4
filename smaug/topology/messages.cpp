#include "smaug/topology/messages.h"

#include <algorithm>
#include <limits>

namespace smaug::topology {
namespace {

using Field = google::protobuf::FieldDescriptor;

/// NodeProto's fields from this number on are attributes.
constexpr int kFirstAttributeField = 100;

constexpr std::pair<proto::DataType, DType> kTypes[]{
    {proto::Int32, DType::Int32},     {proto::Int64, DType::Int64},
    {proto::Float16, DType::Float16}, {proto::Float32, DType::Float32},
    {proto::Float64, DType::Float64}, {proto::Bool, DType::Bool}};

constexpr std::pair<proto::DataLayout, Layout> kLayouts[]{
    {proto::X, Layout::Any},   {proto::NCHW, Layout::NCHW}, {proto::NHWC, Layout::NHWC},
    {proto::NC, Layout::NC},   {proto::CN, Layout::CN},     {proto::NCT, Layout::NCT},
    {proto::NTC, Layout::NTC}, {proto::N, Layout::N}};

Attribute readField(const proto::NodeProto& node, const Field& field) {
  const auto& reflection = *proto::NodeProto::GetReflection();
  if (field.is_repeated()) {
    Dims numbers(reflection.FieldSize(node, &field));
    for (int i = 0; i < std::ssize(numbers); ++i)
      numbers[i] = reflection.GetRepeatedInt64(node, &field, i);
    return numbers;
  }
  if (field.type() == Field::TYPE_INT64) return reflection.GetInt64(node, &field);
  if (field.type() == Field::TYPE_DOUBLE) return reflection.GetDouble(node, &field);
  return reflection.GetString(node, &field);
}

/// False if `node` has no field that holds this attribute exactly.
bool writeField(const std::string& name, const Attribute& attribute, proto::NodeProto& node) {
  const Field* field = proto::NodeProto::descriptor()->FindFieldByName(name);
  if (field == nullptr || field->number() < kFirstAttributeField) return false;
  const auto& reflection = *proto::NodeProto::GetReflection();
  const auto* integers = std::get_if<Dims>(&attribute.value);
  const auto* integer = std::get_if<int64_t>(&attribute.value);
  const auto* real = std::get_if<double>(&attribute.value);
  const auto* text = std::get_if<std::string>(&attribute.value);
  if (field->is_repeated()) {
    if (integers == nullptr || integers->empty()) return false;
    for (const int64_t number : *integers) reflection.AddInt64(&node, field, number);
  } else if (field->type() == Field::TYPE_INT64 && integer != nullptr) {
    reflection.SetInt64(&node, field, *integer);
  } else if (field->type() == Field::TYPE_DOUBLE && real != nullptr) {
    reflection.SetDouble(&node, field, *real);
  } else if (field->type() == Field::TYPE_STRING && text != nullptr) {
    reflection.SetString(&node, field, *text);
  } else {
    return false;
  }
  return true;
}

Attribute readAttribute(const proto::Attribute& given) {
  const int kinds = given.has_integer() + given.has_real() + given.has_text() +
                    !given.integers().empty() + !given.reals().empty();
  require(kinds <= 1, "attribute '{}' has values of {} kinds; expected one", given.name(), kinds);
  if (given.has_integer()) return given.integer();
  if (given.has_real()) return given.real();
  if (given.has_text()) return given.text();
  if (!given.reals().empty()) return std::vector(given.reals().begin(), given.reals().end());
  return Dims(given.integers().begin(), given.integers().end());
}

struct AttributeWriter {
  proto::Attribute& target;

  void operator()(int64_t number) const { target.set_integer(number); }
  void operator()(double number) const { target.set_real(number); }
  void operator()(const std::string& text) const { target.set_text(text); }
  void operator()(const Dims& list) const {
    target.mutable_integers()->Add(list.begin(), list.end());
  }
  void operator()(const std::vector<double>& list) const {
    target.mutable_reals()->Add(list.begin(), list.end());
  }
};

}  // namespace

Layout readLayout(proto::DataLayout layout) {
  for (const auto& [theirs, ours] : kLayouts)
    if (theirs == layout) return ours;
  return Layout::Any;
}

Shape readShape(const proto::TensorShapeProto& shape) {
  require(shape.alignment() >= 0, "the alignment is {}; expected 0 or more", shape.alignment());
  Shape result(Dims(shape.dims().begin(), shape.dims().end()), readLayout(shape.layout()),
               shape.alignment());
  require(result.size() > 0, "a tensor is {}; expected no size of 0", toString(result.dims));
  return result;
}

DType readDType(const proto::TensorProto& tensor) {
  for (const auto& [theirs, ours] : kTypes)
    if (theirs == tensor.data_type()) return ours;
  fail("tensor '{}' has no known data_type", tensor.name());
}

TensorType readType(const proto::TensorProto& tensor) {
  require(tensor.has_shape(), "tensor '{}' has no shape", tensor.name());
  return {readShape(tensor.shape()), readDType(tensor)};
}

void writeType(const TensorType& type, proto::TensorProto& tensor) {
  for (const auto& [theirs, ours] : kTypes)
    if (ours == type.dtype) tensor.set_data_type(theirs);
  require(tensor.has_data_type(), "SMAUG's messages cannot hold {}", nameOf(type.dtype));
  proto::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const int64_t size : type.shape.dims) {
    require(size <= std::numeric_limits<int32_t>::max(), "SMAUG's messages cannot hold {}",
            toString(type));
    shape.add_dims(static_cast<int32_t>(size));
  }
  for (const auto& [theirs, ours] : kLayouts)
    if (ours == type.shape.layout) shape.set_layout(theirs);
  if (type.shape.alignment > 0) shape.set_alignment(type.shape.alignment);
  tensor.set_data_format(proto::Uncompressed);
}

template <class Message>
Element readElement(const Message& message) {
  Element element{parseDType(message.dtype())};
  if (!message.has_quantization()) return element;
  const proto::Quantization& given = message.quantization();
  Dims zeroPoints(given.zero_points().begin(), given.zero_points().end());
  if (zeroPoints.empty()) zeroPoints.resize(given.scales_size());
  element.quantization = makeQuantization({given.scales().begin(), given.scales().end()},
                                          std::move(zeroPoints), given.axis());
  return element;
}
template Element readElement(const proto::Declaration&);
template Element readElement(const proto::Element&);

template <class Message>
void writeElement(const Element& element, Message& message) {
  message.set_dtype(std::string(nameOf(element.dtype)));
  if (!element.quantization) return;
  const auto& [scales, zeroPoints, axis] = *element.quantization;
  proto::Quantization& written = *message.mutable_quantization();
  written.mutable_scales()->Add(scales.begin(), scales.end());
  if (std::ranges::count(zeroPoints, 0) != std::ssize(zeroPoints))
    written.mutable_zero_points()->Add(zeroPoints.begin(), zeroPoints.end());
  if (axis != 0) written.set_axis(axis);
}
template void writeElement(const Element&, proto::Declaration&);
template void writeElement(const Element&, proto::Element&);

Attributes readAttributes(const proto::NodeProto& node) {
  Attributes attributes;
  std::vector<const Field*> fields;
  proto::NodeProto::GetReflection()->ListFields(node, &fields);
  for (const Field* field : fields)
    if (field->number() >= kFirstAttributeField)
      attributes.emplace(field->name(), readField(node, *field));
  for (const proto::Attribute& given : node.attribute())
    require(attributes.emplace(given.name(), readAttribute(given)).second,
            "attribute '{}' is given twice", given.name());
  return attributes;
}

void writeAttributes(const Attributes& attributes, proto::NodeProto& node) {
  for (const auto& [name, attribute] : attributes) {
    if (writeField(name, attribute, node)) continue;
    proto::Attribute& written = *node.add_attribute();
    written.set_name(name);
    std::visit(AttributeWriter{written}, attribute.value);
  }
}

}  // namespace smaug::topology
