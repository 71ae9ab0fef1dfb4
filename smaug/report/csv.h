#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smaug {

/// A user's text as one CSV field. What a spreadsheet would take for a formula gets a leading "'".
std::string csvField(std::string_view text);

/// One or more cells as fields, and a newline.
std::string csvLine(std::span<const std::string> cells);

/// The cells of one line, without their quotation marks.
std::vector<std::string> csvCells(std::string line, char separator);

/// Reads back what csvLine wrote of cells without line breaks. A line may end with CR, LF or both.
/// One that lacks its ending, as one that a kill cut short does, is not read.
bool readCsvLine(std::istream& in, std::vector<std::string>& cells, char separator = ',');

}  // namespace smaug
