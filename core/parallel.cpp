#include "core/parallel.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace smaug {
namespace {

/// Below this, handing work to another thread costs more than it saves.
constexpr double kLeastSharedNanoseconds = 6000;

/// Zero stands for all, until they are needed: counting them starts the thread library.
thread_local int allowedThreads = 1;

class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) : outer_(std::exchange(allowedThreads, threads)) {}
  ThreadLimit(const ThreadLimit&) = delete;
  ~ThreadLimit() { allowedThreads = outer_; }

 private:
  int outer_;
};

tbb::task_arena& arenaOf(int threads) {
  thread_local std::optional<tbb::task_arena> arena;
  if (!arena || arena->max_concurrency() != threads) arena.emplace(threads);
  return *arena;
}

}  // namespace

void withThreads(int threads, const std::function<void()>& body) {
  const ThreadLimit limit(threads > 1 ? std::min(threads, tbb::info::default_concurrency())
                                      : std::max(threads, 0));
  body();
}

int availableThreads() {
  if (allowedThreads == 0) allowedThreads = tbb::info::default_concurrency();
  return allowedThreads;
}

void parallelFor(int64_t count, double nanosecondsEach,
                 const std::function<void(int64_t, int64_t)>& body) {
  if (count <= 0) return;
  const double shares = static_cast<double>(count) * nanosecondsEach / kLeastSharedNanoseconds;
  if (count == 1 || shares < 1 || availableThreads() == 1) return body(0, count);
  const int threads = availableThreads();
  // Long jobs get several parts for each thread, in case one thread is slower.
  const int64_t parts = std::min<int64_t>(count, shares > 100 * threads ? 4 * threads : threads);
  arenaOf(threads).execute([&] {
    tbb::parallel_for(int64_t{0}, parts, [&](int64_t part) {
      const ThreadLimit serial(1);
      body(count * part / parts, count * (part + 1) / parts);
    });
  });
}

}  // namespace smaug
