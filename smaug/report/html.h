#pragma once

#include <iosfwd>

#include "smaug/report/suggest.h"

namespace smaug {

/// The report as one offline page. It shows `suggestions` if given any list, even an empty one.
void writeHtml(std::ostream& out, const Simulator& simulator,
               const std::optional<std::vector<Suggestion>>& suggestions = {});

}  // namespace smaug
