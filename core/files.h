#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string_view>

namespace smaug {

/// A file's bytes, mapped read-only. They follow the file if another program overwrites it, so no
/// tensor may share them, and code that reads them later calls requireUnchanged first.
struct FileBytes {
  std::shared_ptr<std::byte> data;
  int64_t size = 0;

  std::string_view view() const {
    return {reinterpret_cast<const char*>(data.get()), size_t(size)};
  }
};

/// Refuses a missing or unreadable file, by name.
FileBytes readFile(const std::filesystem::path& path);

/// Refuses any part of FileBytes::data whose file has been overwritten since it was opened.
void requireUnchanged(const std::shared_ptr<std::byte>& data);

/// A text file as UTF-8, without its byte-order mark. UTF-16 is known by its mark.
std::string readText(const std::filesystem::path& path);

/// The same, for bytes that were read already.
std::string decodeText(std::string_view text);

/// Replaces `path` only once `write` has succeeded and all is on disk. "-" is standard output.
void writeFile(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace smaug
