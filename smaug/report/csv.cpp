#include "smaug/report/csv.h"

#include <istream>

namespace smaug {

std::string csvField(std::string_view text) {
  std::string field;
  if (text.find_first_of("=+-@\t\r") == 0) field += '\'';
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field.find_first_of(",;\"\t\r\n") == std::string::npos ? field : '"' + field + '"';
}

std::string csvLine(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) line += csvField(cell) + ',';
  line.back() = '\n';
  return line;
}

bool readCsvLine(std::istream& in, std::vector<std::string>& cells, char separator) {
  std::streambuf& text = *in.rdbuf();
  const auto skips = [&](char next) { return text.sgetc() == next && text.sbumpc() == next; };
  cells.assign(1, {});
  bool quoted = false;
  for (int c = text.sbumpc(); c != EOF; c = text.sbumpc()) {
    if (c == '\r') skips('\n');
    if (c == '\r' || c == '\n') return true;
    if (c == '"' && !(quoted && skips('"')))
      quoted = !quoted;
    else if (c == separator && !quoted)
      cells.emplace_back();
    else
      cells.back() += static_cast<char>(c);
  }
  return false;
}

}  // namespace smaug
