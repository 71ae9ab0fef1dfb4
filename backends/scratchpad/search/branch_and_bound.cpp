#include <numeric>

#include "backends/scratchpad/search/space.h"
#include "core/interrupt.h"

namespace smaug::search {
namespace {

/// Past this many bounds for one order, the best point so far is taken. Nests with up to five long
/// axes stay well below it.
constexpr int64_t kMostBounds = 200'000;

/// What one member, or the engine, has gathered from the axes chosen so far.
struct Tally {
  double moved, held, cyclesPerByte;
};

/// The search under one loop order. The model has a row of factors for each choice of each axis:
/// one Tally for each member, then one for the engine, whose three numbers are instead its share of
/// the work, its calls, and its tiles along the rows of a product.
class Descent {
 public:
  Descent(const Space& space, uint32_t doubled, double limit)
      : space_(space),
        members_(static_cast<int>(space.members.size())),
        width_(members_ + 1),
        limit_(limit) {
    point_.doubled = doubled;
    const Machine& machine = space.problem.machine;
    overlaps_ = doubled != 0 && machine.overlapsTransfers;
    for (const Space::Member& member : space.members) {
      if (member.role != Role::Input && member.role != Role::Weight) continue;
      setup_ = std::max(setup_, member.setup);
      latency_ = std::max(latency_, member.latency);
    }
    for (int pad = 0; pad < kMaxScratchpads; ++pad)
      capacityBits_[pad] = 8 * static_cast<double>(space.problem.capacity[pad]);
    size_t rows = 0;
    for (int axis = 0; axis < space.rank; ++axis) {
      firstRow_[axis] = rows;
      rows += space.choices[axis].size();
      if (space.choices[axis].size() > 1) open_[depth_++] = axis;
    }
    factors_.resize(rows * width_);
    bounds_.resize(rows * width_);
    work_.resize(3 * (depth_ + 2) * static_cast<size_t>(width_));
  }

  void search(const Order& order) {
    point_.order = order;
    const bool isExact = space_.ranking.objective == Objective::Traffic && space_.cores() == 1;
    turn_ = isExact ? space_.turnUnder(order, space_.cuttable) : Turn{};
    tabulate();
    Tally* const start = scratch(0, 0);
    AxisSet cut = 0;
    for (int id = 0; id < members_; ++id)
      start[id] = {1, space_.members[id].heldBits,
                   ownCyclesPerByte(space_.members[id].wholeCycles)};
    start[members_] = {1, 1, 1};
    for (int axis = 0; axis < space_.rank; ++axis) {
      if (space_.choices[axis].size() > 1) continue;
      combine(start, start, row(factors_, axis, 0));
      if (space_.choices[axis][0].ownTrips > 1) cut |= 1U << axis;
    }
    // The axes that traffic depends on least go last, where they just take the room that is left.
    // Of equals, those that are outermost in storage do, so that runs stay long.
    std::array<double, kMaxRank> weight{};
    for (const int axis : std::span(open_).first(depth_))
      for (int id = 0; id < members_; ++id)
        weight[axis] += wholeBytes_[id] * row(factors_, axis, lastChoice(axis))[id].moved /
                        std::max(row(factors_, axis, 0)[id].moved, 1.0);
    std::sort(open_.begin(), open_.begin() + depth_,
              [&](int a, int b) { return std::pair(weight[a], a) > std::pair(weight[b], b); });
    boundsLeft_ = kMostBounds;
    descend(0, cut, {});
  }

  std::optional<Point> best;

 private:
  using Firsts = std::array<int, kMaxRank>;

  int lastChoice(int axis) const { return static_cast<int>(space_.choices[axis].size()) - 1; }
  Tally* row(std::vector<Tally>& table, int axis, int choice) const {
    return &table[(firstRow_[axis] + choice) * width_];
  }
  Tally* scratch(int level, int which) {
    return &work_[(3 * level + which) * static_cast<size_t>(width_)];
  }
  double ownCyclesPerByte(std::array<double, 2> cycles) const {
    return std::max(cycles[0] / space_.cores(), cycles[1]);
  }

