#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace smaug {

/// New contents for a file, on disk but not yet in its place. Files that belong together are all
/// written before the first is committed, so that a full disk leaves the old set.
///
/// Standard output ("-"), pipes and devices cannot be replaced, and are written at once.
class PendingFile {
 public:
  PendingFile(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
  PendingFile(const PendingFile&) = delete;
  ~PendingFile();

  void commit();

 private:
  PendingFile() = default;
  std::filesystem::path handle() const;

  /// As it was given; with links followed; and the name of the new contents until they replace it.
  std::filesystem::path path_, target_, partial_;
  /// Where the file system allows, the contents have no name until `commit`, so that a killed
  /// process leaves nothing behind.
  int unnamed_ = -1;
};

}  // namespace smaug
