#include "backends/scratchpad/search/space.h"

namespace smaug::search {
namespace {

constexpr double kLeastGain = 0.999;

class Polisher {
 public:
  Polisher(const Space& space, Point start) : best(start), space_(space) {
    best.rank = space.estimate(best);
  }

  /// Tries every kind of step once.
  void round() {
    for (int axis = 0; axis < space_.rank; ++axis)
      if (!resize(axis, 1)) resize(axis, -1);
    const Point start = best;
    for (const Order& order : space_.orders) {
      Point point = best;
      point.order = order;
      if (order != start.order) take(point);
    }
    if (space_.problem.machine.maxBuffers < 2) return;
    for (const uint32_t members : space_.bufferGroups(best)) {
      Point point = best;
      point.doubled ^= members;
      take(point);
    }
  }

  Point best;

 private:
  bool take(Point point) { return space_.fits(point) && takeFitting(point); }

  /// Takes `point` if its rank is below `share` of the best one's.
  bool takeFitting(Point point, double share = 1) {
    point.rank = space_.estimate(point);
    if (point.rank >= best.rank * share) return false;
    best = point;
    return true;
  }

  bool step(Point& point, int axis, int direction) const {
    const int at = point.choice[axis] + direction;
    if (at < 0 || at >= std::ssize(space_.choices[axis])) return false;
    point.choice[axis] = static_cast<int16_t>(at);
    return true;
  }

  /// Moves along one axis while that pays. One bad size may lie between two good ones.
  bool resize(int axis, int direction) {
    bool improved = false;
    Point point = best;
    for (int misses = 0; misses < 2 && step(point, axis, direction);) {
      const bool fits = space_.fits(point);
      if (!fits && direction < 0) return makeRoom(point, axis) || improved;
      // More tiles must earn their keep: the estimate is least sure of the smallest.
      const bool needsGain = direction > 0 && space_.ranking.objective != Objective::Traffic;
      misses = fits && takeFitting(point, needsGain ? kLeastGain : 1) ? 0 : misses + 1;
      improved |= misses == 0;
    }
    return improved;
  }

  /// Lets an axis that has `grown` too large take room from another.
  bool makeRoom(const Point& point, int grown) {
    bool improved = false;
    for (int axis = 0; axis < space_.rank; ++axis) {
      Point smaller = point;
      for (int steps = 0; axis != grown && steps < 3 && step(smaller, axis, 1); ++steps) {
        if (!space_.fits(smaller)) continue;
        improved |= takeFitting(smaller);
        break;
      }
    }
    return improved;
  }

  const Space& space_;
};

}  // namespace

Point polish(const Space& space, Point start) {
  constexpr int kMostRounds = 8;
  // For traffic, only cycles are left to gain, and they are a tiny part of the rank.
  const double worthwhile = space.ranking.objective == Objective::Traffic ? 1 : 0.997;
  Polisher polisher(space, start);
  for (int round = 0; round < kMostRounds; ++round) {
    const double before = polisher.best.rank;
    polisher.round();
    if (polisher.best.rank >= before * worthwhile) break;
  }
  return polisher.best;
}

}  // namespace smaug::search
