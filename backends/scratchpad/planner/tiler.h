#pragma once

#include <deque>

#include "backends/scratchpad/cost/estimate.h"
#include "backends/scratchpad/cost/nest_costs.h"
#include "backends/scratchpad/schedule.h"

namespace smaug {

/// A tiling that fits, and what it is expected to cost.
struct Proposal {
  Tiling tiling;
  std::vector<Placement> buffers;
  ScratchpadBytes footprint{};
  Cost cost;
  int64_t tiles = 0;
  /// By the timeline, once it was needed.
  std::optional<double> timedRank;
};

/// Asks the strategy for tilings and checks them. Networks repeat their layers, so it remembers the
/// answers for each shape of nest.
class Tiler {
 public:
  /// `forced` has the user's choices for each nest, or null.
  Tiler(const Workload& workload, const Machine& machine, const PlanOptions& options,
        const std::vector<const NestPlan*>& forced);

  /// Equal for nests that cost the same under every tiling.
  int shapeOf(int nest) const { return shapeOf_[nest]; }
  /// Those of the first nest of that shape.
  const NestCosts& costsOf(int nest) const { return shapes_[shapeOf_[nest]].costs; }

  /// The least cycles in which one core computes it.
  double oneCoreCycles(int nest) const { return shapes_[shapeOf_[nest]].oneCoreCycles; }

  /// The best proposal by its estimate, or null if nothing fits.
  const Proposal* propose(int nest, uint32_t resident, const ScratchpadBytes& capacity);
  /// The same, but close proposals are compared on the timeline.
  const Proposal& settle(int nest, uint32_t resident, const ScratchpadBytes& capacity);
  /// Why nothing fits.
  std::string whyNone(int nest, uint32_t resident, const ScratchpadBytes& capacity) const;

 private:
  struct Answer {
    uint32_t resident;
    ScratchpadBytes capacity;
    /// The best first.
    std::vector<Proposal> proposals;
  };
  struct Shape {
    NestCosts costs;
    double oneCoreCycles = static_cast<double>(costs.leastComputeCycles() * costs.machine.cores);
    std::deque<Answer> answers;
  };

  TilingProblem problemOf(int nest, uint32_t resident, const ScratchpadBytes& capacity) const;
  /// The strategy's tilings, with the user's choices in place of its own.
  std::vector<Tiling> ask(const TilingProblem& problem) const;
  Answer& answer(int nest, uint32_t resident, const ScratchpadBytes& capacity);

  const Workload& workload_;
  const Machine& machine_;
  const PlanOptions& options_;
  const std::vector<const NestPlan*>& forced_;
  const Ranking ranking_;
  std::vector<int> shapeOf_;
  std::deque<Shape> shapes_;
};

}  // namespace smaug
