#pragma once

#include <cmath>
#include <cstdlib>
#include <string>

namespace smaug {

/// How many cases a property test tries: the `usual` number, times SMAUG_TEST_EFFORT.
inline int cases(int usual) {
  const char* effort = std::getenv("SMAUG_TEST_EFFORT");
  return static_cast<int>(std::ceil(usual * (effort == nullptr ? 1 : std::stod(effort))));
}

}  // namespace smaug
