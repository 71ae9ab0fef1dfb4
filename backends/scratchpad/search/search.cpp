#include <bit>

#include "backends/scratchpad/buffers.h"
#include "backends/scratchpad/named_choices.h"
#include "backends/scratchpad/search/space.h"

namespace smaug {
namespace {

using search::Point;
using search::Space;

/// The uncut nest under each way to share it out over `cores`.
std::vector<Tiling> splitsOf(const TilingProblem& problem, int cores) {
  const Nest& nest = problem.nest;
  const NestPlan none, &forced = problem.forced != nullptr ? *problem.forced : none;
  const Tiling whole = withChoices(nest, wholeTiling(nest), forced);
  std::vector<Tiling> splits;
  for (int axis = 0; axis < nest.rank() && cores > 1; ++axis) {
    const Axis& own = nest.axes[axis];
    if (forced.splitAxis ? axis != whole.splitAxis
                         : own.kind != AxisKind::Parallel || own.extent < 2)
      continue;
    splits.push_back(whole);
    splits.back().splitAxis = axis;
    splits.back().cores = cores;
  }
  if (splits.empty()) splits.push_back(whole);
  return splits;
}

/// Cuts the taps of a window further: halves a long run of them, or takes a short one singly.
bool cutTaps(const TilingProblem& problem, Tiling& tiling) {
  constexpr int64_t kShortRun = 8;
  const AxisSet taps = search::tapAxes(problem.nest);
  for (int axis = 0; axis < problem.nest.rank(); ++axis) {
    int64_t& size = tiling.tile[axis];
    if (!contains(taps, axis) || size == 1 || problem.nest.axes[axis].kind == AxisKind::Whole)
      continue;
    if (problem.forced != nullptr && problem.forced->tile.contains(problem.nest.axes[axis].name))
      continue;
    size = size <= kShortRun ? 1 : ceilDiv(size, 2);
    return true;
  }
  return false;
}

class Search {
 public:
  explicit Search(const TilingProblem& problem)
      : problem_(problem),
        costs_(problem.workload, problem.nest, problem.machine),
        ranking_(problem.machine, problem.objective),
        exact_(problem.objective == Objective::Traffic) {}

  std::vector<Tiling> run() {
    const std::optional<int> forced =
        problem_.forced != nullptr ? problem_.forced->cores : std::nullopt;
    // Each core loads its own copy of what they all read, so fewer of them may do better.
    for (int cores = forced.value_or(problem_.resident == 0 ? problem_.machine.cores : 1);;
         cores = static_cast<int>(std::bit_floor(cores - 1U))) {
      for (Tiling base : splitsOf(problem_, cores)) {
        if (whyMalformed(problem_, base)) return {base};
        // Cutting taps repeats loads, so it pays only where whole windows leave too little room.
        do explore(Space(problem_, costs_, ranking_, base));
        while (!isGoodEnough() && cutTaps(problem_, base));
      }
      if (forced || cores == 1 || isFasterThan(cores - 1)) break;
    }
    std::ranges::stable_sort(found_, {}, &std::pair<double, Tiling>::first);
    std::vector<Tiling> tilings;
    for (auto& [rank, tiling] : found_)
      if (rank <= kClose * found_[0].first && tilings.size() < kMostProposals &&
          std::ranges::find(tilings, tiling) == tilings.end())
        tilings.push_back(std::move(tiling));
    return tilings;
  }

  /// Whether the best so far is the least traffic possible, or else near the ideal.
  bool isGoodEnough() const {
    constexpr double kNearIdeal = 2;
    double bytes = 0;
    for (int id = 0; id < costs_.operands(); ++id)
      if (!contains(problem_.resident, id)) bytes += static_cast<double>(costs_.leastBytes(id));
    if (exact_) return modelled_ <= bytes;
    const auto compute = static_cast<double>(costs_.leastComputeCycles());
    const double joules = ranking_.needsEnergy() ? costs_.workJoules() : 0;
    return modelled_ <=
           kNearIdeal * ranking_(ranking_.ofMoving(bytes) + ranking_.of(compute, 0, joules));
  }

 private:
  static constexpr size_t kMostProposals = 3;
  /// The estimates cannot tell ranks apart that are closer than this.
  static constexpr double kClose = 1.04;

  void explore(const Space& space) {
    const bool canDouble = problem_.machine.maxBuffers > 1 && problem_.machine.overlapsTransfers;
    for (const bool doubles : {true, false}) {
      // One buffer each leaves the most room, so no other point moves less.
      if (doubles && (!canDouble || exact_)) continue;
      const double limit = modelled_ * (exact_ ? 1 + 1e-12 : 1);
      std::optional<Point> point = branchAndBound(space, doubles ? space.allDoubled() : 0, limit);
      if (!point) continue;
      modelled_ = point->rank;
      const Point polished = polish(space, *point);
      found_.emplace_back(polished.rank, space.tilingAt(polished));
      if (!exact_) found_.emplace_back(space.estimate(*point), space.tilingAt(*point));
    }
  }

  /// Whether the best so far beats whatever `cores` could do.
  bool isFasterThan(int cores) const {
    const auto work = static_cast<double>(costs_.leastComputeCycles() * problem_.machine.cores);
    return problem_.objective == Objective::Cycles &&
           modelled_ < work / std::bit_floor(unsigned(cores));
  }

  const TilingProblem& problem_;
  const NestCosts costs_;
  const Ranking ranking_;
  const bool exact_;
  /// The best rank by the model of branchAndBound.
  double modelled_ = std::numeric_limits<double>::infinity();
  std::vector<std::pair<double, Tiling>> found_;
};

}  // namespace

std::vector<Tiling> searchTilings(const TilingProblem& problem) {
  Search search(problem);
  std::vector<Tiling> tilings = search.run();
  // The fastest tiling is often among those that move just what must be moved, and is a good start
  // where time counts beside energy.
  if (problem.objective == Objective::Edp ||
      (problem.objective == Objective::Traffic && search.isGoodEnough())) {
    TilingProblem timed = problem;
    timed.objective = Objective::Cycles;
    for (Tiling& fast : Search(timed).run()) tilings.push_back(std::move(fast));
  }
  return tilings;
}

}  // namespace smaug
