#include "backends/scratchpad/hardware/spelling.h"

#include <charconv>
#include <cmath>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include "backends/scratchpad/hardware/hardware.h"

namespace smaug {

std::optional<double> parseSize(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{}) return {};
  const std::string unit = fields::normalised({rest, end});
  if (unit.empty() || unit == "b") return number;
  const size_t prefix = std::string_view("kmgt").find(unit[0]);
  const std::string suffix = unit.substr(1);
  if (prefix == std::string::npos || !(suffix.empty() || suffix == "b" || suffix == "ib"))
    return {};
  return std::ldexp(number, 10 * (static_cast<int>(prefix) + 1));
}

namespace fields {
namespace {

namespace pb = google::protobuf;

void addTextKeys(const pb::Descriptor& type, std::set<std::string_view>& keys) {
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor& field = *type.field(i);
    if (field.message_type() != nullptr) addTextKeys(*field.message_type(), keys);
    if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING) keys.insert(field.name());
  }
}

bool isInWord(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-' || c == '+';
}
bool isWord(std::string_view text) { return !text.empty() && std::ranges::all_of(text, isInWord); }
bool isQuote(char c) { return c == '"' || c == '\''; }

/// Takes the first token off `text`: a comment, a quoted text, a word, or one other character.
/// Protobuf's own tokenizer refuses a number with a unit.
std::string_view takeToken(std::string_view& text) {
  if (text.empty()) return {};
  size_t size = 1;
  if (text[0] == '#') {
    size = text.find_first_of("\r\n");
  } else if (isQuote(text[0])) {
    while (size < text.size() && text[size] != text[0]) size += text[size] == '\\' ? 2 : 1;
    ++size;
  } else if (isInWord(text[0])) {
    size = std::ranges::find_if_not(text, isInWord) - text.begin();
  }
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(token.size());
  return token;
}

/// `value` as protobuf would write it. Takes a unit that stands apart off the `rest` of the text.
std::string spelling(std::string_view key, std::string_view value, std::string_view& rest) {
  const bool isQuoted = value.size() > 1 && isQuote(value[0]) && value.back() == value[0];
  const std::string word = normalised(isQuoted ? value.substr(1, value.size() - 2) : value);
  if (takesSize(key)) {
    std::string_view after = rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
    const std::string_view unit = takeToken(after);
    const auto withUnit = isWord(unit) ? parseSize(fmt::format("{} {}", word, unit)) : std::nullopt;
    if (withUnit) rest = after;
    if (const auto bytes = withUnit ? withUnit : parseSize(word)) return fmt::format("{}", *bytes);
  }
  return isWord(word) ? word : std::string(value);
}

}  // namespace

bool takesSize(std::string_view key) { return key.ends_with("size") || key.ends_with("_bytes"); }

std::string normalised(std::string_view text) {
  return boost::to_lower_copy(boost::trim_copy(std::string(text)));
}

std::string respelt(std::string_view text, const pb::Descriptor& schema) {
  std::set<std::string_view> textKeys;
  addTextKeys(schema, textKeys);
  std::string result;
  std::string_view key, last;
  while (!text.empty()) {
    const std::string_view token = takeToken(text);
    if (last != ":" || !(isQuote(token[0]) || isWord(token)))
      result += token;
    else if (textKeys.contains(key))
      result += isWord(token) ? fmt::format("'{}'", token) : std::string(token);
    else
      result += spelling(key, token, text);
    if (token[0] != '#' && std::isspace(static_cast<unsigned char>(token[0])) == 0)
      key = std::exchange(last, token);
  }
  return result;
}

}  // namespace fields
}  // namespace smaug
