#include "backends/scratchpad/hardware/reuse.h"

namespace smaug {
namespace {

/// The data in DRAM that the middle of the nest touches in a box of these sizes.
int64_t touchedBytes(const Nest& nest, const Extents& sizes) {
  Box box{};
  for (int axis = 0; axis < nest.rank(); ++axis) {
    const int64_t begin = (nest.axes[axis].extent - sizes[axis]) / 2;
    box[axis] = {begin, begin + sizes[axis]};
  }
  int64_t bits = 0;
  for (const Operand& operand : nest.operands) {
    if (!operand.view) continue;
    const Box region = operand.region(box);
    int64_t elements = 1;
    for (int dim = 0; dim < operand.view.rank(); ++dim) elements *= region[dim].size();
    bits += elements * bitsOf(operand.view.dtype);
  }
  return bits / 8;
}

}  // namespace

Reuse reuseOf(const Machine& machine, const Nest& nest, const Tiling& tiling, int operand) {
  const Operand& moved = nest.operands[operand];
  if (!machine.hasCache || moved.role == Role::Output) return {};
  const AxisSet follows = moved.axes();
  const int hold = tiling.buffering[operand].hold;

  // From the innermost loop outwards: once the operand is refilled, each loop that it does not
  // follow passes over it again.
  Reuse reuse;
  bool isRefilled = machine.reloadsTiles && moved.isRead();
  Extents spanned{};
  for (int axis = 0; axis < nest.rank(); ++axis) {
    spanned[axis] = std::min(tiling.tile[axis], nest.axes[axis].extent);
  }
  for (int level = 0; level < nest.rank(); ++level) {
    const int axis = tiling.order[nest.rank() - 1 - level];
    const int64_t trips = ceilDiv(nest.axes[axis].extent, spanned[axis]);
    if (trips > 1 && level >= hold) {
      if (contains(follows, axis)) {
        isRefilled = true;
      } else if (isRefilled) {
        if (reuse.passes == 1) reuse.distanceBytes = touchedBytes(nest, spanned);
        reuse.passes *= static_cast<double>(trips);
      }
    }
    spanned[axis] = nest.axes[axis].extent;
  }
  return reuse;
}

}  // namespace smaug
