#pragma once

#include "backends/scratchpad/figures.h"
#include "backends/scratchpad/schedule.h"

namespace smaug {

enum class CommandKind : uint8_t {
  Load,     ///< DRAM to scratchpad
  Move,     ///< within a scratchpad: a halo, or the rows that a window keeps
  Compute,  ///< one kernel call, and the finish if its reduction ends
  Store,    ///< scratchpad to DRAM
  Host,     ///< a whole nest on the host
};

/// One command as it was timed.
struct Event {
  CommandKind kind = CommandKind::Compute;
  int core = 0;
  int nest = 0;
  /// For a transfer or a move.
  int operand = -1;
  /// While it holds its engine or queue.
  Cycles start = 0, end = 0;
  /// For a transfer or a move.
  int64_t bytes = 0;
  /// For a load or a store: its pattern, and the DRAM address of its first byte.
  Transfer transfer;
  int64_t dramAddress = 0;
};

struct Timing {
  /// Its lower bounds hold for any schedule of the workload, so they are not the sums of the
  /// nests'.
  Figures total;
  std::vector<Figures> nests;
  /// For each nest, the DRAM payload of each operand.
  std::vector<std::vector<int64_t>> operandBytes;
};

/// Times the program. `observer` sees every command, in program order.
Timing timeSchedule(const Schedule& schedule,
                    const std::function<void(const Event&)>& observer = {});

/// Refuses a schedule that has too many commands to show each to an observer.
void checkObservable(const Schedule& schedule);

/// Times one nest by itself, from idle hardware.
Figures timeTiling(const TilingProblem& problem, const Tiling& tiling);

/// A bound on `objective` for any schedule of `workload` that keeps no tensor on chip.
double boundWithoutFusion(const Workload& workload, const Machine& machine, Objective objective);

}  // namespace smaug
