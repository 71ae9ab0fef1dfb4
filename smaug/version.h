#pragma once

#include <string_view>

namespace smaug {

/// "MAJOR.MINOR.PATCH"
std::string_view version();

}  // namespace smaug
