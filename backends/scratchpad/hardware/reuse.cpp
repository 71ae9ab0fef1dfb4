#include "backends/scratchpad/hardware/reuse.h"

#include "backends/scratchpad/hardware/hardware.pb.h"

namespace smaug {
namespace {

int64_t rowBytes(const Operand& operand, int64_t elements) {
  return ceilDiv(elements * bitsOf(operand.view.dtype), 8);
}

/// The cache that a box of these sizes, in the middle of the nest, takes up as `moved` sees it.
int64_t touchedBytes(const Nest& nest, const Extents& sizes, const Operand& moved,
                     int64_t lineBytes) {
  Box box{};
  for (int axis = 0; axis < nest.rank(); ++axis) {
    const int64_t begin = (nest.axes[axis].extent - sizes[axis]) / 2;
    box[axis] = {begin, begin + sizes[axis]};
  }
  int64_t bytes = 0;
  for (const Operand& operand : nest.operands) {
    const int last = operand.view.rank() - 1;
    if (!operand.view || last < 0) continue;
    const Box region = operand.region(box);
    const int64_t whole = rowBytes(operand, operand.view.dims[last]);
    int64_t touched = std::min(whole, roundUp(rowBytes(operand, region[last].size()), lineBytes));
    // Rows that lie a power of two apart crowd into a part of the sets, as if they had no gaps.
    if (&operand == &moved) touched = std::max(touched, whole & -whole);
    for (int dim = 0; dim < last; ++dim) touched *= region[dim].size();
    bytes += touched;
  }
  return bytes;
}

}  // namespace

Reuse reuseOf(const Machine& machine, const Nest& nest, const Tiling& tiling, int operand) {
  if (!machine.hasCache) return {};
  const Operand& moved = nest.operands[operand];
  const int64_t lineBytes = machine.hardware.fields().dram().burst_bytes();
  const AxisSet follows = moved.axes();
  const int rowAxis = moved.view && !moved.index.empty() ? moved.index.back().axis : -1;
  Extents spanned{};
  for (int axis = 0; axis < nest.rank(); ++axis) {
    spanned[axis] = std::min(tiling.tile[axis], nest.axes[axis].extent);
  }

  // From the innermost loop outwards. Once the operand is refilled, each loop that it does not
  // follow passes over it again. A loop that cuts its rows into less than a line comes back to its
  // lines.
  Reuse reuse;
  bool isRefilled = machine.reloadsTiles && moved.isRead();
  for (int level = 0; level < nest.rank(); ++level) {
    const int axis = tiling.order[nest.rank() - 1 - level];
    const int64_t trips = ceilDiv(nest.axes[axis].extent, spanned[axis]);
    if (trips > 1 && level >= tiling.buffering[operand].hold) {
      const bool repeats = isRefilled && !contains(follows, axis) && moved.role != Role::Output;
      const bool sharesLines = axis == rowAxis && rowBytes(moved, spanned[axis]) < lineBytes;
      if ((repeats || sharesLines) && reuse.distanceBytes == 0) {
        reuse.distanceBytes = touchedBytes(nest, spanned, moved, lineBytes);
      }
      if (repeats) reuse.passes *= static_cast<double>(trips);
      isRefilled |= contains(follows, axis);
    }
    spanned[axis] = nest.axes[axis].extent;
  }
  return reuse;
}

}  // namespace smaug
