#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "core/shape.h"

namespace smaug {

/// A node's setting. Flags are integers; types are their names.
struct Attribute {
  std::variant<int64_t, double, std::string, Dims, std::vector<double>> value;

  Attribute() = default;
  Attribute(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  Attribute(double number) : value(number) {}
  Attribute(const char* text) : value(std::string(text)) {}
  Attribute(std::string_view text) : value(std::string(text)) {}
  Attribute(std::string text) : value(std::move(text)) {}
  Attribute(Dims numbers) : value(std::move(numbers)) {}
  Attribute(std::vector<double> numbers) : value(std::move(numbers)) {}
  bool operator==(const Attribute&) const = default;
};

/// The getters refuse a value of another kind, and a missing one that has no fallback.
/// An integer serves as a real, and a single number as a list of one.
class Attributes : public std::map<std::string, Attribute, std::less<>> {
 public:
  using map::map;

  int64_t integer(std::string_view key, std::optional<int64_t> fallback = {}) const;
  bool flag(std::string_view key, bool fallback = false) const;
  double real(std::string_view key, std::optional<double> fallback = {}) const;
  std::string text(std::string_view key, std::optional<std::string> fallback = {}) const;
  Dims integers(std::string_view key, std::optional<Dims> fallback = {}) const;
  std::vector<double> reals(std::string_view key,
                            std::optional<std::vector<double>> fallback = {}) const;
  /// The position of a text among `choices`. The first is the fallback.
  int choice(std::string_view key, const std::vector<std::string>& choices) const;
};

}  // namespace smaug