  void combine(Tally* result, const Tally* a, const Tally* b) const {
    for (int id = 0; id < members_; ++id)
      result[id] = {a[id].moved * b[id].moved, a[id].held * b[id].held,
                    std::max(a[id].cyclesPerByte, b[id].cyclesPerByte)};
    const Tally &x = a[members_], &y = b[members_];
    result[members_] = {x.moved * y.moved, x.held * y.held, x.cyclesPerByte * y.cyclesPerByte};
  }

  /// Fills `factors_`, and `bounds_` with the least of each factor from that choice on.
  void tabulate() {
    for (int id = 0; id < members_; ++id) {
      const Space::Member& member = space_.members[id];
      const auto [repeated, sliding] = space_.reuseUnder(member, point_.order, space_.cuttable);
      wholeBytes_[id] = member.bytes;
      for (int axis = 0; axis < space_.rank; ++axis) {
        wholeBytes_[id] *= space_.choices[axis][0].effects[id].loaded;
        Tally* factor = row(factors_, axis, 0) + id;
        for (const Choice& choice : space_.choices[axis]) {
          const Effect& effect = choice.effects[id];
          const double own = axis == sliding ? effect.loadedSliding : effect.loaded;
          const double other = contains(repeated, axis) ? choice.trips : choice.cores;
          *factor = {contains(member.axes, axis) ? own : other, effect.held,
                     ownCyclesPerByte({effect.queueCycles, effect.busCycles})};
          factor += width_;
        }
      }
    }
    for (int axis = 0; axis < space_.rank; ++axis) {
      for (int at = lastChoice(axis); at >= 0; --at) {
        const Choice& choice = space_.choices[axis][at];
        Tally *factor = row(factors_, axis, at), *bound = row(bounds_, axis, at);
        factor[members_] = {choice.work, choice.ownTrips,
                            contains(space_.rows, axis) ? choice.ownTrips : 1 / choice.cores};
        for (int id = 0; id < width_; ++id) {
          const Tally& next = at == lastChoice(axis) ? factor[id] : bound[width_ + id];
          bound[id] = {std::min(factor[id].moved, next.moved), std::min(factor[id].held, next.held),
                       std::min(factor[id].cyclesPerByte, next.cyclesPerByte)};
        }
      }
    }
  }

  /// The share of a turning member's loads that remain `at` some choices; or, as a bound, at any
  /// later.
  double shareLeft(const Firsts& at, bool isBound) const {
    if (turn_.members == 0) return 1;
    Choice inner = space_.choices[turn_.inner][at[turn_.inner]];
    if (isBound) inner.lastShare = inner.firstShare;
    return shareAfterTurns(space_.choices[turn_.outer][at[turn_.outer]], inner);
  }

  double rankOf(const Tally* tally, double shareLeft) {
    --boundsLeft_;
    double bytes = 0, moving = 0;
    for (int id = 0; id < members_; ++id) {
      double own = tally[id].moved * space_.members[id].bytes;
      if (contains(turn_.members, id)) own *= shareLeft;
      // Each visit to a tile of sums but the last spills it, to be read again.
      if (space_.members[id].role == Role::Accumulator) own = 2 * (own - wholeBytes_[id]);
      bytes += own;
      moving += own * tally[id].cyclesPerByte;
    }
    if (space_.ranking.objective == Objective::Traffic) return bytes;
    const auto [work, calls, rowTiles] = tally[members_];
    const double perCall = space_.leastCallCycles;
    const double compute = calls * perCall + std::max((space_.wholeCycles - perCall) * work,
                                                      (space_.rowCycles - perCall) * rowTiles);
    moving += calls * setup_;
    // Overlap is never perfect, so the shorter of the two still counts a little.
    constexpr double kUnhidden = 0.05;
    const double inTurn = compute + moving + calls * latency_;
    const double cycles =
        overlaps_ ? std::max({compute, moving, inTurn / 2}) + kUnhidden * std::min(compute, moving)
                  : inTurn;
    const double issuing = static_cast<double>(space_.problem.machine.issueCycles) * calls;
    return space_.ranking(space_.ranking.of(std::max(cycles, issuing), bytes, space_.workJoules));
  }

