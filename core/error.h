#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

namespace smaug {

/// The user's file, option or request is at fault. The message names the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One of the simulator's own invariants is broken.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void throwInputError(fmt::string_view format, fmt::format_args args);
[[noreturn]] void throwInternalError(const char* condition, const char* file, int line);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throwInputError(format, fmt::make_format_args(args...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) throwInputError(format, fmt::make_format_args(args...));
}

/// Runs `body`, and puts `place` (a file, node or key) in front of any InputError that it throws.
template <class Body>
decltype(auto) within(std::string_view place, Body&& body) {
  try {
    return body();
  } catch (const InputError& error) {
    fail("{}: {}", place, error.what());
  }
}

/// Refuses `name`, which is not among `known`, and offers the nearest match.
[[noreturn]] void failUnknown(std::string_view kind, std::string_view name,
                              const std::vector<std::string>& known);

}  // namespace smaug

/// An invariant that stays checked in release builds.
#define SMAUG_CHECK(condition) \
  ((condition) ? void() : ::smaug::throwInternalError(#condition, __FILE__, __LINE__))
