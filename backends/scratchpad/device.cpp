#include "backends/scratchpad/device.h"

#include <cstring>

#include <sys/mman.h>

#include "core/interrupt.h"

namespace smaug {
namespace {

using Kind = Placement::Kind;

/// Pages are taken only when they are touched, so a huge scratchpad costs what is used of it.
std::shared_ptr<std::byte> reserve(int64_t bytes) {
  constexpr int64_t kLarge = int64_t{1} << 28;
  if (bytes < kLarge) return allocateBytes(bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, "this machine cannot hold a scratchpad of {} bytes", bytes);
  return {static_cast<std::byte*>(memory), [bytes](std::byte* data) { munmap(data, bytes); }};
}

}  // namespace

Device::Device(const Schedule& schedule)
    : dram(*schedule.workload),
      schedule_(schedule),
      workload_(*schedule.workload),
      scratchpads_(static_cast<size_t>(schedule.machine.cores) * kMaxScratchpads) {}

std::span<std::byte> Device::scratchpad(int core, int index) {
  const int64_t bytes = schedule_.machine.scratchpads[index].bytes;
  std::shared_ptr<std::byte>& memory = scratchpads_[core * kMaxScratchpads + index];
  if (!memory) memory = reserve(bytes);
  return {memory.get(), static_cast<size_t>(bytes)};
}

std::byte* Device::startOf(const Command& command, int operand, const Site& site) {
  const Placement& placement = schedule_.nests[command.nest].placements[operand];
  const std::span<std::byte> memory = scratchpad(command.core, placement.scratchpad);
  const int64_t address = placement.address + site.buffer * placement.bytes;
  SMAUG_CHECK(address >= 0 && address + placement.bytes <= std::ssize(memory));
  return memory.data() + address;
}

Block Device::onChip(const Command& command, int id, const Site& site, const Box& region) {
  const Nest& nest = workload_.nests[command.nest];
  const View& view = nest.operands[id].view;
  const Placement& placement = schedule_.nests[command.nest].placements[id];
  std::byte* start = startOf(command, id, site);
  if (placement.kind == Kind::Resident || placement.kind == Kind::Window) {
    Block block = view.on(nullptr);
    int64_t element = view.offset - site.firstElement, last = 0;
    for (int dim = 0; dim < block.rank; ++dim) {
      block.origin[dim] = region[dim].begin;
      block.dims[dim] = region[dim].size();
      element += region[dim].begin * block.strides[dim];
      last += std::max<int64_t>((block.dims[dim] - 1) * block.strides[dim], 0);
    }
    const int64_t bytes = bytesOf(view.dtype);
    block.data = block.size() == 0 ? start : start + element * bytes;
    SMAUG_CHECK(block.size() == 0 || (element >= 0 && (element + last) * bytes < placement.bytes));
    return block;
  }
  Block block = Block::dense(start, view.dtype, view.rank(), site.region);
  SMAUG_CHECK(block.size() * bytesOf(view.dtype) <= placement.bytes);
  if (placement.kind == Kind::Overlay) {
    const auto sums = std::ranges::find(nest.operands, Role::Accumulator, &Operand::role);
    for (int dim = 0; dim + 1 < block.rank; ++dim)
      block.strides[dim] *= bytesOf(sums->view.dtype) / bytesOf(view.dtype);
  }
  return block.part(region);
}

Block Device::inDram(const Command& command) {
  const View& view = workload_.nests[command.nest].operands[command.operand].view;
  if (view) return dram.block(view).part(command.box);
  std::shared_ptr<std::byte>& sums = spills_[{command.nest, command.operand}];
  if (!sums) sums = allocateBytes(view.size() * bytesOf(view.dtype));
  return view.on(sums.get()).part(command.box);
}

void Device::operator()(const Command& command) {
  switch (command.kind) {
    case CommandKind::Compute: return compute(command);
    case CommandKind::Move: return move(command);
    case CommandKind::Host: return dram.run(workload_.nests[command.nest]);
    default: return transfer(command);
  }
}

void Device::transfer(const Command& command) {
  const int id = command.operand;
  const Nest& nest = workload_.nests[command.nest];
  const Operand& operand = nest.operands[id];
  if (schedule_.nests[command.nest].placements[id].loadsWhole) {
    const Buffer& buffer = workload_.buffers[operand.view.buffer];
    std::memcpy(startOf(command, id, command.sites[id]), dram.data(operand.view.buffer),
                buffer.size * bytesOf(buffer.dtype));
    return;
  }
  const Block near = onChip(command, id, command.sites[id], command.box), far = inDram(command);
  const bool isLoad = command.kind == CommandKind::Load;
  if (!operand.indirection) return isLoad ? copyBlock(near, far) : copyBlock(far, near);

  // An indirect operand has a dimension for each axis, so its region is also the tile.
  const Indirection& how = *operand.indirection;
  const Block indices = onChip(command, how.indices, command.sites[how.indices],
                               nest.operands[how.indices].region(command.box));
  isLoad ? gatherBlock(near, far, indices, how) : scatterBlock(far, near, indices, how);
}

void Device::move(const Command& command) {
  const int id = command.operand;
  const Site& site = command.sites[id];
  if (schedule_.nests[command.nest].placements[id].kind == Kind::Window) {
    const int64_t bytes = bytesOf(workload_.nests[command.nest].operands[id].view.dtype);
    std::byte* start = startOf(command, id, site);
    std::memmove(start, start + (command.box[0].begin - command.from.firstElement) * bytes,
                 command.box[0].size() * bytes);
    return;
  }
  Block source = onChip(command, id, command.from, command.box);
  if (command.from.buffer == site.buffer) {
    halo_.resize(std::max<size_t>(halo_.size(), source.size() * bytesOf(source.dtype)));
    const Block copy = Block::dense(halo_.data(), source.dtype, source.rank, command.box);
    copyBlock(copy, std::exchange(source, copy));
  }
  copyBlock(onChip(command, id, site, command.box), source);
}

void Device::compute(const Command& command) {
  pollInterrupt();
  const Nest& nest = workload_.nests[command.nest];
  blocks_.resize(nest.operands.size());
  for (int id = 0; id < std::ssize(blocks_); ++id)
    if (const Operand& operand = nest.operands[id]; command.finishes || !operand.finishOnly)
      blocks_[id] = onChip(command, id, command.sites[id], operand.region(command.box));
  const Tile tile{command.box, blocks_, command.first};
  if (nest.kernel) nest.kernel(tile);
  if (!command.finishes) return;
  finishTile(nest, tile);
  const Kind kind = schedule_.nests[command.nest].placements.back().kind;
  if (exposesResults && (kind == Kind::Resident || kind == Kind::Window))
    copyBlock(dram.block(nest.output().view).part(nest.output().region(command.box)),
              blocks_.back());
}

}  // namespace smaug
