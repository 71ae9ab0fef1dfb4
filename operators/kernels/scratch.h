#pragma once

#include <cstddef>
#include <cstdint>

namespace smaug {

/// Host memory in which a kernel rearranges its operands for the CPU. It stands for registers, and
/// is no part of the modelled machine. Each thread reuses its own, so steady use allocates nothing.
/// What an object hands out lasts until it is destroyed; only a thread's newest one may be used.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Uninitialised and aligned. A vector's worth of bytes past the end may be read.
  template <class T = std::byte>
  T* take(int64_t count) {
    return static_cast<T*>(takeBytes(count * static_cast<int64_t>(sizeof(T))));
  }

 private:
  struct Pool;
  static Pool& threadPool();
  void* takeBytes(int64_t bytes);

  Pool& pool_;
  size_t mark_;
};

}  // namespace smaug
