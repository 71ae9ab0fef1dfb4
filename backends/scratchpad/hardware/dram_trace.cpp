#include "backends/scratchpad/hardware/dram_trace.h"

#include <algorithm>
#include <ostream>
#include <queue>

#include <fmt/compile.h>

#include "backends/scratchpad/hardware/dram.h"
#include "backends/scratchpad/timeline.h"
#include "core/error.h"
#include "core/interrupt.h"

namespace smaug {
namespace {

/// The bursts of one transfer, spread evenly over the time that it took.
class Requests {
 public:
  Requests(const Event& event, int64_t burstBytes)
      : event_(&event), pattern_(event.transfer), burstBytes_(burstBytes) {}

  bool done() const { return run_ == event_->transfer.runs; }
  bool isWrite() const { return event_->kind == CommandKind::Store; }
  int64_t address() const { return position() / burstBytes_ * burstBytes_; }
  double cycle() const {
    const double sent = static_cast<double>(run_ * pattern_.runBytes + offset_) /
                        (pattern_.runs * static_cast<double>(pattern_.runBytes));
    return static_cast<double>(event_->start) +
           sent * static_cast<double>(event_->end - event_->start);
  }
  void next() {
    offset_ += address() + burstBytes_ - position();
    if (offset_ < pattern_.runBytes) return;
    offset_ = 0;
    ++run_;
  }
  /// The earliest comes first out of a priority queue.
  bool operator<(const Requests& other) const {
    return std::pair(cycle(), event_) > std::pair(other.cycle(), other.event_);
  }

 private:
  int64_t position() const { return event_->dramAddress + run_ * pattern_.strideBytes + offset_; }

  const Event* event_;
  Pattern pattern_;
  int64_t burstBytes_, run_ = 0, offset_ = 0;
};

}  // namespace

void writeDramTrace(const Schedule& schedule, std::ostream& out) {
  std::vector<Event> transfers;
  timeSchedule(schedule, [&](const Event& event) {
    const bool usesDram = event.kind == CommandKind::Load || event.kind == CommandKind::Store;
    if (usesDram && event.transfer.bytes > 0) transfers.push_back(event);
  });
  std::ranges::stable_sort(transfers, {}, &Event::start);

  const proto::Hardware& hardware = schedule.machine.hardware.fields();
  const double clockRatio = hardware.dram().clock_mhz() / hardware.clock_mhz();
  // An ideal DRAM has no bursts, but a trace of single bytes would be of no use.
  const int64_t burstBytes = hardware.dram().burst_bytes() > 1 ? hardware.dram().burst_bytes()
                                                               : hardware.dma().read_bytes();
  constexpr size_t kBlockBytes = 1 << 16;
  fmt::memory_buffer text;
  const auto flush = [&] {
    out.write(text.data(), std::ssize(text));
    text.clear();
  };
  std::priority_queue<Requests> active;
  auto waiting = transfers.begin();
  while (waiting != transfers.end() || !active.empty()) {
    if (waiting != transfers.end() &&
        (active.empty() || static_cast<double>(waiting->start) <= active.top().cycle())) {
      pollInterrupt();
      active.emplace(*waiting++, burstBytes);
      continue;
    }
    Requests requests = active.top();
    active.pop();
    // A transfer goes on until another has the next request.
    const auto isNext = [&] {
      const bool isOvertaken = !active.empty() && requests < active.top();
      return !isOvertaken &&
             (waiting == transfers.end() || static_cast<double>(waiting->start) > requests.cycle());
    };
    do {
      fmt::format_to(fmt::appender(text), FMT_COMPILE("0x{:X} {} {}\n"), requests.address(),
                     std::string_view(requests.isWrite() ? "WRITE" : "READ"),
                     static_cast<int64_t>(requests.cycle() * clockRatio));
      if (text.size() > kBlockBytes) flush();
      requests.next();
    } while (!requests.done() && isNext());
    if (!requests.done()) active.push(requests);
  }
  flush();
}

}  // namespace smaug
