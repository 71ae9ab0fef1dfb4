#include "core/files.h"

#include <algorithm>
#include <cstdlib>

#include <boost/locale/encoding_utf.hpp>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/pending_file.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToRead(const fs::path& path, int error = errno) {
  fail("{}: cannot read it: {}", path.string(), std::generic_category().message(error));
}

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

/// Unmaps a file, and remembers it as it was.
struct Mapping {
  fs::path path;
  struct stat status;

  void operator()(std::byte* data) const { munmap(data, status.st_size); }
};

/// For pipes and other files that cannot be mapped. `realloc` moves pages, and copies nothing.
FileBytes readStream(const fs::path& path, int descriptor) {
  constexpr int64_t kLongest = int64_t{1} << 31, kLeastRoom = 1 << 16;
  std::unique_ptr<std::byte, decltype(&std::free)> bytes(nullptr, std::free);
  for (int64_t size = 0, room = 0;;) {
    if (size == room) {
      room = std::clamp(2 * room, kLeastRoom, kLongest + 1);
      std::byte* const old = bytes.release();
      auto* const larger = static_cast<std::byte*>(std::realloc(old, room));
      bytes.reset(larger != nullptr ? larger : old);
      if (larger == nullptr) failToRead(path, ENOMEM);
    }
    const ssize_t count = read(descriptor, bytes.get() + size, room - size);
    if (count == 0) return {std::move(bytes), size};
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) failToRead(path);
    size += count;
    require(size <= kLongest, "{}: a stream may hold at most 2 GiB", path.string());
  }
}

}  // namespace

FileBytes readFile(const fs::path& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) failToRead(path);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return readStream(path, file.number);
  const int64_t size = status.st_size;
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (memory == MAP_FAILED) failToRead(path);
  return {{static_cast<std::byte*>(memory), Mapping{fs::absolute(path), status}}, size};
}

void requireUnchanged(const std::shared_ptr<std::byte>& data) {
  const Mapping* mapping = std::get_deleter<Mapping>(data);
  struct stat now {};
  if (mapping == nullptr || stat(mapping->path.c_str(), &now) != 0) return;
  // A file that was deleted, or replaced by another, lives on in its mapping.
  const struct stat& then = mapping->status;
  if (now.st_dev != then.st_dev || now.st_ino != then.st_ino) return;
  require(now.st_size == then.st_size && now.st_mtim.tv_sec == then.st_mtim.tv_sec &&
              now.st_mtim.tv_nsec == then.st_mtim.tv_nsec,
          "{} has changed since it was loaded; load it again", mapping->path.string());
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
  PendingFile(path, write).commit();
}

}  // namespace smaug
