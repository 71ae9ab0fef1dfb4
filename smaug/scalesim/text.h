#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace smaug::scalesim {

/// The lines of `text`, whatever ends them, with no-break spaces turned into spaces.
std::vector<std::string> linesOf(std::string text);

/// A whole number from 1 to 2^40, also as a spreadsheet writes it: "1024.0", "1,024", "1.38E+05".
/// `what` names it in the refusal. `decimalMark`, if known, cannot group thousands.
int64_t parseCount(const std::string& text, std::string_view what,
                   std::optional<char> decimalMark = '.');

}  // namespace smaug::scalesim
