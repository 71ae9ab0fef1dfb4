#include "core/demand.h"

#include <fstream>

#include <unistd.h>

namespace smaug {
namespace {

/// The physical memory, or less in a container that has a limit.
double machineBytes() {
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, physical) : physical;
}

}  // namespace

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

std::vector<Interval> usesOf(const Workload& workload) {
  std::vector<Interval> uses(workload.buffers.size());
  for (int64_t at = -std::ssize(workload.prologue); at < std::ssize(workload.nests); ++at) {
    for (const Operand& operand : workload.nestAt(at).operands) {
      if (!operand.view) continue;
      Interval& use = uses[operand.view.buffer];
      use = {use.empty() ? at : use.begin, at + 1};
    }
  }
  return uses;
}

void requireMemoryFor(const Workload& workload, bool keepsValues, int runs) {
  using Kind = Buffer::Kind;
  const Interval whole{-std::ssize(workload.prologue), std::ssize(workload.nests)};
  const std::vector<Interval> uses = usesOf(workload);
  std::vector<double> changes(whole.size() + 1);
  for (size_t id = 0; id < uses.size(); ++id) {
    const Buffer& buffer = workload.buffers[id];
    Interval life = buffer.kind == Kind::Input ? whole : uses[id];
    if (life.end > 0 && (keepsValues || buffer.kind != Kind::Intermediate)) life.end = whole.end;
    const auto bytes = static_cast<double>(buffer.size * bytesOf(buffer.dtype));
    changes[life.begin - whole.begin] += bytes;
    changes[life.end - whole.begin] -= bytes;
  }
  double live = 0, peak = 0;
  for (const double change : changes) peak = std::max(peak, live += change);
  requireMemory(runs * peak);
}

void requireMemory(double bytes) {
  static const double kMachineBytes = machineBytes();
  require(bytes <= kMachineBytes,
          "computing values needs {:.0f} MB at once, and this machine has {:.0f} MB", bytes / 1e6,
          kMachineBytes / 1e6);
}

}  // namespace smaug
