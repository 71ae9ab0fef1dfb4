#include "smaug/sweep/line_file.h"

#include <cstring>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/error.h"

namespace smaug {

LineFile::LineFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code ignored;
  require(!exists(path_, ignored) || is_regular_file(path_, ignored), "{}: not a regular file",
          path_.string());
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  require(descriptor_ >= 0, "{}: cannot write: {}", path_.string(), std::strerror(errno));
  // Some cluster file systems have no locks; any other error means that, and is let through.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    fail("{}: another sweep is writing it", path_.string());
  }
  size_ = lseek(descriptor_, 0, SEEK_END);
}

LineFile::LineFile(LineFile&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_) {}

LineFile::~LineFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

int64_t LineFile::append(std::string_view line) {
  // A line that fails halfway has no newline, and the next one is written over it.
  for (size_t done = 0; done < line.size();) {
    const ssize_t count = pwrite(descriptor_, &line[done], line.size() - done, size_ + done);
    if (count < 0 && errno != EINTR)
      fail("{}: cannot write: {}", path_.string(), std::strerror(errno));
    done += std::max<ssize_t>(count, 0);
  }
  const auto now = std::chrono::steady_clock::now();
  if (now - synchronised_ > std::chrono::seconds(5)) {
    fdatasync(descriptor_);
    synchronised_ = now;
  }
  return std::exchange(size_, size_ + std::ssize(line));
}

}  // namespace smaug
