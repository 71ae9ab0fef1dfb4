#include "smaug/sweep/runner.h"

#include <atomic>
#include <future>

#include "core/interrupt.h"
#include "core/parallel.h"

namespace smaug {
namespace {

void work(SweepTable& table, std::atomic<bool>& stop) try {
  const InterruptScope scope([&] {
    if (stop.load(std::memory_order_relaxed)) throw std::runtime_error("the sweep was stopped");
  });
  for (auto next = table.claim(1); !next.empty() && !stop; next = table.claim(1)) {
    const Cells result = table.sweep().evaluate(next[0]);
    // A user's strategy may have caught the interruption, and answered something else.
    if (!stop) table.add(next[0], result);
  }
} catch (...) {
  // Whoever stops the sweep first reports why.
  if (!stop.exchange(true)) throw;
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
