#include "core/pending_file.h"

#include <fstream>
#include <iostream>

#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

void requireWritten(bool succeeded, const fs::path& name) {
  const int error = errno;
  if (!succeeded)
    fail("{}: cannot write it: {}", name.string(), std::generic_category().message(error));
}

void writeStream(const fs::path& file, const fs::path& name,
                 const std::function<void(std::ostream&)>& write) {
  std::ofstream out(file, std::ios::binary);
  requireWritten(out.good(), name);
  write(out);
  out.close();
  requireWritten(out.good(), name);
}

bool synchronise(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const bool succeeded = fdatasync(descriptor) == 0;
  close(descriptor);
  return succeeded;
}

}  // namespace

// It delegates so that the destructor runs if the rest throws.
PendingFile::PendingFile(const fs::path& path, const std::function<void(std::ostream&)>& write)
    : PendingFile() {
  std::error_code error;
  // Replacing the file that standard output goes to would lose all else that is written there.
  if (path == "-" || fs::equivalent(path, "/dev/stdout", error)) {
    write(std::cout);
    requireWritten(std::cout.flush().good(), "standard output");
    return;
  }
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    writeStream(path, path, write);
    return;
  }

  // A link keeps pointing to the file, and the file keeps its permissions.
  path_ = path;
  target_ = fs::exists(old) ? fs::canonical(path) : path;
  const fs::path folder = target_.parent_path() / ".";
  partial_ = folder / fmt::format(".smaug-{}-{:x}.partial", gettid(), fs::hash_value(path));
  if (fs::exists("/proc/self/fd", error))
    unnamed_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  writeStream(handle(), path, write);
  requireWritten(synchronise(handle()), path);
  if (fs::exists(old)) fs::permissions(handle(), old.permissions(), error);
}

PendingFile::~PendingFile() {
  if (unnamed_ >= 0) close(unnamed_);
  if (!partial_.empty()) unlink(partial_.c_str());
}

void PendingFile::commit() {
  if (partial_.empty()) return;
  if (unnamed_ >= 0) {
    unlink(partial_.c_str());
    requireWritten(
        linkat(AT_FDCWD, handle().c_str(), AT_FDCWD, partial_.c_str(), AT_SYMLINK_FOLLOW) == 0,
        path_);
  }
  requireWritten(rename(partial_.c_str(), target_.c_str()) == 0, path_);
  partial_.clear();
}

fs::path PendingFile::handle() const {
  return unnamed_ >= 0 ? fs::path(fmt::format("/proc/self/fd/{}", unnamed_)) : partial_;
}

}  // namespace smaug
