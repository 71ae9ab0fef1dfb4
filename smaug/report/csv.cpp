#include "smaug/report/csv.h"

#include <istream>

#include <boost/tokenizer.hpp>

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

std::vector<std::string> csvCells(std::string line, char separator) {
  // The tokenizer wants an escape character before a quote, and no cell has control characters.
  constexpr char kEscape = '\1';
  std::erase(line, kEscape);
  bool quoted = false;
  for (size_t at = line.find('"'); at != std::string::npos; at = line.find('"', at + 1)) {
    if (quoted && line[at + 1] == '"')
      line[at++] = kEscape;
    else
      quoted = !quoted;
  }
  const boost::tokenizer cells(line, boost::escaped_list_separator<char>(kEscape, separator, '"'));
  return {cells.begin(), cells.end()};
}

bool readCsvLine(std::istream& in, std::vector<std::string>& cells, char separator) {
  std::streambuf& text = *in.rdbuf();
  std::string line;
  int next = 0;
  while ((next = text.sbumpc()) != '\n' && next != '\r') {
    if (next == EOF) return false;
    line += static_cast<char>(next);
  }
  if (next == '\r' && text.sgetc() == '\n') text.sbumpc();
  cells = csvCells(std::move(line), separator);
  return true;
}

}  // namespace smaug
