#pragma once

#include "backends/scratchpad/hardware/machine.h"
#include "backends/scratchpad/plan.h"
#include "core/nest.h"

namespace smaug {

using Cuts = std::array<Cut, kMaxRank>;

/// How `tiling` cuts each axis of `nest`, before any is shared out over cores.
Cuts cutsOf(const Nest& nest, const Tiling& tiling);

/// The runs of tiles into which `cores` cores share `cut`: one tile of the result for each core.
Cut sharesOf(const Cut& cut, int cores);

/// When the buffer of an operand is filled anew.
struct Refill {
  /// Whenever this loop of Loops::moving, or one outside it, moves on. -1: only at the start.
  int level = -1;
  /// The axes of which the buffer holds everything.
  AxisSet held = 0;
  /// The dimension whose overlap stays on chip when the loop at `level` moves on, or -1.
  int slidingDim = -1;
  /// It keeps its tile where the innermost loop turns.
  bool lastsTurns = false;
};

/// The dimension of `operand` that is a window along `axis` whose taps are not `cut`, or -1.
int windowDim(const Operand& operand, int axis, AxisSet cut);

/// Whether the loop along `inner` may run backwards on every other trip of that along `outer`: the
/// outer is parallel, and the inner is no window and needs no order.
bool mayTurn(const Nest& nest, int outer, int inner);

/// The tile loops that one core runs: the one statement of when a buffer is refilled.
class Loops {
 public:
  Loops(const Nest& nest, const Tiling& tiling, const Machine& machine, int core);
  /// The cores that get any tile.
  static int coresUsed(const Nest& nest, const Tiling& tiling);

  Cuts cuts;
  /// The axes that have several tiles, outermost first.
  std::array<int, kMaxRank> moving{};
  int depth = 0;

  /// The innermost of them runs backwards on the odd trips of the next.
  bool turns = false;

  Refill refillOf(int operand) const;
  /// How often the buffer passes through the operand. For an accumulator: its visits to each tile.
  int64_t passesOver(int operand) const;
  /// `cuts`, but with one tile along each of `held`.
  Cuts cutsHolding(AxisSet held) const;

 private:
  const Nest& nest_;
  const Tiling& tiling_;
  bool reloads_;
};

/// No tile touches more positions of a dimension of `extent`.
int64_t widestReach(const Index& index, const Cuts& cuts, int64_t extent);

/// Calls `visit(size, kept, count)` for each class of equal tiles along one dimension of `extent`.
/// `kept` is the part of `size` that the tile before also covered. Huge windows or paddings have
/// too many classes to visit, so those after the first few thousand count as the widest.
template <class Visit>
void forEachReach(const Index& index, const Cuts& cuts, int64_t extent, Visit visit) {
  const Cut single{{0, 1}};
  const bool onlyTaps = index.axis < 0 || cuts[index.axis].range.size() == 1;
  // With one position along the axis, the taps take its part.
  const int inner = onlyTaps ? index.tap : index.axis, outer = onlyTaps ? index.axis : index.tap;
  const Cut &along = inner < 0 ? single : cuts[inner], &across = outer < 0 ? single : cuts[outer];
  const int64_t pitch = along.size * (onlyTaps ? index.dilation : index.step);
  const int64_t count = along.count();
  constexpr int kMostClasses = 4096;
  int classes = 0;
  for (int64_t other = 0; other < across.count(); ++other) {
    Interval before;
    for (int64_t tile = 0; tile < count; ++tile) {
      if (++classes > kMostClasses)
        return visit(widestReach(index, cuts, extent), 0, (across.count() - other) * count - tile);
      const auto reachOf = [&](int64_t at) {
        return onlyTaps ? index.reach(across[other], along[at], extent)
                        : index.reach(along[at], across[other], extent);
      };
      const Interval reach = reachOf(tile);
      // Between the tensor's borders, tiles repeat until the last.
      int64_t repeats = 0;
      if (tile > 1 && before.begin > 0 && reach.end < extent && tile < count - 1)
        repeats = std::min(count - 2 - tile, (extent - reach.end) / pitch);
      visit(reach.size(), tile == 0 ? 0 : reach.clippedTo(before).size(), 1 + repeats);
      tile += repeats;
      before = repeats > 0 ? reachOf(tile) : reach;
    }
  }
}

}  // namespace smaug
