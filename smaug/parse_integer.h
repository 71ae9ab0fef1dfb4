#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace smaug {

/// Nothing unless all of `text` is a decimal integer that fits.
inline std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || stop != end) return {};
  return number;
}

}  // namespace smaug
