#pragma once

#include <functional>

namespace smaug {

/// While it lives, long work on this thread calls `check` now and then. To stop the work, `check`
/// throws.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> check);
  InterruptScope(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  friend void pollInterrupt();
  std::function<void()> check_;
  const InterruptScope* outer_;
};

/// Call it between the steps of long work, where an exception does no harm. It takes a few tens of
/// nanoseconds at most.
void pollInterrupt();

}  // namespace smaug
