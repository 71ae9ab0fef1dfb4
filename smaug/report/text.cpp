#include "smaug/report/text.h"

#include <algorithm>
#include <cmath>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace smaug {
namespace {

namespace utf = boost::locale::utf;

/// Whether a terminal would act on this code point, or reorder the text around it.
bool isControl(utf::code_point point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069);
}

bool isPlainAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// The columns that `text` takes on a terminal, found from how much fmt pads it.
size_t columnsOf(const std::string& text) {
  if (isPlainAscii(text)) return text.size();
  const size_t field = text.size() + 1;
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

}  // namespace

std::string printable(std::string_view text) {
  if (isPlainAscii(text)) return std::string(text);
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    auto next = at;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (point == utf::illegal || point == utf::incomplete) {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(*at++));
      continue;
    }
    if (!isControl(point))
      result.append(at, next);
    else
      result += point < 0x80 ? fmt::format("\\x{:02x}", point) : fmt::format("\\u{:04x}", point);
    at = next;
  }
  return result;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string withPrefix(double value, std::string_view unit) {
  constexpr std::string_view kPrefixes[] = {"f", "p", "n", "u", "m", "",
                                            "k", "M", "G", "T", "P", "E"};
  constexpr int kNone = 5, kLast = std::size(kPrefixes) - 1;
  int prefix = kNone;
  for (; std::abs(value) >= 999.5 && prefix < kLast; ++prefix) value /= 1000;
  for (; value != 0 && std::abs(value) < 0.9995 && prefix > 0; --prefix) value *= 1000;
  const bool whole = prefix == kNone && value == std::round(value);
  const int decimals = whole || std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  const std::string_view gap = prefix == kNone && unit.empty() ? "" : " ";
  return fmt::format("{:.{}f}{}{}{}", value, decimals, gap, kPrefixes[prefix], unit);
}

std::string sizeText(int64_t bytes) {
  constexpr std::string_view kUnits[] = {"", "KiB", "MiB", "GiB"};
  size_t unit = 0;
  for (; unit + 1 < std::size(kUnits) && bytes > 0 && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, kUnits[unit]);
}

std::string withCommas(int64_t value) {
  std::string text = std::to_string(value);
  for (auto at = std::ssize(text) - 3; at > (value < 0 ? 1 : 0); at -= 3)
    text.insert(text.begin() + at, ',');
  return text;
}

std::string percent(double part, double whole) {
  return fmt::format("{:.1f}%", whole == 0 ? 0 : 100 * part / whole);
}

void TextTable::add(std::vector<std::string> cells) {
  cells.resize(alignment_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::vector<std::string> TextTable::lines() const {
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], columnsOf(row[column]));

  std::vector<std::string> lines;
  for (const auto& row : rows_) {
    std::string& line = lines.emplace_back();
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - columnsOf(row[column]), ' ');
      line += alignment_[column] == 'l' ? row[column] + padding : padding + row[column];
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

std::string TextTable::text(std::string_view indent) const {
  std::string text;
  for (const std::string& line : lines()) text += fmt::format("{}{}\n", indent, line);
  return text;
}

}  // namespace smaug
