#pragma once

#include <cstdlib>
#include <filesystem>

#include "core/error.h"

namespace smaug {

/// A new, private folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "smaug-XXXXXX") {
    require(mkdtemp(path_.data()) != nullptr, "cannot make the folder {}", path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace smaug
