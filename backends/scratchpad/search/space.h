#pragma once

#include "backends/scratchpad/cost/estimate.h"
#include "backends/scratchpad/cost/nest_costs.h"
#include "backends/scratchpad/loops.h"
#include "backends/scratchpad/strategy.h"

namespace smaug::search {

/// What one tile size of one axis means for one operand. Products over the axes give the whole.
struct Effect {
  /// The positions that one pass loads, without and with a sliding window, and the most in a tile.
  double loaded = 1, loadedSliding = 1, held = 1;
  /// Transfer cycles for each byte if only this axis is cut: in a queue, and on the memory system.
  double queueCycles = 0, busCycles = 0;
};

/// One tile size of one axis.
struct Choice {
  int64_t size = 1;
  /// Tiles along the axis: of all cores, and of the busiest. And the cores that get any.
  double trips = 1, ownTrips = 1, cores = 1;
  /// The busiest core's work, in full tiles, and in shares of the uncut nest's.
  double fullTiles = 1, work = 1;
  /// The shares of the axis that its first and its last tile have.
  double firstShare = 1, lastShare = 1;
  /// For each operand.
  const Effect* effects = nullptr;
};

/// An order of the loops.
using Order = std::array<int8_t, kMaxRank>;

/// The two innermost loops of a serpentine, and a bit for each member whose tile lasts its turns.
struct Turn {
  int outer = -1, inner = -1;
  uint32_t members = 0;
};

/// The share of such a member's loads that remain.
inline double shareAfterTurns(const Choice& outer, const Choice& inner) {
  const auto trips = static_cast<int64_t>(outer.ownTrips);
  const int64_t atEnd = trips / 2, atStart = (trips - 1) / 2;
  return 1 -
         (double(atEnd) * inner.lastShare + double(atStart) * inner.firstShare) / outer.ownTrips;
}

/// One tiling of a space.
struct Point {
  /// The position of each axis's choice.
  std::array<int16_t, kMaxRank> choice{};
  Order order{};
  /// A bit for each operand that has two buffers if it is ever refilled.
  uint32_t doubled = 0;
  double rank = 0;

  bool operator==(const Point&) const = default;
};

/// The tilings of a nest that are worth trying, once the axis that cores share and the tiles of its
/// windows' taps are fixed. Tables for each axis make them quick to compare.
class Space {
 public:
  /// `base` gives the split, the taps' tiles, and whatever else the user forced.
  Space(const TilingProblem& problem, const NestCosts& costs, const Ranking& ranking, Tiling base);
  Space(const Space&) = delete;

  struct Member {
    /// Its position in the nest.
    int id;
    Role role;
    int scratchpad;
    /// The axes that it follows, and those whose loops can make it be moved again.
    AxisSet axes, repeaters;
    /// The axes along which it is a window that overlaps itself.
    AxisSet slidesAlong;
    /// Bytes in DRAM, and bits in a scratchpad, for each unit of the product of its effects.
    double bytes, heldBits;
    /// Refilled for every call, as some hardware does.
    bool reloads;
    /// Cycles for each transfer.
    double setup = 0, latency = 0;
    /// Cycles for each byte if it moves whole: in a queue, and on the memory system.
    std::array<double, 2> wholeCycles{};
  };

  const TilingProblem& problem;
  const NestCosts& costs;
  const Ranking& ranking;
  const int rank;
  /// The operands that need buffers.
  std::vector<Member> members;
  /// For each axis, from the largest size down.
  std::array<std::vector<Choice>, kMaxRank> choices;
  /// The orders that differ in what they reuse.
  std::vector<Order> orders;
  /// The axes that some choice cuts, and those that make up a product's rows.
  AxisSet cuttable = 0, rows = 0;
  /// Engine cycles: of the uncut nest, of one of its rows, and of the smallest call.
  double wholeCycles = 0, rowCycles = 0, leastCallCycles = 0;
  /// The energy of the arithmetic, if the objective needs it.
  double workJoules = 0;

  /// The members to double so that all transfers overlap compute.
  uint32_t allDoubled() const;
  /// The sets of members whose second buffers are worth adding or dropping together at `point`.
  std::vector<uint32_t> bufferGroups(const Point& point) const;
  int cores() const { return base_.cores; }
  /// The buffers of each member, as a factor of its tile: 0 for an output over its accumulator.
  int buffersOf(int member, uint32_t doubled, AxisSet cut) const;
  /// Under `order`, the axes whose loops repeat a member's transfers, and the one it slides along.
  std::pair<AxisSet, int> reuseUnder(const Member& member, const Order& order, AxisSet cut) const;

  /// What a serpentine would spare under `order`.
  Turn turnUnder(const Order& order, AxisSet cut) const;

  bool fits(const Point& point) const;
  /// Whether the plan asks for room that the tables know nothing of: by holds or uneven tiles.
  bool hasHiddenNeeds() const;
  /// The rank of a point, by an estimate of its timeline.
  double estimate(const Point& point) const;
  Tiling tilingAt(const Point& point) const;

 private:
  void addMembers();
  void addChoices(int axis);
  Effect effectOf(Member& member, int axis, const Cuts& cuts) const;
  void addOrders();
  int depthOf(int member, uint32_t doubled, AxisSet cut) const;
  AxisSet cutAt(const Point& point) const;
  const Choice& choiceAt(const Point& point, int axis) const {
    return choices[axis][point.choice[axis]];
  }

  Tiling base_;
  Cuts cuts_;
  std::array<std::vector<Effect>, kMaxRank> effects_;
  /// The members that are the output and the accumulator under it, or -1.
  int output_ = -1, sums_ = -1;
  /// For each axis as the innermost loop, the axes around which it may turn.
  std::array<AxisSet, kMaxRank> turnsWithin_{};
  /// Each member's forced depth, or 0.
  std::array<int, kMaxOperands> forcedDepth_{};
};

/// The axes that are taps of a window that moves.
AxisSet tapAxes(const Nest& nest);

/// The tile sizes worth trying for an axis of `extent`, descending: the smallest for each number of
/// tiles, rounded up to `granule`, and each at least `spacing` times the next.
Dims usefulSizes(int64_t extent, int64_t granule, double spacing);

/// The best point with all or none of the buffers `doubled` whose rank is below `limit`, by a model
/// that has a factor for each axis. For traffic that model is exact.
std::optional<Point> branchAndBound(const Space& space, uint32_t doubled, double limit);

/// Improves `start` one step at a time by Space::estimate, which also sees the filling and draining
/// of the pipeline.
Point polish(const Space& space, Point start);

}  // namespace smaug::search
