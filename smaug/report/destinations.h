#pragma once

#include <string>
#include <utility>
#include <vector>

namespace smaug {

/// Each option that names a result file, with that file. An empty one was not asked for.
using Destinations = std::vector<std::pair<std::string, std::string>>;

/// For use before any work is done. Refuses a folder, a file in a missing folder, two results in
/// one place, and a result that would replace one of the files `read`.
void checkDestinations(const Destinations& destinations, const std::vector<std::string>& read);

}  // namespace smaug
