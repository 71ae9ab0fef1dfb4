#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace smaug::scalesim {

/// The lines of a text file, whatever ends them, with no-break spaces turned into spaces.
std::vector<std::string> readLines(const std::filesystem::path& path);

/// A whole number from 1 to 2^40, also as a spreadsheet writes it: "1024.0", "1,024", "1.38E+05".
/// `what` names it in the refusal.
int64_t parseCount(const std::string& text, std::string_view what);

}  // namespace smaug::scalesim
