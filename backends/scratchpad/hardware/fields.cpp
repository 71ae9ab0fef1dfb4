#include "backends/scratchpad/hardware/fields.h"

#include <cmath>
#include <optional>

#include <google/protobuf/reflection.h>

#include "backends/scratchpad/hardware/hardware.h"
#include "backends/scratchpad/hardware/spelling.h"
#include "core/error.h"
#include "core/text_proto.h"

namespace smaug::fields {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

struct Range {
  double least = 0, most = 1e6;

  /// The range that `field` declares, with this one's bounds where it declares none.
  Range of(const Field* field) const {
    const auto& options = field->options();
    Range range = *this;
    if (options.HasExtension(proto::least)) range.least = options.GetExtension(proto::least);
    if (options.HasExtension(proto::most)) range.most = options.GetExtension(proto::most);
    if (options.GetExtension(proto::unlimited)) range.most = INFINITY;
    return range;
  }
  void check(double value, const std::string& key) const {
    require(value >= least && value <= most, "{} is {}, but must be from {} to {}", key, value,
            least, most);
  }
};

/// One value in a description.
struct Leaf {
  const pb::Message* message;
  const Field* field;
  Range range;

  /// Only for leaves that were found in a mutable description.
  pb::Message* target() const { return const_cast<pb::Message*>(message); }
};

std::string nameOf(const pb::Message& element) {
  return element.GetReflection()->GetString(element,
                                            element.GetDescriptor()->FindFieldByName("name"));
}

using Visitor = std::function<void(const std::string& key, const Leaf&)>;

void forEachLeaf(const pb::Message& message, const Visitor& visit, const std::string& prefix = "",
                 Range range = {}, bool isElement = false) {
  const pb::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const Field* field = message.GetDescriptor()->field(i);
    const std::string key = prefix + field->name();
    if (field->is_repeated()) {
      for (const auto& element : reflection.GetRepeatedFieldRef<pb::Message>(message, field)) {
        forEachLeaf(element, visit, key + "." + nameOf(element) + ".", range.of(field), true);
      }
    } else if (field->message_type() != nullptr) {
      forEachLeaf(reflection.GetMessage(message, field), visit, key + ".", range.of(field));
    } else if (!isElement || field->name() != "name") {
      visit(key, {&message, field, range.of(field)});
    }
  }
}

std::string_view takeName(std::string_view& path) {
  const std::string_view name = path.substr(0, path.find('.'));
  path.remove_prefix(std::min(path.size(), name.size() + 1));
  return name;
}

std::optional<Leaf> findLeaf(const pb::Message& message, std::string_view path, Range range) {
  const Field* field = message.GetDescriptor()->FindFieldByName(std::string(takeName(path)));
  if (field == nullptr || (field->message_type() == nullptr) != path.empty()) return {};
  if (path.empty()) return Leaf{&message, field, range.of(field)};
  const pb::Reflection& reflection = *message.GetReflection();
  if (!field->is_repeated()) {
    return findLeaf(reflection.GetMessage(message, field), path, range.of(field));
  }
  const std::string_view name = takeName(path);
  for (const auto& element : reflection.GetRepeatedFieldRef<pb::Message>(message, field)) {
    if (nameOf(element) == name && path != "name") return findLeaf(element, path, range.of(field));
  }
  return {};
}

Leaf leafAt(const proto::Hardware& hardware, const std::string& key) {
  if (const auto leaf = findLeaf(hardware, key, {}); leaf && !key.ends_with('.')) return *leaf;
  std::vector<std::string> keys;
  forEachLeaf(hardware, [&](const std::string& known, const Leaf&) { keys.push_back(known); });
  failUnknown("hardware key", key, keys);
}

Value valueOf(const Leaf& leaf) {
  const pb::Reflection& reflection = *leaf.message->GetReflection();
  switch (leaf.field->cpp_type()) {
    case Field::CPPTYPE_BOOL: return reflection.GetBool(*leaf.message, leaf.field);
    case Field::CPPTYPE_INT64: return reflection.GetInt64(*leaf.message, leaf.field);
    case Field::CPPTYPE_DOUBLE: return reflection.GetDouble(*leaf.message, leaf.field);
    case Field::CPPTYPE_ENUM: return reflection.GetEnum(*leaf.message, leaf.field)->name();
    default: return reflection.GetString(*leaf.message, leaf.field);
  }
}

