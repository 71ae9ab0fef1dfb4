#include "smaug/report/nest_view.h"

#include "backends/scratchpad/loops.h"

namespace smaug {
namespace {

std::string bufferingInWords(const Nest& nest, const ScheduledNest& scheduled, int operand) {
  switch (scheduled.placements[operand].kind) {
    case Placement::Kind::Resident: return "whole tensor";
    case Placement::Kind::Window: return "rolling rows";
    case Placement::Kind::Overlay: return "over its sums";
    case Placement::Kind::Tiles: break;
  }
  const Tiling& tiling = scheduled.tiling;
  const Buffering& buffering = tiling.buffering[operand];
  std::string words = fmt::format("{} buffer{}", buffering.depth, buffering.depth > 1 ? "s" : "");
  if (buffering.hold > 0)
    words += ", held over " + nest.axes[tiling.order[nest.rank() - buffering.hold]].name;
  return buffering.slide ? words + ", sliding" : words;
}

void addTileAndHalo(const Nest& nest, const Tiling& tiling, OperandView& view) {
  const auto tileOf = [&](int axis) { return axis < 0 ? 1 : tiling.tile[axis]; };
  for (int dim = 0; dim < view.operand.view.rank(); ++dim) {
    Index index = view.operand.index[dim];
    index.offset = 0;
    const int64_t size =
        index.reach({0, tileOf(index.axis)}, {0, tileOf(index.tap)}, view.operand.view.dims[dim])
            .size();
    const bool isCut = index.axis >= 0 && cutsOf(nest, tiling)[index.axis].count() > 1;
    view.tile.push_back(size);
    view.halo.push_back(isCut ? std::max<int64_t>(0, size - index.step * tileOf(index.axis)) : 0);
  }
}

/// In DRAM.
double bytesPerElement(const Workload& workload, const View& view) {
  return (view ? workload.buffers[view.buffer].storedBits : bitsOf(view.dtype)) / 8.0;
}

}  // namespace

NestView viewNest(const Schedule& schedule, const Timing& timing, int index) {
  const Nest& nest = schedule.workload->nests[index];
  const ScheduledNest& scheduled = schedule.nests[index];
  const Tiling& tiling = scheduled.tiling;
  NestView view;
  if (scheduled.onHost) return view;

  double points = 1;
  const Loops loops(nest, tiling, schedule.machine, 0);
  for (const int axis : tiling.order) {
    view.loops.push_back({nest.axes[axis], cutsOf(nest, tiling)[axis],
                          axis == tiling.splitAxis ? tiling.cores : 1,
                          loops.turns && axis == loops.moving[loops.depth - 1]});
    points *= static_cast<double>(nest.axes[axis].extent);
  }
  for (int position = 0; position < std::ssize(nest.operands); ++position) {
    OperandView operand{nest.operands[position], scheduled.placements[position]};
    addTileAndHalo(nest, tiling, operand);
    const bool isTiled = operand.placement.kind == Placement::Kind::Tiles;
    operand.scratchpadBytes =
        operand.placement.bytes * (isTiled ? tiling.buffering[position].depth : 1);
    if (operand.placement.kind == Placement::Kind::Overlay) operand.scratchpadBytes = 0;
    operand.buffering = bufferingInWords(nest, scheduled, position);
    operand.dramBytes = timing.operandBytes[index][position];
    if (operand.dramBytes > 0) {
      const View& tensor = operand.operand.view;
      const double moved = operand.dramBytes / bytesPerElement(*schedule.workload, tensor);
      operand.trips = moved / tensor.size();
      operand.reuse = points / moved;
    }
    view.operands.push_back(std::move(operand));
  }
  return view;
}

}  // namespace smaug
