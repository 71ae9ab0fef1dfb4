#pragma once

#include <cstdlib>
#include <string>

namespace smaug {

/// How many cases a property test tries: the `usual` number, times SMAUG_TEST_EFFORT.
inline int cases(int usual) {
  const char* effort = std::getenv("SMAUG_TEST_EFFORT");
  return usual * (effort == nullptr ? 1 : std::stoi(effort));
}

}  // namespace smaug
