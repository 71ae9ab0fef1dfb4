#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smaug {

/// A user's text as a JSON string, with its quotes. Broken UTF-8 is replaced.
std::string jsonString(std::string_view text);

/// A user's text for a terminal: control characters and broken UTF-8 are written as escapes.
std::string printable(std::string_view text);

std::string joined(const std::vector<std::string>& parts, std::string_view separator);

/// Three significant digits and a decimal prefix: "25.6 MB", "1.20 ms", or with no unit "4.09 G".
std::string withPrefix(double value, std::string_view unit);
/// Exactly, in the largest binary unit that divides it: "1536KiB".
std::string sizeText(int64_t bytes);
/// "1,234,567"
std::string withCommas(int64_t value);
/// "12.3%"
std::string percent(double part, double whole = 1);

/// Rows of text, aligned in columns as a terminal shows them. The cells are made printable.
class TextTable {
 public:
  /// `alignment` has an 'l' or an 'r' for each column.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> cells);
  /// One for each row, without a line end.
  std::vector<std::string> lines() const;
  /// All rows, each after `indent` and ended by a newline.
  std::string text(std::string_view indent = "") const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace smaug
