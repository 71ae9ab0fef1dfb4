#include "core/text_proto.h"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "core/error.h"

namespace smaug {
namespace {

namespace pb = google::protobuf;

constexpr int kDeepestNesting = 64;

struct FirstError : pb::io::ErrorCollector {
  std::string position, message = "cannot be parsed";

  void AddError(int line, pb::io::ColumnNumber column, const std::string& text) override {
    if (!position.empty()) return;
    position = line < 0 ? "" : fmt::format(":{}:{}", line + 1, column + 1);
    message = text;
  }
};

/// Protobuf says: Message type "TYPE" has no field named "KEY".
void refuseUnknownKey(const std::string& message) {
  constexpr std::string_view kBefore = "Message type \"", kBetween = "\" has no field named \"";
  const size_t between = message.find(kBetween);
  if (!message.starts_with(kBefore) || between == std::string::npos) return;
  const pb::Descriptor* type = pb::DescriptorPool::generated_pool()->FindMessageTypeByName(
      message.substr(kBefore.size(), between - kBefore.size()));
  if (type == nullptr) return;
  std::vector<std::string> keys;
  for (int field = 0; field < type->field_count(); ++field)
    keys.emplace_back(type->field(field)->name());
  const size_t key = between + kBetween.size();
  failUnknown("key", message.substr(key, message.rfind('"') - key), keys);
}

}  // namespace

void parseTextProto(const std::string& text, const std::string& origin, pb::Message& message) {
  // Protobuf ends a comment only at a line feed, so one comment would hide the rest of the file.
  if (text.find('\r') != std::string::npos) {
    std::string lines = boost::replace_all_copy(text, "\r\n", "\n");
    std::ranges::replace(lines, '\r', '\n');
    return parseTextProto(lines, origin, message);
  }
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kDeepestNesting);
  if (parser.ParseFromString(text, &message)) return;
  within(origin + error.position, [&] {
    refuseUnknownKey(error.message);
    fail("{}", error.message);
  });
}

}  // namespace smaug
