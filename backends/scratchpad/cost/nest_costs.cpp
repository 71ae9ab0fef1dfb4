#include "backends/scratchpad/cost/nest_costs.h"

#include <cmath>
#include <numeric>

#include "backends/scratchpad/cost/counts.h"

namespace smaug {
namespace {

int64_t pointsOf(const Extents& sizes, AxisSet axes) {
  int64_t points = 1;
  for (; axes != 0; axes &= axes - 1) points *= sizes[std::countr_zero(axes)];
  return points;
}

int64_t roundedUp(double count) {
  checkCount(count <= static_cast<double>(kMaxCount));
  const auto whole = static_cast<int64_t>(count);
  return whole + (static_cast<double>(whole) < count);
}

int64_t bytesFor(int64_t elements, double bits) {
  return roundedUp(static_cast<double>(elements) * bits / 8);
}

/// At least this many positions of a dimension are touched.
int64_t leastTouched(const Index& index, const Box& box, int64_t extent) {
  const int64_t along = index.axis < 0 ? 1 : box[index.axis].size();
  const int64_t taps = index.tap < 0 ? 1 : box[index.tap].size();
  const bool gapless = (index.dilation == 1 && (taps >= index.step || along == 1)) ||
                       (index.step == 1 && (along >= index.dilation || taps == 1));
  if (gapless) return index.reach(box, extent).size();
  // Taps that differ modulo the step never meet.
  int64_t touched = 0;
  const int64_t distinct = std::min(taps, index.step / std::gcd(index.step, index.dilation));
  for (int64_t tap = 0; tap < std::min<int64_t>(distinct, 64); ++tap) {
    const int64_t start = index.offset + tap * index.dilation;
    const int64_t from = ceilDiv(std::max<int64_t>(-start, 0), index.step);
    const int64_t to = ceilDiv(std::max<int64_t>(extent - start, 0), index.step);
    touched += std::max<int64_t>(std::min(to, along) - from, 0);
  }
  return touched;
}

bool isCopy(const Nest& nest) {
  return !nest.kernel && std::ranges::all_of(nest.stages, [](const Stage& stage) {
    return stage.function.cost.op == VectorOp::Move;
  });
}

}  // namespace

Extents sizesOf(const Box& box, int rank) {
  Extents sizes{};
  for (int dim = 0; dim < rank; ++dim) sizes[dim] = box[dim].size();
  return sizes;
}

NestCosts::NestCosts(const Workload& workload, const Nest& nest, const Machine& machine)
    : workload(workload), nest(nest), machine(machine) {
  const Box box = nest.box();
  for (int id = 0; id < operands(); ++id) {
    const Operand& operand = nest.operands[id];
    const View& view = operand.view;
    Layout& layout = layouts_[id];
    layout.heldBits = view ? workload.buffers[view.buffer].heldBits : 8 * bytesOf(view.dtype);
    layout.storedBits = view ? workload.buffers[view.buffer].storedBits : layout.heldBits;
    if (!view) continue;
    std::iota(layout.dims.begin(), layout.dims.end(), 0);
    // A stride of zero wraps around, and so comes last.
    std::sort(layout.dims.begin(), layout.dims.begin() + view.rank(), [&](int a, int b) {
      return uint64_t(std::abs(view.strides[a])) - 1 < uint64_t(std::abs(view.strides[b])) - 1;
    });
    int64_t touched = 1;
    for (int dim = 0; dim < view.rank(); ++dim)
      touched *= leastTouched(operand.index[dim], box, view.dims[dim]);
    touched = std::min(touched, workload.buffers[view.buffer].size);
    layout.leastBytes = static_cast<int64_t>(static_cast<double>(touched) * layout.storedBits / 8);
    workingSetBytes_ += layout.leastBytes;
  }

  const int output = operands() - 1;
  const auto sums = std::ranges::find(nest.operands, Role::Accumulator, &Operand::role);
  if (const int id = static_cast<int>(sums - nest.operands.begin());
      id < output && sums->index == nest.output().index && heldBits(id) >= heldBits(output))
    overlaid_ = id;

  const auto addStep = [&](VectorCost cost, DType dtype) {
    finishCycles_ += cost.count * machine.vectorCycles(cost.op, dtype);
    finishEnergy_ += cost.count * machine.vectorEnergyWeight(cost.op, dtype);
    finishOperations_ += cost.count;
  };
  for (const Stage& stage : nest.stages) addStep(stage.function.cost, stage.dtype);
  if (!nest.kernel && nest.stages.empty()) addStep({VectorOp::Move}, nest.output().view.dtype);
}

PricedTransfer NestCosts::priced(int operand, Transfer transfer) const {
  transfer.isWeight = nest.operands[operand].role == Role::Weight;
  transfer.workingSetBytes = workingSetBytes_;
  return {transfer, machine.transfer(transfer), scratchpadOf(operand)};
}

PricedTransfer NestCosts::transfer(int id, const Extents& sizes, bool isWrite, Reuse reuse) const {
  const Operand& operand = nest.operands[id];
  const View& view = operand.view;
  Transfer transfer{.isWrite = isWrite, .reuse = reuse};
  int64_t elements = 1;
  for (int i = 0; i < view.rank(); ++i) {
    const int dim = view ? layouts_[id].dims[i] : i;
    if (sizes[dim] == 1) continue;
    if (view && (transfer.runs > 1 || std::abs(view.strides[dim]) != elements)) {
      if (transfer.runs == 1)
        transfer.strideBytes = bytesFor(std::abs(view.strides[dim]), storedBits(id));
      transfer.runs *= sizes[dim];
    }
    if (operand.indirection && nest.operands[operand.indirection->indices].view.dims[dim] > 1)
      transfer.descriptors *= sizes[dim];
    elements *= sizes[dim];
  }
  transfer.bytes = bytesFor(elements, storedBits(id));
  if (view && view.rank() > 0) transfer.rowBytes = bytesFor(sizes[view.rank() - 1], storedBits(id));
  transfer.runs = std::clamp<int64_t>(transfer.runs, 1, std::max<int64_t>(transfer.bytes, 1));
  return priced(id, transfer);
}

PricedTransfer NestCosts::wholeBuffer(int id) const {
  const Buffer& buffer = workload.buffers[nest.operands[id].view.buffer];
  return priced(id, {.bytes = bytesFor(buffer.size, buffer.storedBits)});
}

MatrixShape NestCosts::shapeOf(const MatrixWork& work, const Extents& sizes) const {
  return {pointsOf(sizes, work.groups),
          pointsOf(sizes, work.m),
          pointsOf(sizes, work.n),
          pointsOf(sizes, work.k),
          pointsOf(sizes, work.taps),
          work.inputType,
          work.weightType,
          work.density,
          work.m == 0 ? 0 : sizes[std::bit_width(work.m) - 1]};
}

std::array<Cycles, 2> NestCosts::cyclesAround(Cycles matrix, const Extents& sizes) const {
  double vector = 0;
  for (const VectorWork& work : nest.vectorWork)
    vector += static_cast<double>(pointsOf(sizes, work.axes)) * work.cost.count *
              machine.vectorCycles(work.cost.op, work.dtype);
  const double finish = finishCycles_ * static_cast<double>(pointsOf(sizes, nest.output().axes()));
  const auto with = [&](double vectorCycles) {
    const Cycles whole = roundedUp(vectorCycles);
    return machine.callCycles + (machine.overlapsVector ? std::max(matrix, whole) : matrix + whole);
  };
  return {with(vector), with(vector + finish)};
}

std::array<Cycles, 2> NestCosts::callCycles(const Extents& sizes) const {
  Cycles matrix = 0;
  for (const MatrixWork& work : nest.matrixWork)
    matrix += machine.matrix(shapeOf(work, sizes)).cycles;
  return cyclesAround(matrix, sizes);
}

CallCost NestCosts::call(const Extents& sizes, bool finishes) const {
  CallCost call;
  Activity& activity = call.activity;
  Cycles matrix = 0;
  for (const MatrixWork& work : nest.matrixWork) {
    const MatrixCost cost = machine.matrix(shapeOf(work, sizes));
    const int64_t macs = pointsOf(sizes, work.groups | work.m | work.n | work.k | work.taps);
    matrix += cost.cycles;
    activity.weightedMacs += static_cast<double>(macs) * work.density *
                             machine.macEnergyWeight(work.inputType, work.weightType);
    activity.scratchpadBytes[machine.inputScratchpad] += cost.inputBytes;
    activity.scratchpadBytes[machine.weightScratchpad] += cost.weightBytes;
    activity.scratchpadBytes[machine.outputScratchpad] += cost.sumBytes;
  }
  for (const VectorWork& work : nest.vectorWork) {
    const int64_t points = pointsOf(sizes, work.axes);
    activity.weightedVectorOps += static_cast<double>(points) * work.cost.count *
                                  machine.vectorEnergyWeight(work.cost.op, work.dtype);
    activity.scratchpadBytes[machine.inputScratchpad] += bytesFor(points, bitsOf(work.dtype));
  }
  if (finishes) {
    activity.weightedVectorOps +=
        finishEnergy_ * static_cast<double>(pointsOf(sizes, nest.output().axes()));
    for (int id = 0; id < operands(); ++id)
      if (const Operand& operand = nest.operands[id];
          operand.finishOnly || operand.role == Role::Accumulator || !nest.kernel)
        activity.scratchpadBytes[scratchpadOf(id)] +=
            bytesFor(pointsOf(sizes, operand.axes()), heldBits(id));
  }
  call.cycles = cyclesAround(matrix, sizes)[finishes];
  return call;
}

bool NestCosts::needsHost() const {
  if (isCopy(nest)) return !machine.supports(VectorOp::Move);
  const auto lacks = [&](VectorCost cost) {
    return cost.op != VectorOp::Move && !machine.supports(cost.op);
  };
  return std::ranges::any_of(nest.vectorWork, lacks, &VectorWork::cost) ||
         std::ranges::any_of(nest.stages, [&](const Stage& s) { return lacks(s.function.cost); });
}

Figures NestCosts::onHost() const {
  const Extents sizes = sizesOf(nest.box(), nest.rank());
  double operations = static_cast<double>(nest.macs) +
                      finishOperations_ * static_cast<double>(nest.output().view.size());
  for (const VectorWork& work : nest.vectorWork)
    operations += static_cast<double>(pointsOf(sizes, work.axes)) * work.cost.count;
  Figures figures;
  figures.cycles = figures.hostCycles = figures.lowerBoundCycles = figures.activity.hostCycles =
      machine.hostCycles(operations, workingSetBytes_);
  figures.dramWriteBytes = leastBytes(operands() - 1);
  figures.dramReadBytes = workingSetBytes_ - figures.dramWriteBytes;
  figures.lowerBoundBytes = figures.activity.dramBytes = workingSetBytes_;
  figures.macs = nest.macs;
  return figures;
}

double NestCosts::peakCycles() const {
  if (nest.matrixWork.empty()) return 0;
  const MatrixWork& work = nest.matrixWork.front();
  return static_cast<double>(nest.macs) /
         (machine.cores * machine.peakMacsPerCycle(work.inputType, work.weightType));
}

double NestCosts::workJoules() const {
  return machine.energy(call(sizesOf(nest.box(), nest.rank()), true).activity, 0).joules();
}

Cycles NestCosts::leastComputeCycles() const {
  return callCycles(sizesOf(nest.box(), nest.rank()))[1] / machine.cores;
}

void record(Figures& figures, const PricedTransfer& priced, int64_t times) {
  const auto& [transfer, cost, scratchpad] = priced;
  addTimes(transfer.isWrite ? figures.dramWriteBytes : figures.dramReadBytes, transfer.bytes,
           times);
  addTimes(figures.transfers, 1, times);
  addTimes(figures.busCycles, cost.bus, times);
  addTimes(figures.activity.scratchpadBytes[scratchpad], transfer.bytes, times);
  addTimes(figures.activity.dramBytes, cost.dramBytes, times);
  addTimes(figures.activity.cacheBytes, cost.cacheBytes, times);
  addTimes(figures.activity.hostCycles, cost.host, times);
}

void record(Figures& figures, const CallCost& call, int64_t times) {
  addTimes(figures.tiles, 1, times);
  addTimes(figures.engineCycles, call.cycles, times);
  addTimes(figures.activity, call.activity, times);
}

}  // namespace smaug
