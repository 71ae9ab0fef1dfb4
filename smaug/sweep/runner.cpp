#include "smaug/sweep/runner.h"

#include <atomic>
#include <future>

#include "core/interrupt.h"
#include "core/parallel.h"

namespace smaug {
namespace {

struct Stopped {};

void work(SweepTable& table, std::atomic<bool>& stop) try {
  const InterruptScope scope([&] {
    if (stop.load(std::memory_order_relaxed)) throw Stopped();
  });
  for (auto next = table.claim(1); !next.empty() && !stop; next = table.claim(1))
    table.add(next[0], table.sweep().evaluate(next[0]));
} catch (const Stopped&) {
  // Whoever set `stop` reports why.
} catch (...) {
  stop = true;
  throw;
}

}  // namespace

void runSweep(SweepTable& table, const std::function<void()>& tick) {
  int64_t threads = 1;
  withThreads(table.sweep().spec().options.threads, [&] { threads = availableThreads(); });
  threads = std::min(threads, table.sweep().size() - table.rows());

  std::atomic<bool> stop = false;
  // Destroying these waits for the threads.
  std::vector<std::future<void>> workers;
  try {
    while (std::ssize(workers) < threads)
      workers.push_back(std::async(std::launch::async, work, std::ref(table), std::ref(stop)));
    for (std::future<void>& worker : workers) {
      while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready)
        if (tick) tick();
      worker.get();
    }
  } catch (...) {
    stop = true;
    throw;
  }
}

}  // namespace smaug
