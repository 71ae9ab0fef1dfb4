#pragma once

#include "backends/scratchpad/strategy.h"

namespace smaug {

/// Where an operand lies while its nest runs.
struct Placement {
  enum class Kind : uint8_t {
    Tiles,     ///< `depth` buffers of one tile each, one after another
    Resident,  ///< the whole tensor
    Window,    ///< the rows of the tensor that a chain still needs
    Overlay,   ///< an output, written over its accumulator
  };

  Kind kind = Kind::Tiles;
  int scratchpad = 0;
  int64_t address = 0;
  /// Of one buffer.
  int64_t bytes = 0;
  /// A resident tensor that is loaded from DRAM before this nest first runs.
  bool loadsWhole = false;
};

struct ScheduledNest {
  /// The host runs it in DRAM, so it has no placements.
  bool onHost = false;
  Tiling tiling;
  /// For each operand.
  std::vector<Placement> placements;
  /// Bytes in use while it runs, including tensors kept for later nests.
  ScratchpadBytes occupied{};
  /// The free bytes that it was tiled for.
  ScratchpadBytes capacity{};
  /// On the first nest of a chain: its length, and the last nest's rows in each stripe.
  int chain = 1;
  int64_t stripeRows = 0;
};

/// A complete plan with its addresses: all that is needed to expand the program.
struct Schedule {
  std::shared_ptr<const Workload> workload;
  Machine machine;
  /// One for each nest of the workload.
  std::vector<ScheduledNest> nests;
  bool fusion = true;

  /// Every choice, so that replaying it gives this schedule again.
  Plan plan() const;
  /// The problem that nest `index` was tiled for.
  TilingProblem problem(int index, Objective objective) const;
};

struct PlanOptions {
  Objective objective = Objective::Cycles;
  Strategy strategy = searchTilings;
  /// Whether tensors may stay on chip between nests.
  bool fusion = true;
  Plan forced;
};

/// Refuses a nest that cannot fit, giving the least size that would do, and a forced choice that
/// cannot run, giving the reason.
Schedule makeSchedule(std::shared_ptr<const Workload> workload, const Machine& machine,
                      const PlanOptions& options = {});

}  // namespace smaug
