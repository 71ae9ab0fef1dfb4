#include "backends/scratchpad/hardware/machine.h"

#include "backends/scratchpad/hardware/engine.h"
#include "backends/scratchpad/hardware/memory_system.h"
#include "backends/scratchpad/hardware/silicon.h"
#include "backends/scratchpad/hardware/units.h"

namespace smaug {

struct Machine::Parts {
  explicit Parts(const Hardware& description)
      : owner(description),
        fields(owner.fields()),
        engine(findEngine(fields.array().kind())),
        memory(fields),
        silicon(fields) {}

  double rate(DType input, DType weight) const {
    return ofType(fields.array().rates(), multiplierType(input, weight));
  }

  Hardware owner;
  const proto::Hardware& fields;
  const Engine& engine;
  MemorySystem memory;
  Silicon silicon;
};

Machine::Machine(const Hardware& description)
    : hardware(description), parts_(std::make_shared<Parts>(description)) {
  const proto::Hardware& fields = parts_->fields;
  cores = static_cast<int>(fields.cores());
  clockHz = fields.clock_mhz() * 1e6;
  for (int i = 0; i < fields.scratchpads_size(); ++i) {
    const proto::Scratchpad& scratchpad = fields.scratchpads(i);
    scratchpads.push_back({scratchpad.name(), scratchpad.size()});
    if (scratchpad.inputs()) inputScratchpad = i;
    if (scratchpad.weights()) weightScratchpad = i;
    if (scratchpad.outputs()) outputScratchpad = i;
  }
  maxBuffers = static_cast<int>(fields.dma().buffers());
  overlapsTransfers = fields.dma().overlaps_compute();
  overlapsVector = fields.vector().overlaps_array();
  callCycles = fields.call_cycles();
  launchCycles = wholeCount(fields.host().launch_ns() * clockHz / 1e9);
  issueCycles = wholeCount(fields.host().issue_ns() * clockHz / 1e9);
  reloadsTiles = fields.dma().reloads_tiles();
  hasCache = fields.cache().size() > 0;
  peakBytesPerCycle = parts_->memory.peakBytesPerCycle();
}

MatrixCost Machine::matrix(const MatrixShape& shape) const {
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  const double outputs = real(shape.groups) * real(shape.m) * real(shape.n);
  const double depth = real(shape.k) * real(shape.taps);
  if (outputs * depth == 0) return {};

  // Skipped weights and rates above one shorten the reduction; rates below one stretch each step.
  const proto::Array& array = parts_->fields.array();
  const double rate = parts_->rate(shape.inputType, shape.weightType);
  const double kept = std::max(shape.density, 1 / array.sparse_speedup());
  MatrixShape seen = shape;
  seen.taps = array.packs_taps() ? 1 : shape.taps;
  seen.k = wholeCount((array.packs_taps() ? depth : real(shape.k)) * kept / std::max(rate, 1.0));
  const EngineWork work = parts_->engine.work(array, seen);
  double cycles = work.steps * array.step_cycles() / (std::min(rate, 1.0) * real(array.count()));

  const auto bytes = [&](double elements, int64_t passes, DType dtype) {
    return wholeCount(elements * real(passes) * bitsOf(dtype) / 8);
  };
  const double panel = real(shape.groups) * depth;
  const DType sumType = accumulatorFor(multiplierType(shape.inputType, shape.weightType));
  MatrixCost cost{
      .inputBytes = bytes(panel * real(shape.m), work.inputPasses, shape.inputType),
      .weightBytes = bytes(panel * real(shape.n) * kept, work.weightPasses, shape.weightType),
      .sumBytes = bytes(outputs, 2 * work.sumPasses - 1, sumType)};  // the first pass only writes

  ScratchpadBytes moved{};
  moved[inputScratchpad] += cost.inputBytes;
  moved[weightScratchpad] += cost.weightBytes;
  moved[outputScratchpad] += cost.sumBytes;
  for (int i = 0; i < parts_->fields.scratchpads_size(); ++i) {
    cycles = std::max(cycles, real(moved[i]) / parts_->fields.scratchpads(i).bytes_per_cycle());
  }
  cost.cycles = wholeCount(cycles);
  return cost;
}

Granules Machine::granules(DType inputType, DType weightType) const {
  Granules granules = parts_->engine.granules(parts_->fields.array());
  granules.k *= wholeCount(parts_->rate(inputType, weightType));
  return granules;
}

double Machine::peakMacsPerCycle(DType inputType, DType weightType) const {
  const proto::Array& array = parts_->fields.array();
  return static_cast<double>(array.count() * array.rows() * array.cols()) *
         parts_->rate(inputType, weightType);
}

double Machine::vectorCycles(VectorOp op, DType dtype) const {
  const proto::VectorUnit& unit = parts_->fields.vector();
  return ofOperation(unit.cycles(), op) /
         (static_cast<double>(unit.lanes()) * ofType(unit.rates(), dtype));
}

TransferCost Machine::transfer(const Transfer& transfer) const {
  return parts_->memory.cost(transfer);
}

Cycles Machine::move(int scratchpad, int64_t bytes) const {
  // Each byte crosses the scratchpad's ports twice.
  const double rate = std::min(parts_->fields.dma().copy_bytes_per_cycle(),
                               parts_->fields.scratchpads(scratchpad).bytes_per_cycle() / 2);
  return wholeCount(static_cast<double>(bytes) / rate);
}

bool Machine::supports(VectorOp op) const {
  return !ofOperation(parts_->fields.vector().lacks(), op);
}

Cycles Machine::hostCycles(double operations, int64_t bytes) const {
  const proto::Host& host = parts_->fields.host();
  const double nanoseconds =
      std::max(operations / host.gops(), static_cast<double>(bytes) / host.gbps()) /
      static_cast<double>(host.threads());
  return wholeCount(nanoseconds * clockHz / 1e9);
}

double Machine::macEnergyWeight(DType inputType, DType weightType) const {
  return parts_->silicon.macWeight(multiplierType(inputType, weightType));
}

double Machine::vectorEnergyWeight(VectorOp op, DType dtype) const {
  return parts_->silicon.vectorWeight(op, dtype);
}

Energy Machine::energy(const Activity& activity, Cycles elapsed) const {
  return parts_->silicon.energy(activity, elapsed);
}

Area Machine::area() const { return parts_->silicon.area(); }

}  // namespace smaug
