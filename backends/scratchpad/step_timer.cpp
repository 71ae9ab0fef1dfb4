#include "backends/scratchpad/step_timer.h"

#include "backends/scratchpad/cost/counts.h"
#include "backends/scratchpad/hardware/reuse.h"
#include "backends/scratchpad/loops.h"
#include "core/interrupt.h"

namespace smaug {
namespace {

using Kind = Placement::Kind;

constexpr int64_t kDramAlignment = 4096;

/// Equal for boxes of equal sizes, and different for others, as no size passes its `limit`.
template <class Limit>
uint64_t keyOf(const Box& box, int rank, Limit limit) {
  uint64_t key = 0;
  for (int dim = 0; dim < rank; ++dim) key = key * (limit(dim) + 1) + box[dim].size();
  return key;
}

void raise(Cycles& time, Cycles least) { time = std::max(time, least); }

}  // namespace

void checkWalk(const Nest& nest, double commands) {
  require(commands <= 0x1p28,
          "layer '{}': timing it takes more than the limit of 2^28 commands, one by one",
          nest.name);
}

StepTimer::StepTimer(const Workload& workload, const Machine& machine,
                     std::function<void(const Event&)> observer)
    : workload_(workload), machine_(machine), observer_(std::move(observer)), bus_(machine.cores) {
  if (!observer_) return;
  dramAddresses_.push_back(0);
  for (const Buffer& buffer : workload.buffers) {
    const auto bytes =
        static_cast<int64_t>(static_cast<double>(buffer.size) * buffer.storedBits / 8);
    dramAddresses_.push_back(roundUp(dramAddresses_.back() + bytes + 1, kDramAlignment));
  }
}

void StepTimer::time(const Step& step, Timing& timing) {
  begin(step);
  expand(step, *this);
  end(step, timing);
}

Figures StepTimer::time(const Step& step) {
  Timing timing;
  time(step, timing);
  for (const Figures& nest : timing.nests) timing.total += nest;
  return timing.total;
}

void StepTimer::begin(const Step& step) {
  step_ = &step;
  nests_.clear();
  slotAddresses_.clear();
  // Operands that lie in the same tensor share its slot.
  std::vector<std::pair<int, int>> tensorSlots;
  for (int index = step.first; index < step.end(); ++index) {
    const ScheduledNest& scheduled = step.scheduled(index);
    NestState& nest = nests_.emplace_back(NestCosts(workload_, workload_.nests[index], machine_));
    for (int id = 0; id < std::ssize(scheduled.placements); ++id) {
      const auto [kind, pad, address, bytes, loadsWhole] = scheduled.placements[id];
      const int buffer = nest.costs.nest.operands[id].view.buffer;
      if (buffer >= 0) nest.stored[id] = &stored_[buffer];
      const auto known = std::ranges::find(tensorSlots, buffer, &std::pair<int, int>::first);
      if (kind == Kind::Overlay || (kind != Kind::Tiles && known != tensorSlots.end())) {
        nest.slots[id] = kind == Kind::Overlay ? nest.slots[nest.costs.overlaid()] : known->second;
        continue;
      }
      nest.slots[id] = static_cast<int>(slotAddresses_.size());
      if (kind != Kind::Tiles) tensorSlots.emplace_back(buffer, nest.slots[id]);
      for (int i = 0; i < (kind == Kind::Tiles ? scheduled.tiling.buffering[id].depth : 1); ++i)
        slotAddresses_.push_back({pad, {address + i * bytes, address + (i + 1) * bytes}});
    }
  }

  const ScheduledNest& first = step.nests[0];
  coresInStep_ = first.onHost ? 0 : Loops::coresUsed(nests_[0].costs.nest, first.tiling);
  commands_ = 0;
  cores_.resize(std::max<size_t>(cores_.size(), coresInStep_));
  for (Core& core : std::span(cores_).first(coresInStep_)) {
    core.busyInStep = 0;
    core.slots.assign(slotAddresses_.size(), {});
    for (size_t slot = 0; slot < core.slots.size(); ++slot)
      for (const Use& use : core.uses)
        if (use.scratchpad == slotAddresses_[slot].scratchpad &&
            use.addresses.overlaps(slotAddresses_[slot].addresses))
          core.slots[slot].written = core.slots[slot].read =
              std::max(core.slots[slot].read, use.time);
  }
  stepStart_ = now_;
  if (!first.onHost) now_ += machine_.launchCycles * std::ssize(step.nests);
  attributed_ = launched_ = now_;
}

void StepTimer::end(const Step& step, Timing& timing) {
  checkCount(now_ <= kMaxCount);
  Cycles busiest = 0;
  for (Core& core : std::span(cores_).first(coresInStep_)) {
    raise(busiest, core.busyInStep);
    // Loads look no further back than a few steps.
    constexpr size_t kMostUses = 48;
    if (core.uses.size() > kMostUses)
      raise(core.loads, core.uses[core.uses.size() - kMostUses].time);
    for (size_t slot = 0; slot < core.slots.size(); ++slot)
      core.uses.emplace_back(slotAddresses_[slot]).time =
          std::max(core.slots[slot].written, core.slots[slot].read);
    std::erase_if(core.uses, [&](const Use& use) { return use.time <= core.loads; });
  }

  for (int index = step.first; index < step.end(); ++index) {
    NestState& nest = nests_[index - step.first];
    const NestCosts& costs = nest.costs;
    const ScheduledNest& scheduled = step.scheduled(index);
    std::vector<int64_t>& operandBytes = timing.operandBytes.emplace_back(costs.operands());
    Figures& figures = timing.nests.emplace_back(nest.figures);
    if (scheduled.onHost) {
      for (int id = 0; id < costs.operands(); ++id) operandBytes[id] = costs.leastBytes(id);
      continue;
    }
    for (const auto& call : nest.calls) record(figures, call.price, call.count);
    for (const auto& [id, transfers] : nest.transfers) {
      record(figures, transfers.price, transfers.count);
      operandBytes[id] += transfers.price.transfer.bytes * transfers.count;
    }
    const bool chained = step.nests.size() > 1;
    figures.cycles += machine_.launchCycles + (index + 1 == step.end() ? now_ - attributed_ : 0);
    figures.computeCycles = chained ? figures.engineCycles : busiest;
    figures.activity.hostCycles += machine_.launchCycles + figures.tiles * machine_.issueCycles;
    figures.hostCycles =
        std::min(figures.activity.hostCycles, figures.cycles - figures.computeCycles);
    figures.macs = costs.nest.macs;
    figures.peakCycles = costs.peakCycles();
    for (const int64_t bytes : scheduled.occupied) figures.scratchpadPeakBytes += bytes;

    for (int id = 0; id < costs.operands(); ++id)
      if (operandBytes[id] > 0) figures.lowerBoundBytes += costs.leastBytes(id);
    const auto moving =
        static_cast<double>(chained ? 0 : figures.lowerBoundBytes - nest.bytesAhead);
    figures.lowerBoundCycles = std::max(costs.leastComputeCycles(),
                                        static_cast<Cycles>(moving / machine_.peakBytesPerCycle));
  }
}

void StepTimer::operator()(const Command& command) {
  if (command.kind != CommandKind::Move && commands_++ % 4096 == 0) {
    pollInterrupt();
    checkWalk(workload_.nests[command.nest], commands_);
  }
  checkCount(now_ <= kMaxCount);
  NestState& nest = nests_[command.nest - step_->first];
  if (command.kind != CommandKind::Store && command.kind != CommandKind::Host)
    awaitIssue(cores_[command.core]);
  switch (command.kind) {
    case CommandKind::Compute: return compute(command, nest, cores_[command.core]);
    case CommandKind::Move: return move(command, nest, cores_[command.core]);
    case CommandKind::Host:
      nest.figures = nest.costs.onHost();
      host_ = stored_[nest.costs.nest.output().view.buffer] = now_ += nest.figures.cycles;
      return notify(command, stepStart_, now_);
    default: return transfer(command, nest, cores_[command.core]);
  }
}

void StepTimer::awaitIssue(Core& core) {
  if (machine_.issueCycles > 0 && core.issued < 0)
    core.issued = host_ = std::max(host_, launched_) + machine_.issueCycles;
}

void StepTimer::noteStart(const Core& core, Cycles start) {
  current_.earliestStart = std::min(current_.earliestStart, start);
  hostWaits_ += start == core.issued;
}

Cycles StepTimer::earliest(const Core& core, Cycles queue) const {
  if (machine_.overlapsTransfers) return std::max(queue, core.issued);
  return std::max({core.loads, core.engine, core.stores, core.issued, launched_});
}

const PricedTransfer& StepTimer::priceOf(const Command& command, NestState& nest) const {
  const int id = command.operand;
  const View& view = nest.costs.nest.operands[id].view;
  const bool isWrite = command.kind == CommandKind::Store;
  const bool whole = step_->scheduled(command.nest).placements[id].loadsWhole;
  const uint64_t key =
      whole ? 0
            : 2 * keyOf(command.box, view.rank(), [&](int i) { return view.dims[i]; }) + isWrite;
  for (auto& [operand, tally] : nest.transfers) {
    if (operand != id || tally.key != key) continue;
    ++tally.count;
    return tally.price;
  }
  const Reuse reuse = reuseOf(machine_, nest.costs.nest, step_->scheduled(command.nest).tiling, id);
  const PricedTransfer price =
      whole ? nest.costs.wholeBuffer(id)
            : nest.costs.transfer(id, sizesOf(command.box, view.rank()), isWrite, reuse);
  return nest.transfers.emplace_back(id, Tally<PricedTransfer>{key, price, 1}).second.price;
}

void StepTimer::transfer(const Command& command, NestState& nest, Core& core) {
  const Operand& operand = nest.costs.nest.operands[command.operand];
  const auto slotOf = [&](int id) -> Slot& {
    return core.slots[nest.slots[id] + command.sites[id].buffer];
  };
  const auto& [pattern, cost, scratchpad] = priceOf(command, nest);
  // Sums are reloaded into a buffer that was stored no earlier than they were, so they need no
  // wait of their own.
  Cycles spilled = 0;
  Cycles& inDram = operand.view ? *nest.stored[command.operand] : spilled;
  Slot& slot = slotOf(command.operand);
  Slot* indices = operand.indirection ? &slotOf(operand.indirection->indices) : nullptr;
  Cycles& queue = pattern.isWrite ? core.stores : core.loads;

  Cycles start = earliest(core, queue);
  raise(start, pattern.isWrite ? slot.written : std::max(slot.read, inDram));
  if (indices != nullptr) raise(start, indices->written);
  if (cost.host > 0) {
    raise(start, host_);
    host_ = start + cost.host;
    ++hostWaits_;
  }
  const Cycles moving = start + cost.host + cost.setup;
  const Cycles end = queue = std::max(moving + cost.queue, bus_.book(moving, cost.bus));
  const Cycles arrived = end + cost.latency;

  if (indices != nullptr) raise(indices->read, end);
  raise(pattern.isWrite ? inDram : slot.written, arrived);
  if (pattern.isWrite) raise(slot.read, end);
  raise(now_, arrived);
  (pattern.isWrite ? nest.figures.storeCycles : nest.figures.loadCycles) += end - start;
  noteStart(core, start);
  if (start < stepStart_) nest.bytesAhead += pattern.bytes;
  if (observer_) notify(command, start, end, pattern.bytes, pattern);
}

void StepTimer::move(const Command& command, NestState& nest, Core& core) {
  const int id = command.operand;
  const Placement& placement = step_->scheduled(command.nest).placements[id];
  const bool inWindow = placement.kind == Kind::Window;
  int64_t elements = 1;
  for (int dim = 0; dim < (inWindow ? 1 : nest.costs.nest.operands[id].view.rank()); ++dim)
    elements *= command.box[dim].size();
  const int64_t bytes = ceilDiv(elements * nest.costs.heldBits(id), 8);
  Slot& from = core.slots[nest.slots[id] + command.from.buffer];
  Slot& to = core.slots[nest.slots[id] + command.sites[id].buffer];

  const Cycles start = std::max({earliest(core, core.loads), from.written, to.read});
  const Cycles end = core.loads = start + machine_.move(placement.scratchpad, bytes);
  raise(from.read, end);
  raise(to.written, end);
  raise(now_, end);
  noteStart(core, start);
  nest.figures.loadCycles += end - start;
  nest.figures.activity.scratchpadBytes[placement.scratchpad] += 2 * bytes;
  if (observer_) notify(command, start, end, bytes);
}

void StepTimer::compute(const Command& command, NestState& nest, Core& core) {
  const std::vector<Axis>& axes = nest.costs.nest.axes;
  const int rank = static_cast<int>(axes.size());
  const uint64_t key =
      2 * keyOf(command.box, rank, [&](int i) { return axes[i].extent; }) + command.finishes;
  auto tally = std::ranges::find(nest.calls, key, &Tally<CallCost>::key);
  if (tally == nest.calls.end())
    tally = nest.calls.insert(tally,
                              {key, nest.costs.call(sizesOf(command.box, rank), command.finishes)});
  ++tally->count;

  const auto forEachSlot = [&](auto visit) {
    for (size_t id = 0; id < command.sites.size(); ++id)
      if (const Operand& operand = nest.costs.nest.operands[id];
          command.finishes || !operand.finishOnly)
        visit(core.slots[nest.slots[id] + command.sites[id].buffer], operand.isRead());
  };
  Cycles start = std::max(earliest(core, core.engine), launched_);
  forEachSlot([&](const Slot& slot, bool isRead) {
    raise(start, isRead ? slot.written : std::max(slot.written, slot.read));
  });
  const Cycles end = core.engine = start + tally->price.cycles;
  forEachSlot([&](Slot& slot, bool isRead) {
    slot.read = std::max(slot.read, end);
    if (!isRead) slot.written = end;
  });
  raise(now_, end);
  core.busyInStep += end - start;
  noteStart(core, start);
  core.issued = -1;
  if (nests_.size() > 1) nest.figures.cycles += end - std::exchange(attributed_, end);
  if (observer_) notify(command, start, end);
}

void StepTimer::notify(const Command& command, Cycles start, Cycles end, int64_t bytes,
                       const Transfer& transfer) const {
  if (!observer_) return;
  Event event{command.kind, command.core, command.nest, command.operand,
              start,        end,          bytes,        transfer};
  if (transfer.bytes > 0) {
    const View& view = workload_.nests[command.nest].operands[command.operand].view;
    const bool whole = step_->scheduled(command.nest).placements[command.operand].loadsWhole;
    int64_t element = view.offset;
    for (int dim = 0; dim < view.rank(); ++dim)
      element += command.box[dim].begin * view.strides[dim];
    const double bits = nests_[command.nest - step_->first].costs.storedBits(command.operand);
    event.dramAddress = (view ? dramAddresses_[view.buffer] : dramAddresses_.back()) +
                        (whole ? 0 : static_cast<int64_t>(static_cast<double>(element) * bits / 8));
  }
  observer_(event);
}

}  // namespace smaug
