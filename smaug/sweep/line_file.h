#pragma once

#include <chrono>
#include <filesystem>
#include <string_view>

namespace smaug {

/// A file that grows by lines, locked against other sweeps. A line survives the process once it is
/// appended, and the disk is synchronised every few seconds.
class LineFile {
 public:
  /// Creates the file if there is none. Refuses one that another LineFile holds.
  explicit LineFile(std::filesystem::path path);
  LineFile(LineFile&& other) noexcept;
  ~LineFile();

  /// Returns where the line starts. It must end with a newline.
  int64_t append(std::string_view line);

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  int64_t size_ = 0;
  std::chrono::steady_clock::time_point synchronised_ = std::chrono::steady_clock::now();
};

}  // namespace smaug