void assignNumber(const Leaf& leaf, const std::string& key, const std::string& text) {
  const bool isWhole = leaf.field->cpp_type() == Field::CPPTYPE_INT64;
  const bool isBytes = takesSize(key);
  const std::string word = normalised(text);
  const std::optional<double> number = parseSize(word);
  const bool hasUnit = number && std::isfinite(*number) && std::isalpha(word.back()) != 0;
  require(number && (isBytes || !hasUnit) && (!isWhole || *number == std::floor(*number)),
          "{} is '{}', but must be {}", key, text,
          isBytes   ? "a size such as 65536, 64KiB or 1MiB"
          : isWhole ? "a whole number"
                    : "a number");
  leaf.range.check(*number, key);
  const pb::Reflection& reflection = *leaf.message->GetReflection();
  if (isWhole) {
    reflection.SetInt64(leaf.target(), leaf.field, static_cast<int64_t>(*number));
  } else {
    reflection.SetDouble(leaf.target(), leaf.field, *number);
  }
}

std::vector<std::string> namesOf(const pb::EnumDescriptor& type) {
  std::vector<std::string> names(type.value_count());
  for (int i = 0; i < type.value_count(); ++i) names[i] = type.value(i)->name();
  return names;
}

void assign(const Leaf& leaf, const std::string& key, const std::string& text) {
  const pb::Reflection& reflection = *leaf.message->GetReflection();
  if (leaf.field->cpp_type() == Field::CPPTYPE_STRING) {
    require(pb::internal::IsStructurallyValidUTF8(text), "{} is not UTF-8 text", key);
    reflection.SetString(leaf.target(), leaf.field, text);
  } else if (leaf.field->cpp_type() == Field::CPPTYPE_BOOL) {
    const std::string word = normalised(text);
    const bool isTrue = word == "true" || word == "1";
    require(isTrue || word == "false" || word == "0", "{} is '{}', but must be true or false", key,
            text);
    reflection.SetBool(leaf.target(), leaf.field, isTrue);
  } else if (const pb::EnumDescriptor* type = leaf.field->enum_type()) {
    const pb::EnumValueDescriptor* value = type->FindValueByName(normalised(text));
    if (value == nullptr) failUnknown(key, text, namesOf(*type));
    reflection.SetEnum(leaf.target(), leaf.field, value);
  } else {
    assignNumber(leaf, key, text);
  }
}

void createMessages(pb::Message& message) {
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const Field* field = message.GetDescriptor()->field(i);
    if (field->message_type() == nullptr || field->is_repeated()) continue;
    createMessages(*message.GetReflection()->MutableMessage(&message, field));
  }
}

}  // namespace

proto::Hardware parse(const std::string& text, const std::string& origin) {
  proto::Hardware hardware;
  parseTextProto(respelt(text, *proto::Hardware::descriptor()), origin, hardware);
  return hardware;
}

void resolve(proto::Hardware& hardware) {
  createMessages(hardware);
  forEachLeaf(hardware, [](const std::string& key, const Leaf& leaf) {
    assign(leaf, key, toString(valueOf(leaf)));
  });
}

std::vector<std::pair<std::string, Value>> list(const proto::Hardware& hardware) {
  std::vector<std::pair<std::string, Value>> values;
  forEachLeaf(hardware, [&](const std::string& key, const Leaf& leaf) {
    values.emplace_back(key, valueOf(leaf));
  });
  return values;
}

Value get(const proto::Hardware& hardware, const std::string& key) {
  return valueOf(leafAt(hardware, key));
}

void set(proto::Hardware& hardware, const std::string& key, const std::string& text) {
  assign(leafAt(hardware, key), key, text);
}

std::string toString(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

}  // namespace smaug::fields
