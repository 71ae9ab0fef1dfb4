#include "core/attributes.h"

#include <algorithm>

#include "core/error.h"
#include "core/names.h"

namespace smaug {
namespace {

/// `convert` gives nothing for an attribute of another kind.
template <class T, class Convert>
T lookUp(const Attributes& attributes, std::string_view key, std::optional<T> fallback,
         std::string_view expected, Convert convert) {
  const auto found = attributes.find(key);
  if (found == attributes.end()) {
    require(fallback.has_value(), "the attribute '{}' is missing; it must be {}", key, expected);
    return *std::move(fallback);
  }
  if (const T* exact = std::get_if<T>(&found->second.value)) return *exact;
  std::optional<T> converted = convert(found->second);
  require(converted.has_value(), "the attribute '{}' must be {}", key, expected);
  return *std::move(converted);
}

std::optional<Dims> asIntegers(const Attribute& attribute) {
  if (const auto* one = std::get_if<int64_t>(&attribute.value)) return Dims{*one};
  if (const auto* many = std::get_if<Dims>(&attribute.value)) return *many;
  const auto* reals = std::get_if<std::vector<double>>(&attribute.value);
  if (reals != nullptr && reals->empty()) return Dims{};
  return {};
}

std::optional<std::vector<double>> asReals(const Attribute& attribute) {
  if (const auto* one = std::get_if<double>(&attribute.value)) return std::vector{*one};
  if (const auto* many = std::get_if<std::vector<double>>(&attribute.value)) return *many;
  if (const auto many = asIntegers(attribute))
    return std::vector<double>(many->begin(), many->end());
  return {};
}

template <class T>
std::optional<T> onlyOne(const std::optional<std::vector<T>>& list) {
  if (list && list->size() == 1) return list->front();
  return {};
}

}  // namespace

int64_t Attributes::integer(std::string_view key, std::optional<int64_t> fallback) const {
  return lookUp(*this, key, fallback, "an integer",
                [](const Attribute& attribute) { return onlyOne(asIntegers(attribute)); });
}

bool Attributes::flag(std::string_view key, bool fallback) const {
  return integer(key, fallback) != 0;
}

double Attributes::real(std::string_view key, std::optional<double> fallback) const {
  return lookUp(*this, key, fallback, "a number",
                [](const Attribute& attribute) { return onlyOne(asReals(attribute)); });
}

std::string Attributes::text(std::string_view key, std::optional<std::string> fallback) const {
  return lookUp(*this, key, std::move(fallback), "text",
                [](const Attribute&) { return std::nullopt; });
}

Dims Attributes::integers(std::string_view key, std::optional<Dims> fallback) const {
  return lookUp(*this, key, std::move(fallback), "a list of integers", asIntegers);
}

std::vector<double> Attributes::reals(std::string_view key,
                                      std::optional<std::vector<double>> fallback) const {
  return lookUp(*this, key, std::move(fallback), "a list of numbers", asReals);
}

int Attributes::choice(std::string_view key, const std::vector<std::string>& choices) const {
  return positionNamed(key, text(key, choices.front()), choices);
}

}  // namespace smaug
