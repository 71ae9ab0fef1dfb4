#include "backends/scratchpad/loops.h"

namespace smaug {

Cuts cutsOf(const Nest& nest, const Tiling& tiling) {
  Cuts cuts;
  for (int axis = 0; axis < nest.rank(); ++axis) {
    const int64_t extent = nest.axes[axis].extent, most = std::max<int64_t>(extent, 1);
    const int64_t size = std::min(tiling.tile[axis], most);
    const int64_t first = tiling.firstTile.empty() ? size : std::min(tiling.firstTile[axis], most);
    const int64_t last =
        tiling.lastTile.empty() ? size : std::clamp(tiling.lastTile[axis], size, most);
    cuts[axis] = {{0, extent}, size, first, last};
  }
  return cuts;
}

Cut sharesOf(const Cut& cut, int cores) {
  const int64_t each = ceilDiv(cut.count(), cores);
  if (each == cut.count()) return {cut.range, std::max<int64_t>(cut.range.size(), 1)};
  const int64_t others = (each - 1) * cut.size;
  return {cut.range, cut.size + others, cut.first + others, cut.last + others};
}

int64_t widestReach(const Index& index, const Cuts& cuts, int64_t extent) {
  const auto spread = [&](int axis) {
    if (axis < 0) return int64_t{0};
    return std::min(std::max(cuts[axis].first, cuts[axis].last), cuts[axis].range.size()) - 1;
  };
  return std::min(extent, index.step * spread(index.axis) + index.dilation * spread(index.tap) + 1);
}

int windowDim(const Operand& operand, int axis, AxisSet cut) {
  for (int dim = 0; dim < std::ssize(operand.index); ++dim)
    if (const Index& index = operand.index[dim]; index.axis == axis && index.tap >= 0)
      return contains(cut, index.tap) ? -1 : dim;
  return -1;
}

bool mayTurn(const Nest& nest, int outer, int inner) {
  if (nest.axes[outer].kind != AxisKind::Parallel) return false;
  if (nest.axes[inner].kind != AxisKind::Parallel && nest.matrixWork.empty()) return false;
  for (const Operand& operand : nest.operands) {
    for (int dim = 0; dim < operand.view.rank(); ++dim) {
      const Index& index = operand.index[dim];
      const bool isPlain = index.step == 1 && index.offset == 0 &&
                           (index.tap < 0 || nest.axes[index.tap].extent == 1) &&
                           operand.view.dims[dim] >= nest.axes[inner].extent;
      if (index.tap == inner || (index.axis == inner && !isPlain)) return false;
    }
  }
  return true;
}

int Loops::coresUsed(const Nest& nest, const Tiling& tiling) {
  if (tiling.splitAxis < 0) return 1;
  return static_cast<int>(sharesOf(cutsOf(nest, tiling)[tiling.splitAxis], tiling.cores).count());
}

Loops::Loops(const Nest& nest, const Tiling& tiling, const Machine& machine, int core)
    : cuts(cutsOf(nest, tiling)), nest_(nest), tiling_(tiling), reloads_(machine.reloadsTiles) {
  if (tiling.splitAxis >= 0) {
    Cut& cut = cuts[tiling.splitAxis];
    const Interval share = sharesOf(cut, tiling.cores)[core];
    const int64_t first = cut[core * ceilDiv(cut.count(), tiling.cores)].size();
    cut = {share, cut.size, first, share.end == cut.range.end ? cut.last : cut.size};
  }
  for (const int axis : tiling.order)
    if (cuts[axis].count() > 1) moving[depth++] = axis;
  turns = tiling.serpentine && depth >= 2 && mayTurn(nest, moving[depth - 2], moving[depth - 1]);
}

Refill Loops::refillOf(int id) const {
  const Operand& operand = nest_.operands[id];
  const Buffering& buffering = tiling_.buffering[id];
  if (reloads_ && operand.isRead() && buffering.hold == 0) return {depth - 1};
  Refill refill;
  for (int loop = 0; loop < buffering.hold; ++loop)
    refill.held |= 1U << tiling_.order[nest_.rank() - 1 - loop];
  const AxisSet keys = operand.axes() & ~refill.held;
  AxisSet cut = 0;
  for (int level = 0; level < depth; ++level) {
    if (!contains(keys, moving[level])) continue;
    refill.level = level;
    cut |= 1U << moving[level];
  }
  refill.lastsTurns = turns && refill.level == depth - 1 && !contains(keys, moving[depth - 2]);
  if (buffering.slide && refill.level >= 0)
    refill.slidingDim = windowDim(operand, moving[refill.level], cut);
  return refill;
}

int64_t Loops::passesOver(int id) const {
  const Operand& operand = nest_.operands[id];
  const AxisSet ignored =
      operand.axes() | (operand.finishOnly ? nest_.axesOfKind(AxisKind::Reduction) : 0);
  int64_t passes = 1;
  for (int level = refillOf(id).level; level >= 0; --level)
    if (!contains(ignored, moving[level])) passes *= cuts[moving[level]].count();
  return passes;
}

Cuts Loops::cutsHolding(AxisSet held) const {
  Cuts result = cuts;
  for (int axis = 0; axis < nest_.rank(); ++axis)
    if (contains(held, axis)) result[axis] = sharesOf(cuts[axis], 1);
  return result;
}

}  // namespace smaug
