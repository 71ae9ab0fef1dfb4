#include "backends/scratchpad/buffers.h"

#include <numeric>

#include "backends/scratchpad/loops.h"

namespace smaug {
namespace {

/// The elements of the largest region that a buffer holds.
int64_t largestRegion(const Nest& nest, const Tiling& tiling, Cuts cuts, int id) {
  for (int loop = 0; loop < tiling.buffering[id].hold; ++loop) {
    const int axis = tiling.order[nest.rank() - 1 - loop];
    cuts[axis] = sharesOf(cuts[axis], axis == tiling.splitAxis ? tiling.cores : 1);
  }
  const Operand& operand = nest.operands[id];
  int64_t elements = 1;
  for (int dim = 0; dim < operand.view.rank(); ++dim) {
    int64_t largest = 0;
    forEachReach(operand.index[dim], cuts, operand.view.dims[dim],
                 [&](int64_t size, int64_t, int64_t) { largest = std::max(largest, size); });
    elements *= largest;
  }
  return elements;
}

std::optional<std::string> whyBadSplit(const TilingProblem& problem, const Tiling& tiling) {
  if (tiling.cores < 1 || tiling.cores > problem.machine.cores)
    return fmt::format("it uses {} cores, and the hardware has {}", tiling.cores,
                       problem.machine.cores);
  if (tiling.splitAxis < 0 && tiling.cores == 1) return {};
  if (tiling.splitAxis < 0 || tiling.splitAxis >= problem.nest.rank())
    return "several cores need an axis to share out";
  if (const Axis& axis = problem.nest.axes[tiling.splitAxis]; axis.kind != AxisKind::Parallel)
    return fmt::format("the axis '{}' is not parallel, so cores cannot share it", axis.name);
  if (tiling.cores > 1 && problem.resident != 0)
    return "a tensor that stays on chip lies in one core, so the work cannot be shared out";
  return {};
}

std::optional<std::string> whyBadBuffering(const TilingProblem& problem, const Operand& operand,
                                           const Buffering& buffering) {
  if (buffering.depth < 1 || buffering.depth > problem.machine.maxBuffers)
    return fmt::format("'{}' has a depth of {}; the hardware allows 1 to {}", operand.name,
                       buffering.depth, problem.machine.maxBuffers);
  if (buffering.hold < 0 || buffering.hold > problem.nest.rank())
    return fmt::format("'{}' is held over {} of {} loops", operand.name, buffering.hold,
                       problem.nest.rank());
  if ((!operand.isRead() || operand.indirection) && (buffering.hold > 0 || buffering.slide))
    return fmt::format("'{}' is no plain input, so it cannot be held or slide", operand.name);
  return {};
}

}  // namespace

std::vector<Placement> buffersFor(const NestCosts& costs, const Tiling& tiling, uint32_t resident) {
  const Cuts cuts = cutsOf(costs.nest, tiling);
  const int output = costs.operands() - 1, sums = costs.overlaid();
  std::vector<Placement> buffers(costs.operands());
  for (int id = 0; id <= output; ++id) {
    Placement& buffer = buffers[id];
    buffer.scratchpad = costs.scratchpadOf(id);
    if (contains(resident, id)) {
      buffer.kind = Placement::Kind::Resident;
    } else if (id == output && sums >= 0 &&
               tiling.buffering[sums].depth == tiling.buffering[id].depth) {
      buffer.kind = Placement::Kind::Overlay;
      buffer.bytes = buffers[sums].bytes;
    } else {
      buffer.bytes = roomFor(largestRegion(costs.nest, tiling, cuts, id), costs.heldBits(id));
    }
  }
  return buffers;
}

ScratchpadBytes footprintOf(const std::vector<Placement>& buffers, const Tiling& tiling) {
  ScratchpadBytes bytes{};
  for (size_t id = 0; id < buffers.size(); ++id)
    if (buffers[id].kind == Placement::Kind::Tiles)
      bytes[buffers[id].scratchpad] += buffers[id].bytes * tiling.buffering[id].depth;
  return bytes;
}

bool fitsIn(const ScratchpadBytes& needed, const ScratchpadBytes& capacity) {
  return std::ranges::equal(needed, capacity, std::less_equal{});
}

std::optional<std::string> whyMalformed(const TilingProblem& problem, const Tiling& tiling) {
  const Nest& nest = problem.nest;
  const size_t rank = nest.axes.size();
  if (tiling.tile.size() != rank ||
      (!tiling.firstTile.empty() && tiling.firstTile.size() != rank) ||
      (!tiling.lastTile.empty() && tiling.lastTile.size() != rank))
    return fmt::format("it needs a tile size for each of the {} axes", rank);
  std::array<int, kMaxRank> axes;
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(tiling.order, std::span(axes.data(), rank)))
    return "its loop order must name each axis once";
  if (tiling.buffering.size() != nest.operands.size())
    return fmt::format("it needs a buffering for each of the {} operands", nest.operands.size());
  for (size_t id = 0; id < rank; ++id) {
    const Axis& axis = nest.axes[id];
    const int64_t least = tiling.firstTile.empty()
                              ? tiling.tile[id]
                              : std::min(tiling.tile[id], tiling.firstTile[id]);
    if (least < 1) return fmt::format("the tile size of '{}' is {}", axis.name, least);
    if (axis.kind == AxisKind::Whole && least < axis.extent)
      return fmt::format("the axis '{}' cannot be cut", axis.name);
  }
  for (size_t id = 0; id < nest.operands.size(); ++id)
    if (auto reason = whyBadBuffering(problem, nest.operands[id], tiling.buffering[id]))
      return reason;
  return whyBadSplit(problem, tiling);
}

std::optional<std::string> whyTooLarge(const Machine& machine, const ScratchpadBytes& needed,
                                       const ScratchpadBytes& capacity) {
  std::string reason;
  for (size_t pad = 0; pad < machine.scratchpads.size(); ++pad)
    if (needed[pad] > capacity[pad])
      reason += fmt::format("{}{} bytes of the scratchpad '{}', where {} are free",
                            reason.empty() ? "it needs " : ", and ", needed[pad],
                            machine.scratchpads[pad].name, capacity[pad]);
  if (reason.empty()) return {};
  return reason;
}

}  // namespace smaug
