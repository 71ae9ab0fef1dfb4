#include "tests/fuzz/mutations.h"

#include <cmath>
#include <cstring>

#include <google/protobuf/reflection.h>

#include "smaug/onnx/reader.h"
#include "smaug/onnx/schema.h"

namespace smaug {
namespace {

namespace pb = google::protobuf;

template <class List>
auto oneOf(const List& list, Random& random) {
  return list[random() % std::size(list)];
}

/// Small, or next to a power of two.
int64_t oddInteger(Random& random) {
  if (random() % 2 == 0) return static_cast<int64_t>(random() % 12) - 3;
  constexpr int kPowers[] = {4, 6, 8, 12, 16, 20, 24, 30, 31, 32, 40, 47, 48, 62, 63, 63};
  const uint64_t size = (uint64_t{1} << oneOf(kPowers, random)) - random() % 2;
  return static_cast<int64_t>(random() % 4 == 0 ? -size : size);
}

double oddReal(Random& random) {
  constexpr double kReals[] = {0,    -1,  0.5,  3,    1e-44,    1e-30, 1e-9,
                               1e-3, 1e6, 1e18, 3e38, INFINITY, NAN};
  return oneOf(kReals, random);
}

template <class T>
void overwrite(std::string& bytes, T value, Random& random) {
  if (const size_t count = bytes.size() / sizeof value; count > 0)
    std::memcpy(bytes.data() + random() % count * sizeof value, &value, sizeof value);
}

/// The runs of `text` whose characters pass `belongs`.
std::vector<std::string_view> runsOf(const std::string& text, bool (*belongs)(unsigned char)) {
  std::vector<std::string_view> runs;
  for (auto end = text.begin(); end != text.end();) {
    const auto begin = std::find_if(end, text.end(), belongs);
    end = std::find_if_not(begin, text.end(), belongs);
    if (begin != end) runs.emplace_back(begin, end);
  }
  return runs;
}

struct Field {
  pb::Message* message;
  const pb::FieldDescriptor* descriptor;
  /// -1 if it is not repeated.
  int index;

  template <class T>
  auto list() const {
    return message->GetReflection()->GetMutableRepeatedFieldRef<T>(message, descriptor);
  }
  template <class T>
  void set(T value,
           void (pb::Reflection::*setter)(pb::Message*, const pb::FieldDescriptor*, T) const,
           Random& random) const {
    if (index < 0) return (message->GetReflection()->*setter)(message, descriptor, value);
    random() % 4 == 0 ? list<T>().Add(value) : list<T>().Set(index, value);
  }
  std::string text() const {
    return index < 0 ? message->GetReflection()->GetString(*message, descriptor)
                     : list<std::string>().Get(index);
  }
};

void collectFields(pb::Message& message, std::vector<Field>& fields) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> present;
  reflection.ListFields(message, &present);
  for (const pb::FieldDescriptor* field : present) {
    const int end = field->is_repeated() ? std::min(reflection.FieldSize(message, field), 32) : 0;
    for (int index = field->is_repeated() ? 0 : -1; index < end; ++index) {
      fields.push_back({&message, field, index});
      if (field->message_type() == nullptr) continue;
      collectFields(index < 0 ? *reflection.MutableMessage(&message, field)
                              : *reflection.MutableRepeatedMessage(&message, field, index),
                    fields);
    }
  }
}

void drop(const Field& field) {
  const pb::Reflection& reflection = *field.message->GetReflection();
  if (field.index < 0) return reflection.ClearField(field.message, field.descriptor);
  const int last = reflection.FieldSize(*field.message, field.descriptor) - 1;
  reflection.SwapElements(field.message, field.descriptor, field.index, last);
  reflection.RemoveLast(field.message, field.descriptor);
}

std::string otherText(const Field& field, const std::vector<Field>& fields, Random& random) {
  if (field.descriptor->name() == "op_type") return oneOf(onnxOperators(), random);
  if (field.descriptor->name() == "raw_data") return mutateWords(field.text(), random);
  std::vector<std::string> texts{""};
  for (const Field& other : fields)
    if (other.descriptor->type() == field.descriptor->type()) texts.push_back(other.text());
  return oneOf(texts, random);
}

}  // namespace

std::string mutateText(std::string text, Random& random) {
  const auto replace = [&](bool (*belongs)(unsigned char), auto replacement) {
    const std::vector<std::string_view> runs = runsOf(text, belongs);
    if (runs.empty()) return text;
    const std::string_view run = oneOf(runs, random);
    return text.replace(run.data() - text.data(), run.size(), replacement(run, runs));
  };
  const auto inNumber = [](unsigned char c) { return std::isdigit(c) || c == '.' || c == '-'; };
  const auto inWord = [](unsigned char c) { return std::isalpha(c) || c == '_'; };
  const auto inLine = [](unsigned char c) { return c != '\n'; };
  const auto another = [&](auto, const auto& runs) { return std::string(oneOf(runs, random)); };
  switch (random() % 8) {
    case 0: return replace(inWord, another);
    case 1: return replace(inLine, [](auto, const auto&) { return std::string(); });
    case 2:
      return replace(inLine, [&](auto line, const auto& lines) {
        return fmt::format("{}\n{}", line, oneOf(lines, random));
      });
    case 3:
      return replace(inNumber,
                     [&](auto, const auto&) { return fmt::format("{}", oddReal(random)); });
    default:
      return replace(inNumber,
                     [&](auto, const auto&) { return std::to_string(oddInteger(random)); });
  }
}

std::string mutateWords(std::string bytes, Random& random) {
  switch (random() % 4) {
    case 0: overwrite(bytes, static_cast<float>(oddReal(random)), random); break;
    case 1: overwrite(bytes, oddInteger(random), random); break;
    default: overwrite(bytes, static_cast<int32_t>(oddInteger(random)), random);
  }
  return bytes;
}

std::string mutateOnnx(std::string bytes, Random& random) {
  ::onnx::ModelProto model;
  std::vector<Field> fields;
  if (model.ParseFromString(bytes)) collectFields(model, fields);
  if (fields.empty()) return bytes;
  // Most fields are messages and names, where a change is seldom of use.
  Field field = oneOf(fields, random);
  for (int tries = 0;
       tries < 3 && field.descriptor->cpp_type() >= pb::FieldDescriptor::CPPTYPE_ENUM &&
       field.descriptor->name() != "raw_data";
       ++tries)
    field = oneOf(fields, random);

  using Kind = pb::FieldDescriptor;
  const Kind::CppType kind = field.descriptor->cpp_type();
  if (random() % 8 == 0) {
    drop(field);
  } else if (kind == Kind::CPPTYPE_INT32) {
    field.set(static_cast<int32_t>(random() % 24), &pb::Reflection::SetInt32, random);
  } else if (kind == Kind::CPPTYPE_INT64) {
    field.set(oddInteger(random), &pb::Reflection::SetInt64, random);
  } else if (kind == Kind::CPPTYPE_FLOAT) {
    field.set(static_cast<float>(oddReal(random)), &pb::Reflection::SetFloat, random);
  } else if (kind == Kind::CPPTYPE_STRING) {
    field.set(otherText(field, fields, random), &pb::Reflection::SetString, random);
  } else if (kind == Kind::CPPTYPE_MESSAGE && field.index >= 0) {
    const auto list = field.list<pb::Message>();
    list.Add(list.Get(field.index, nullptr));
  }
  return model.SerializeAsString();
}

}  // namespace smaug
