#pragma once

#include <string>
#include <string_view>

/// Each refuses a topology with too many nodes, without the time and memory that parsing them would
/// take. Any other fault is left to the parser.
namespace smaug::topology {

void checkNodeCountOfBinary(std::string_view bytes);
void checkNodeCountOfText(const std::string& text);

}  // namespace smaug::topology
