#include "smaug/report/destinations.h"

#include <filesystem>
#include <map>

#include "core/error.h"

namespace smaug {

void checkDestinations(const Destinations& destinations, const std::vector<std::string>& read) {
  namespace fs = std::filesystem;
  std::map<fs::path, std::string_view> writers;
  for (const auto& [option, file] : destinations) {
    if (file.empty()) continue;
    // The link to a pipe, such as /dev/stdout, leads to no path.
    const fs::path path =
        fs::is_other(file) ? fs::path(file) : weakly_canonical(fs::absolute(file));
    const auto [other, isNew] = writers.emplace(path, option);
    require(isNew || is_character_file(path), "{} and {} both name '{}'", other->second, option,
            file);
    if (file == "-" || is_other(path)) continue;
    require(!is_directory(path), "{} {}: found a folder, expected a file", option, file);
    require(is_directory(path.parent_path()), "{} {}: its folder does not exist", option, file);
    std::error_code absent;
    for (const std::string& source : read)
      require(!equivalent(path, source, absent),
              "{} {}: it would replace a file that the run reads", option, file);
  }
}

}  // namespace smaug
