#pragma once

#include <unordered_map>

#include "backends/scratchpad/bus.h"
#include "backends/scratchpad/cost/nest_costs.h"
#include "backends/scratchpad/program.h"

namespace smaug {

/// Refuses to time a nest by walking through so many calls and transfers.
void checkWalk(const Nest& nest, double commands);

/// Times one step after another. Each core has a load queue, an engine and a store queue, which
/// work in program order and wait for the buffers that they touch. A step's first call waits for
/// the step before to end, but its loads may run ahead.
class StepTimer : private CommandSink {
 public:
  StepTimer(const Workload& workload, const Machine& machine,
            std::function<void(const Event&)> observer = {});

  /// Appends the figures of each of the step's nests to `timing`. Leaves its total alone.
  void time(const Step& step, Timing& timing);
  /// The figures of the whole step.
  Figures time(const Step& step);

 private:
  /// When a buffer's contents are complete, and when they were last read.
  struct Slot {
    Cycles written = 0, read = 0;
  };
  /// Addresses that an earlier step used until `time`.
  struct Use {
    int scratchpad;
    Interval addresses;
    Cycles time;
  };
  struct Core {
    Cycles loads = 0, engine = 0, stores = 0;
    Cycles busyInStep = 0;
    /// When the host issued the current call. -1: it has yet to.
    Cycles issued = -1;
    std::vector<Slot> slots;
    std::vector<Use> uses;
  };
  /// The price of commands of one size, and how many there were.
  template <class Price>
  struct Tally {
    uint64_t key;
    Price price;
    int64_t count = 0;
  };
  struct NestState {
    NestCosts costs;
    Figures figures;
    /// The slot of each operand's first buffer.
    std::array<int, kMaxOperands> slots{};
    /// For each operand that has a buffer: its entry of `stored_`.
    std::array<Cycles*, kMaxOperands> stored{};
    std::vector<std::pair<int, Tally<PricedTransfer>>> transfers;
    std::vector<Tally<CallCost>> calls;
    /// Loaded before the step began.
    int64_t bytesAhead = 0;
  };

  /// The state at the start of a period of one loop.
  struct Mark {
    std::vector<int64_t> times, counts;
    /// The earliest start of a command since.
    Cycles earliestStart = 0;
    Cycles host = 0;
    int64_t hostWaits = 0;
    /// The loop's periods before it, and since.
    int64_t before = 0, since = 0;
  };

  void begin(const Step& step);
  void end(const Step& step, Timing& timing);
  void operator()(const Command& command) override;
  void expect(double calls) override { checkWalk(nests_[0].costs.nest, calls); }
  int64_t skip(int axis, bool continues, int64_t repeats) override;
  /// Whether all that has happened since `mark` can only happen again.
  bool repeatsSince(const Mark& mark) const;
  /// Call `visit` on all but the host that the rest of a one-nest step depends on, and on all that
  /// it adds to.
  template <class Visit>
  void forEachTime(Visit visit);
  template <class Visit>
  void forEachCount(Visit visit);
  void transfer(const Command& command, NestState& nest, Core& core);
  void move(const Command& command, NestState& nest, Core& core);
  void compute(const Command& command, NestState& nest, Core& core);
  const PricedTransfer& priceOf(const Command& command, NestState& nest) const;
  /// The earliest start of a command whose queue is free at `queue`.
  Cycles earliest(const Core& core, Cycles queue) const;
  void awaitIssue(Core& core);
  void noteStart(const Core& core, Cycles start);
  void notify(const Command& command, Cycles start, Cycles end, int64_t bytes = 0,
              const Transfer& transfer = {}) const;

  const Workload& workload_;
  const Machine& machine_;
  std::function<void(const Event&)> observer_;
  /// With an observer: where each buffer starts in DRAM, and then where spills do.
  std::vector<int64_t> dramAddresses_;

  std::vector<Core> cores_;
  Bus bus_;
  Cycles host_ = 0;
  /// The commands that the host has held up, or prepared.
  int64_t hostWaits_ = 0;
  /// When the last store to each buffer arrived. A timer of one step uses few of them.
  std::unordered_map<int, Cycles> stored_;

  const Step* step_ = nullptr;
  std::vector<NestState> nests_;
  std::vector<Use> slotAddresses_;
  int coresInStep_ = 1;
  /// When the step before ended, when this one may compute, and when its last command ends.
  Cycles stepStart_ = 0, launched_ = 0, now_ = 0;
  /// Up to when the nests of a chain have been given their shares of time.
  Cycles attributed_ = 0;
  uint32_t commands_ = 0;

  std::array<Mark, kMaxRank> marks_;
  Mark current_;
};

}  // namespace smaug
