#pragma once

#include <functional>
#include <string>

#include "core/error.h"

namespace smaug {

/// The message of the InputError that `body` throws, or "" if it throws none.
inline std::string refusal(const std::function<void()>& body) {
  try {
    body();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace smaug
