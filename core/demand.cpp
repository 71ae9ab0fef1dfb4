#include "core/demand.h"

#include <unistd.h>

namespace smaug {

double stepsOf(const Workload& workload) {
  double steps = 0;
  for (const Buffer& buffer : workload.buffers) steps += static_cast<double>(buffer.size);
  for (const auto* nests : {&workload.prologue, &workload.nests}) {
    for (const Nest& nest : *nests) {
      double points = 1;
      for (const Axis& axis : nest.axes) points *= static_cast<double>(axis.extent);
      steps += points;
    }
  }
  return steps;
}

void requireMemoryFor(const Workload& workload, bool keepsValues, int runs) {
  using Kind = Buffer::Kind;
  // The first and last nest that need each buffer, counting from the start of the prologue.
  const int64_t start = std::ssize(workload.prologue), end = start + std::ssize(workload.nests);
  std::vector<Interval> lives(workload.buffers.size());
  for (int64_t time = 0; time < end; ++time) {
    const Nest& nest = time < start ? workload.prologue[time] : workload.nests[time - start];
    for (const Operand& operand : nest.operands) {
      if (!operand.view) continue;
      Interval& life = lives[operand.view.buffer];
      life = {life.empty() ? time : life.begin, time + 1};
    }
  }
  std::vector<double> changes(end + 1);
  for (size_t id = 0; id < lives.size(); ++id) {
    const Buffer& buffer = workload.buffers[id];
    Interval life = buffer.kind == Kind::Input ? Interval{0, end} : lives[id];
    if (life.end > start && (keepsValues || buffer.kind != Kind::Intermediate)) life.end = end;
    const auto bytes = static_cast<double>(buffer.size * bytesOf(buffer.dtype));
    changes[life.begin] += bytes;
    changes[life.end] -= bytes;
  }
  double live = 0, peak = 0;
  for (const double change : changes) peak = std::max(peak, live += change);
  requireMemory(runs * peak);
}

void requireMemory(double bytes) {
  static const double kMachineBytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  require(bytes <= kMachineBytes,
          "computing values needs {:.0f} MB at once, and this machine has {:.0f} MB", bytes / 1e6,
          kMachineBytes / 1e6);
}

}  // namespace smaug
