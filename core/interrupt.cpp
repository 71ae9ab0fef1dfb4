#include "core/interrupt.h"

#include <utility>

namespace smaug {
namespace {

thread_local const InterruptScope* innermost = nullptr;

}  // namespace

InterruptScope::InterruptScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

InterruptScope::~InterruptScope() { innermost = outer_; }

void pollInterrupt() {
  if (innermost != nullptr) innermost->check_();
}

}  // namespace smaug
