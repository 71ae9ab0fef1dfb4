#include "core/error.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace smaug {
namespace {

/// The fewest insertions, deletions and changes that turn `a` into `b`, letter case aside.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

void throwInputError(fmt::string_view format, fmt::format_args args) {
  throw InputError(fmt::vformat(format, args));
}

void throwInternalError(const char* condition, const char* file, int line) {
  throw InternalError(fmt::format("{}:{}: check failed: {}", file, line, condition));
}

void failUnknown(std::string_view kind, std::string_view name,
                 const std::vector<std::string>& known) {
  constexpr size_t kMostListed = 12, kLongestName = 200;
  name = name.substr(0, kLongestName);
  require(!known.empty(), "unknown {} '{}'; there are none", kind, name);
  const auto nearest = std::ranges::min_element(
      known, {}, [&](const std::string& other) { return editDistance(name, other); });
  const bool isAlike =
      3 * editDistance(name, *nearest) <= 2 * std::max(name.size(), nearest->size());
  require(isAlike || known.size() == 1 || known.size() > kMostListed,
          "unknown {} '{}'; expected one of: {}", kind, name, fmt::join(known, ", "));
  require(known.size() == 1 || known.size() > kMostListed,
          "unknown {} '{}'; did you mean '{}'? Choose from: {}", kind, name, *nearest,
          fmt::join(known, ", "));
  fail("unknown {} '{}'; did you mean '{}'?", kind, name, *nearest);
}

}  // namespace smaug
