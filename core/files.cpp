#include "core/files.h"

#include <cstring>
#include <fstream>
#include <iostream>

#include <boost/locale/encoding_utf.hpp>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/tensor.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failOn(const fs::path& path, std::string_view action, int error = errno) {
  fail("{}: cannot {} it: {}", path.string(), action, std::generic_category().message(error));
}

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

/// For pipes and other files that cannot be mapped.
FileBytes readStream(const fs::path& path, int descriptor) {
  constexpr size_t kLongest = size_t{1} << 31;
  std::string text;
  char part[1 << 16];
  for (ssize_t count; (count = read(descriptor, part, sizeof part)) != 0;) {
    if (count < 0) failOn(path, "read");
    text.append(part, count);
    require(text.size() <= kLongest, "{}: a stream may hold at most 2 GiB", path.string());
  }
  FileBytes bytes{allocateBytes(std::ssize(text)), std::ssize(text)};
  std::memcpy(bytes.data.get(), text.data(), text.size());
  return bytes;
}

void writeStream(const fs::path& target, const fs::path& name,
                 const std::function<void(std::ostream&)>& write) {
  std::ofstream out(target, std::ios::binary);
  if (!out) failOn(name, "write");
  write(out);
  out.close();
  if (!out) failOn(name, "write");
}

/// Writes `target` through to the disk. Where the file system allows, it has no name until then, so
/// that a killed process leaves nothing behind.
void writeWhole(const fs::path& target, const fs::path& name,
                const std::function<void(std::ostream&)>& write) {
  const Descriptor unnamed{
      open((target.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)};
  const std::string handle = fmt::format("/proc/self/fd/{}", unnamed.number);
  const bool isUnnamed = unnamed.number >= 0 && access(handle.c_str(), W_OK) == 0;
  const fs::path written = isUnnamed ? fs::path(handle) : target;
  writeStream(written, name, write);
  const Descriptor file{open(written.c_str(), O_RDONLY | O_CLOEXEC)};
  if (fdatasync(file.number) != 0) failOn(name, "write");
  if (!isUnnamed) return;
  unlink(target.c_str());
  if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, target.c_str(), AT_SYMLINK_FOLLOW) != 0)
    failOn(name, "write");
}

}  // namespace

FileBytes readFile(const fs::path& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) failOn(path, "read");
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return readStream(path, file.number);
  const int64_t size = status.st_size;
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (memory == MAP_FAILED) failOn(path, "read");
  return {{static_cast<std::byte*>(memory), [size](std::byte* data) { munmap(data, size); }}, size};
}

std::string readText(const fs::path& path) { return decodeText(readFile(path).view()); }

std::string decodeText(std::string_view text) {
  const bool bigEndian = text.starts_with("\xFE\xFF");
  if (!bigEndian && !text.starts_with("\xFF\xFE"))
    return std::string(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::u16string units;
  for (size_t at = 2; at + 1 < text.size(); at += 2)
    units += char16_t(uint8_t(text[at + !bigEndian]) << 8 | uint8_t(text[at + bigEndian]));
  return boost::locale::conv::utf_to_utf<char>(units);
}

void writeFile(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (path == "-") {
    write(std::cout);
    if (!std::cout.flush()) failOn("standard output", "write");
    return;
  }
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) return writeStream(path, path, write);

  // A link keeps pointing to the file, and the file keeps its permissions.
  const fs::path target = fs::exists(old) ? fs::canonical(path) : path;
  const fs::path partial = target.parent_path() / fmt::format(".smaug-{}.partial", gettid());
  try {
    writeWhole(partial, path, write);
    if (fs::exists(old)) fs::permissions(partial, old.permissions(), error);
    fs::rename(partial, target, error);
    if (error) failOn(path, "write", error.value());
  } catch (...) {
    fs::remove(partial, error);
    throw;
  }
}

}  // namespace smaug
