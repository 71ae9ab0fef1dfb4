#pragma once

#include <initializer_list>
#include <iosfwd>

#include "smaug/report/json.h"

namespace smaug {

/// Writes one offline page from the files in web/, given without their endings: a body, and the
/// scripts that draw `data` into it. `data` gains `keys`, the result keys with their definitions.
void writePage(std::ostream& out, std::string_view body,
               std::initializer_list<std::string_view> scripts, Json data);

}  // namespace smaug
