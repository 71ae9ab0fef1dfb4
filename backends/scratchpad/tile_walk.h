#pragma once

#include <algorithm>
#include <numeric>

#include <boost/range/irange.hpp>

#include "backends/scratchpad/call_issuer.h"

namespace smaug {

/// Walks one core's tile loops.
class TileWalk {
 public:
  TileWalk(const Step& step, int core, CommandSink& sink)
      : nest_(step.workload.nests[step.first]),
        loops_(nest_, step.nests[0].tiling, step.machine, core),
        issuer_(step, step.first, core, sink),
        reductions_(nest_.axesOfKind(AxisKind::Reduction)) {
    for (int axis = 0; axis < nest_.rank(); ++axis) {
      tile_[axis] = loops_.cuts[axis][0];
      all_[axis] = loops_.cuts[axis].range;
      trips_[axis] = loops_.cuts[axis].count();
    }
    for (CallIssuer::Buffer& buffer : issuer_.buffers())
      if (!step.nests[0].placements[buffer.operand].loadsWhole)
        buffer.refill = loops_.refillOf(buffer.operand);
  }

  /// Issues the next call. Returns false if it was the last.
  bool next() {
    bool first = true, finishes = true;
    for (int level = 0; level < loops_.depth; ++level) {
      const int axis = loops_.moving[level];
      if (contains(reductions_, axis)) {
        first &= trip_[axis] == 0;
        finishes &= trip_[axis] == trips_[axis] - 1;
      }
    }
    issuer_.call(tile_, all_, first, finishes);
    for (int level = loops_.depth - 1; level >= 0; --level) {
      const int axis = loops_.moving[level];
      if (++trip_[axis] == trips_[axis]) trip_[axis] = 0;
      if (trip_[axis] == 0) continue;
      for (const int changed : std::span(loops_.moving).subspan(level, loops_.depth - level))
        tile_[changed] = loops_.cuts[changed][position(changed)];
      movedAxis = axis;
      issuer_.moved(level, level == loops_.depth - 2);
      if (!finishes) issuer_.spillStaleSums();
      return true;
    }
    return false;
  }

  /// The axis whose loop moved on last.
  int movedAxis = -1;

  int64_t trip() const { return trip_[movedAxis]; }
  int64_t tripsLeft() const { return trips_[movedAxis] - trip(); }
  /// Its trips so far, over all trips of the loops around it.
  int64_t tripsInAll() const {
    int64_t trips = 0;
    for (const int axis : loops_.moving) {
      trips = trips * trips_[axis] + trip_[axis];
      if (axis == movedAxis) break;
    }
    return trips;
  }

  /// The trips of that loop from this one on that are just like the one before.
  int64_t regularTrips() const {
    if (trip() < 2) return 0;
    const Interval inside = interior(movedAxis);
    if (trip() <= inside.begin) return 0;
    return std::max<int64_t>(std::min(inside.end, trips_[movedAxis] - 1) - trip(), 0);
  }

  double calls() const {
    return std::accumulate(trips_.begin(), trips_.begin() + nest_.rank(), 1.0, std::multiplies{});
  }

  /// The calls that no skipping spares: those that reach into the padding along every loop.
  double leastCalls() const {
    double calls = 1;
    for (const int axis : std::span(loops_.moving).first(loops_.depth))
      calls *= static_cast<double>(std::max<int64_t>(trips_[axis] - interior(axis).size(), 1));
    return calls;
  }

  void skip(int64_t trips) {
    trip_[movedAxis] += trips;
    const Interval tile = loops_.cuts[movedAxis][position(movedAxis)];
    const int64_t distance = trips * loops_.cuts[movedAxis].size;
    issuer_.shiftSites(movedAxis, tile.begin > tile_[movedAxis].begin ? distance : -distance);
    tile_[movedAxis] = tile;
  }

 private:
  /// The tile that an axis is at.
  int64_t position(int axis) const {
    const bool backwards = loops_.turns && axis == loops_.moving[loops_.depth - 1] &&
                           trip_[loops_.moving[loops_.depth - 2]] % 2 == 1;
    return backwards ? trips_[axis] - 1 - trip_[axis] : trip_[axis];
  }

  /// The tiles of an axis in which no window reaches the padding. They are consecutive.
  Interval interior(int axis) const {
    std::optional<Interval>& known = interiors_[axis];
    if (known) return *known;
    const auto tiles = boost::irange<int64_t>(0, trips_[axis]);
    const auto firstWhereNot = [&](auto holds) {
      return std::partition_point(tiles.begin(), tiles.end(), holds) - tiles.begin();
    };
    const int64_t begin =
        firstWhereNot([&](int64_t tile) { return endsReached(axis, tile).first; });
    const int64_t end =
        firstWhereNot([&](int64_t tile) { return !endsReached(axis, tile).second; });
    return known.emplace(Interval{begin, std::max(begin, end)});
  }

  /// Whether a tile of an axis reaches the start, and the end, of any operand.
  std::pair<bool, bool> endsReached(int axis, int64_t tile) const {
    Box box = all_;
    box[axis] = loops_.cuts[axis][tile];
    bool start = false, end = false;
    for (const Operand& operand : nest_.operands) {
      for (int dim = 0; dim < operand.view.rank(); ++dim) {
        const Index& index = operand.index[dim];
        if (index.axis != axis && index.tap != axis) continue;
        const Interval reach = index.reach(box, operand.view.dims[dim]);
        start |= reach.begin == 0;
        end |= reach.end == operand.view.dims[dim];
      }
    }
    return {start, end};
  }

  const Nest& nest_;
  Loops loops_;
  CallIssuer issuer_;
  AxisSet reductions_;
  Box tile_, all_;
  Extents trip_{}, trips_{};
  mutable std::array<std::optional<Interval>, kMaxRank> interiors_;
};

}  // namespace smaug
