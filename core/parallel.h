#pragma once

#include <cstdint>
#include <functional>

namespace smaug {

/// Runs `body`, letting each parallelFor inside it use `threads` host threads (0: all).
/// Outside such a call, parallelFor uses one.
void withThreads(int threads, const std::function<void()>& body);

/// The threads that a parallelFor called from here may use.
int availableThreads();

/// Calls `body(begin, end)` on parts of [0, count). `nanosecondsEach` is a rough cost of one item:
/// work too small to share stays on the calling thread.
void parallelFor(int64_t count, double nanosecondsEach,
                 const std::function<void(int64_t begin, int64_t end)>& body);

}  // namespace smaug
