#include "backends/scratchpad/planner/decision.h"

namespace smaug {
namespace {

using Kind = Placement::Kind;

/// Hands out the largest gap of each scratchpad, from one end. Steps use opposite ends in turn, so
/// that the next one's weights can arrive while this one runs.
class Room {
 public:
  Room(const Machine& machine, const Residents& residents, const ScratchpadBytes& needed,
       bool fromTop)
      : fromTop_(fromTop) {
    for (int pad = 0; pad < std::ssize(machine.scratchpads); ++pad) {
      free_[pad] = residents.largestGap(pad);
      spare_[pad] = free_[pad].size() - needed[pad];
    }
  }

  /// Starts at a cache line of the host where there is room to spare, as kernels then run faster.
  int64_t take(int pad, int64_t bytes) {
    constexpr int64_t kLine = 64;
    Interval& free = free_[pad];
    const int64_t skip =
        fromTop_ ? (free.end - bytes) % kLine : roundUp(free.begin, kLine) - free.begin;
    if (skip <= spare_[pad]) {
      spare_[pad] -= skip;
      fromTop_ ? free.end -= skip : free.begin += skip;
    }
    return fromTop_ ? free.end -= bytes : (free.begin += bytes) - bytes;
  }

 private:
  bool fromTop_;
  std::array<Interval, kMaxScratchpads> free_;
  ScratchpadBytes spare_{};
};

void placeTiles(const NestCosts& costs, Room room, ScheduledNest& scheduled) {
  std::vector<Placement>& placements = scheduled.placements;
  for (const Role role :
       {Role::Weight, Role::Input, Role::Scratch, Role::Accumulator, Role::Output})
    for (int id = 0; id < costs.operands(); ++id)
      if (Placement& own = placements[id];
          costs.nest.operands[id].role == role && own.kind == Kind::Tiles)
        own.address = room.take(own.scratchpad, own.bytes * scheduled.tiling.buffering[id].depth);
  if (placements.back().kind == Kind::Overlay)
    placements.back().address = placements[costs.overlaid()].address;
}

}  // namespace

uint32_t residentOperands(const Nest& nest, const Residents& residents) {
  uint32_t mask = 0;
  for (size_t id = 0; id < nest.operands.size(); ++id)
    if (residents.find(nest.operands[id].view.buffer) != nullptr) mask |= 1U << id;
  return mask;
}

Placer::Placer(const Workload& workload, const Machine& machine, Tiler& tiler)
    : workload_(workload), machine_(machine), tiler_(tiler), isOnChip_(workload.buffers.size()) {
  nests.reserve(workload.nests.size());
}

void Placer::place(const Decision& decision) {
  const auto& [first, end, residents, kept, chain] = decision;
  if (tiler_.costsOf(first).needsHost()) {
    nests.push_back({.onHost = true, .tiling = wholeTiling(workload_.nests[first])});
    return;
  }
  fromTop_ = !fromTop_;
  const ScratchpadBytes capacity = residents.largestGaps();
  ScratchpadBytes footprint{};
  if (chain != nullptr) {
    footprint = chain->layout.footprint;
    Room room(machine_, residents, footprint, fromTop_);
    ScratchpadBytes base{};
    for (int pad = 0; pad < std::ssize(machine_.scratchpads); ++pad)
      base[pad] = room.take(pad, footprint[pad]);
    for (const ScheduledNest& link : chain->layout.nests)
      for (Placement& placement : nests.emplace_back(link).placements)
        placement.address += base[placement.scratchpad];
  } else {
    const Proposal& proposal =
        tiler_.settle(first, residentOperands(workload_.nests[first], residents), capacity);
    footprint = proposal.footprint;
    nests.push_back({.tiling = proposal.tiling, .placements = proposal.buffers});
    placeTiles(tiler_.costsOf(first), {machine_, residents, footprint, fromTop_}, nests.back());
  }

  for (int index = first; index < end; ++index) {
    ScheduledNest& scheduled = nests[index];
    scheduled.capacity = capacity;
    std::ranges::transform(residents.occupied(), footprint, scheduled.occupied.begin(),
                           std::plus{});
    for (size_t id = 0; id < scheduled.placements.size(); ++id) {
      const Operand& operand = workload_.nests[index].operands[id];
      const Resident* resident = residents.find(operand.view.buffer);
      if (resident == nullptr) continue;
      scheduled.placements[id] = {Kind::Resident, resident->scratchpad, resident->addresses.begin,
                                  resident->addresses.size(),
                                  operand.isRead() && !isOnChip_[resident->buffer]};
      isOnChip_[resident->buffer] = true;
    }
  }
}

}  // namespace smaug
