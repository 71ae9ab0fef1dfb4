#pragma once

#include <cstdlib>
#include <filesystem>

#include <gtest/gtest.h>

namespace smaug::testing {

/// A path in the folder of outside data: SMAUG_DATA, or ../shared.
inline std::filesystem::path outsideData(const std::filesystem::path& relative) {
  const char* folder = std::getenv("SMAUG_DATA");
  return std::filesystem::path(folder != nullptr ? folder : "../shared") / relative;
}

}  // namespace smaug::testing

#define SKIP_WITHOUT(path) \
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "outside data is absent: " << (path)
