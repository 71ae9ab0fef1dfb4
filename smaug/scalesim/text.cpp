#include "smaug/scalesim/text.h"

#include <charconv>
#include <cmath>

#include <boost/algorithm/string.hpp>

#include "core/error.h"
#include "smaug/report/text.h"

namespace smaug::scalesim {
namespace {

/// Whether a mark stands before each group of three digits. "224.000" may be either 224 or 224000.
bool isGrouped(const std::vector<std::string>& parts, const std::string& text) {
  const auto isGroup = [](const std::string& part) {
    return part.size() == 3 && boost::all(part, boost::is_digit());
  };
  const bool leads = !parts[0].empty() && parts[0].size() <= 3 && parts[0][0] != '0';
  if (parts.size() < 2 || !leads || !std::all_of(parts.begin() + 1, parts.end(), isGroup))
    return false;
  require(parts.size() > 2 || !text.ends_with(".000"),
          "'{}' is ambiguous; write it without the point", printable(text));
  return true;
}

}  // namespace

std::vector<std::string> linesOf(std::string text) {
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\u00a0", " ");
  boost::replace_all(text, "\u202f", " ");
  std::vector<std::string> lines;
  boost::split(lines, text, boost::is_any_of("\r\n"));
  return lines;
}

int64_t parseCount(const std::string& text, std::string_view what,
                   std::optional<char> decimalMark) {
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(",.' "));
  const bool isDecimal = parts.size() == 2 && text[parts[0].size()] == decimalMark;
  const std::string plain = isGrouped(parts, text) && !isDecimal
                                ? boost::join(parts, "")
                                : boost::replace_all_copy(text, ",", ".");
  double number = 0;
  const char* end = plain.data() + plain.size();
  const bool isNumber = std::from_chars(plain.data(), end, number).ptr == end;
  require(isNumber && number >= 1 && number <= 0x1p40 && number == std::floor(number),
          "{} is '{}', but must be a whole number from 1 to 2^40", what, printable(text));
  return static_cast<int64_t>(number);
}

}  // namespace smaug::scalesim