  /// Moves each open axis's first choice on to one that fits when all others are at their least.
  bool tighten(int level, AxisSet cut, Firsts& firsts) {
    const Tally* chosen = scratch(level, 0);
    for (int later = level; later < depth_; ++later)
      if (space_.choices[open_[later]][firsts[open_[later]]].ownTrips > 1)
        cut |= 1U << open_[later];
    std::array<double, kMaxOperands> least;
    for (int id = 0; id < members_; ++id) {
      least[id] = chosen[id].held * space_.buffersOf(id, point_.doubled, cut);
      for (int later = level; later < depth_; ++later)
        least[id] *= row(factors_, open_[later], lastChoice(open_[later]))[id].held;
    }
    for (int later = level; later < depth_; ++later) {
      const int axis = open_[later];
      const Tally* smallest = row(factors_, axis, lastChoice(axis));
      std::array<double, kMaxOperands> others;
      for (int id = 0; id < members_; ++id)
        others[id] = least[id] > 0 ? least[id] / smallest[id].held : 0;
      for (int& first = firsts[axis];; ++first) {
        if (first > lastChoice(axis)) return false;
        std::array<double, kMaxScratchpads> left = capacityBits_;
        const Tally* factor = row(factors_, axis, first);
        for (int id = 0; id < members_; ++id)
          left[space_.members[id].scratchpad] -= others[id] * factor[id].held;
        if (std::ranges::min(left) >= 0) break;
      }
    }
    return true;
  }

  /// Whether the choices so far fit with the smallest tiles along the other axes.
  bool fitsAtLeast(int level) const {
    Point least = point_;
    for (int later = level; later < depth_; ++later)
      least.choice[open_[later]] = static_cast<int16_t>(lastChoice(open_[later]));
    return space_.fits(least);
  }

  void descend(int level, AxisSet cut, Firsts firsts) {
    const Tally* chosen = scratch(level, 0);
    if (level == depth_) {
      const double rank = rankOf(chosen, shareLeft(firsts, false));
      if (rank >= limit_ || !space_.fits(point_)) return;
      best = point_;
      best->rank = rank;
      // Gains this small are below what the model can tell.
      limit_ = rank * (space_.ranking.objective == Objective::Traffic ? 1 - 1e-12 : 0.995);
      return;
    }
    if (!tighten(level, cut, firsts) || (hasHiddenNeeds_ && !fitsAtLeast(level))) return;
    Tally *others = scratch(level, 1), *bound = scratch(level, 2);
    std::copy_n(chosen, width_, others);
    for (int later = level + 1; later < depth_; ++later)
      combine(others, others, row(bounds_, open_[later], firsts[open_[later]]));
    const int axis = open_[level];
    for (int at = firsts[axis]; at <= lastChoice(axis) && (boundsLeft_ > 0 || !best); ++at) {
      combine(bound, others, row(bounds_, axis, at));
      firsts[axis] = at;
      if (rankOf(bound, shareLeft(firsts, true)) >= limit_) break;
      point_.choice[axis] = static_cast<int16_t>(at);
      combine(scratch(level + 1, 0), chosen, row(factors_, axis, at));
      descend(level + 1, cut | (space_.choices[axis][at].ownTrips > 1 ? 1U << axis : 0), firsts);
    }
  }

  const Space& space_;
  const int members_, width_;
  double limit_;
  const bool hasHiddenNeeds_ = space_.hasHiddenNeeds();
  bool overlaps_ = false;
  double setup_ = 0, latency_ = 0;
  std::array<double, kMaxScratchpads> capacityBits_{};
  std::array<double, kMaxOperands> wholeBytes_{};
  /// The axes that have several choices, in the order in which they are chosen.
  std::array<int, kMaxRank> open_{};
  int depth_ = 0;
  std::array<size_t, kMaxRank> firstRow_{};
  std::vector<Tally> factors_, bounds_, work_;
  Point point_;
  Turn turn_;
  int64_t boundsLeft_ = 0;
};

}  // namespace

std::optional<Point> branchAndBound(const Space& space, uint32_t doubled, double limit) {
  Descent descent(space, doubled, limit);
  for (const Order& order : space.orders) {
    pollInterrupt();
    descent.search(order);
  }
  return descent.best;
}

}  // namespace smaug::search
