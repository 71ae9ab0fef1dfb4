#include "smaug/sweep/space.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "core/error.h"
#include "smaug/report/text.h"

namespace smaug {
namespace {

constexpr int64_t kMaxRangeValues = 1'000'000;
constexpr int64_t kMaxGridSize = int64_t{1} << 62;
constexpr double kMaxRangeEnd = 1e14;

void appendRange(std::vector<std::string>& values, const std::string& range) {
  const std::vector<std::string> parts = splitList(range, ':');
  require(parts.size() <= 3, "expected FROM:TO or FROM:TO:STEP");
  const std::string stepText = parts.size() == 3 ? parts[2] : "1";
  const bool multiplies = stepText.starts_with('x');
  const double from = parseNumber(parts[0]), to = parseNumber(parts[1]);
  const double step = parseNumber(stepText.substr(multiplies ? 1 : 0));
  require(from <= to, "it ends before it starts");
  require(std::max(-from, to) <= kMaxRangeEnd, "its ends must lie within {:g} of zero",
          kMaxRangeEnd);
  require(multiplies ? step > 1 && from > 0 : step > 0, "its values do not grow");
  const bool hasUnit = std::isalpha(static_cast<uint8_t>(parts[0].back())) != 0;

  // The slack keeps the last value of a range such as 0.1:0.3:0.1.
  const double steps = (multiplies ? std::log(to / from) / std::log(step) : (to - from) / step);
  const double count = std::floor(steps + 1e-9) + 1;
  require(count + values.size() <= kMaxRangeValues, "it has more than {} values", kMaxRangeValues);
  for (int i = 0; i < count; ++i) {
    const double value = multiplies ? from * std::pow(step, i) : from + step * i;
    values.push_back(hasUnit ? sizeText(std::llround(value)) : fmt::format("{:.15g}", value));
  }
}

/// The finaliser of SplitMix64.
uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// A seeded permutation of [0, count): a Feistel network on the next power of four, applied again
/// until the result is in range.
uint64_t permute(uint64_t position, uint64_t count, uint64_t seed) {
  constexpr int kRounds = 8;
  const int half = (std::bit_width(count) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << half) - 1;
  do {
    uint64_t key = seed;
    for (int round = 0; round < kRounds; ++round) {
      key = scramble(key + 0x9e3779b97f4a7c15);
      const uint64_t high = position >> half, low = position & mask;
      position = low << half | (high ^ (scramble(low ^ key) & mask));
    }
  } while (position >= count);
  return position;
}

void requireDistinct(const std::vector<std::string>& texts, std::string_view kind) {
  std::set<std::string_view> seen;
  for (const std::string& text : texts)
    require(seen.insert(text).second, "the {} '{}' is given twice", kind, text);
}

}  // namespace

std::vector<std::string> splitList(const std::string& text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [&](char c) { return c == separator; });
  for (std::string& part : parts) {
    boost::trim(part);
    require(!part.empty(), "'{}' has an empty part", text);
  }
  return parts;
}

double parseNumber(const std::string& text) {
  const std::optional<double> number = parseSize(text);
  require(number && std::isfinite(*number), "found '{}', expected a number or a size such as 64KiB",
          text);
  return *number;
}

std::vector<std::string> parseKeys(const std::string& text) { return splitList(text, '+'); }

std::vector<std::string> parseValues(const std::string& text) {
  std::vector<std::string> values;
  for (const std::string& item : splitList(text, ',')) {
    if (item.find(':') == std::string::npos)
      values.push_back(item);
    else
      within(fmt::format("range '{}'", item), [&] { appendRange(values, item); });
  }
  return values;
}

DesignSpace::DesignSpace(std::vector<Variable> variables, int64_t samples, uint64_t seed)
    : variables_(std::move(variables)), seed_(seed) {
  require(samples >= 0, "the number of samples is {}, expected 0 or more", samples);
  requireDistinct(keys(), "key");
  for (const Variable& variable : variables_) {
    require(!variable.keys.empty(), "a variable has no key");
    within(variable.keys[0], [&] {
      const int64_t count = std::ssize(variable.values);
      require(count > 0, "no values are given");
      requireDistinct(variable.values, "value");
      require(gridSize_ <= kMaxGridSize / count, "the grid has more than 2^62 points");
      gridSize_ *= count;
    });
  }
  size_ = samples > 0 ? std::min(samples, gridSize_) : gridSize_;
}

std::vector<std::string> DesignSpace::keys() const {
  std::vector<std::string> all;
  for (const Variable& variable : variables_)
    all.insert(all.end(), variable.keys.begin(), variable.keys.end());
  return all;
}

Settings DesignSpace::operator[](int64_t point) const {
  SMAUG_CHECK(0 <= point && point < size_);
  if (size_ < gridSize_) point = static_cast<int64_t>(permute(point, gridSize_, seed_));
  Settings settings;
  int64_t stride = gridSize_;
  for (const Variable& variable : variables_) {
    stride /= std::ssize(variable.values);
    const std::string& value = variable.values[point / stride % variable.values.size()];
    for (const std::string& key : variable.keys) settings.emplace_back(key, value);
  }
  return settings;
}

}  // namespace smaug
