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
  const std::string unknown = fmt::format("unknown {} '{}'", kind, name);
  require(!known.empty(), "{}; there are none", unknown);
  // The last part of a dotted key is as near as a slip of one letter.
  const auto distance = [&, lastPart = fmt::format(".{}", name)](const std::string& other) {
    return other.ends_with(lastPart) ? 1 : editDistance(name, other);
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  const size_t longer = std::max(name.size(), nearest.size());
  if (known.size() == 1) fail("{}; did you mean '{}'?", unknown, nearest);
  if (known.size() > kMostListed) {
    require(2 * distance(nearest) <= longer, "{}", unknown);
    fail("{}; did you mean '{}'?", unknown, nearest);
  }
  require(3 * distance(nearest) <= 2 * longer, "{}; expected one of: {}", unknown,
          fmt::join(known, ", "));
  fail("{}; did you mean '{}'? Choose from: {}", unknown, nearest, fmt::join(known, ", "));
}

}  // namespace smaug
