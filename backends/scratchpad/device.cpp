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

void Device::locate(Block& block, const Command& command, int id, const Site& site) {
  const Nest& nest = workload_.nests[command.nest];
  const View& view = nest.operands[id].view;
  const Placement& placement = schedule_.nests[command.nest].placements[id];
  const bool isWhole = placement.kind == Kind::Resident || placement.kind == Kind::Window;
  const int64_t bytes = bytesOf(view.dtype);
  // An output that lies over its sums starts each row where theirs does.
  int64_t spread = 1;
  if (placement.kind == Kind::Overlay)
    spread =
        bytesOf(std::ranges::find(nest.operands, Role::Accumulator, &Operand::role)->view.dtype) /
        bytes;

  int64_t element = isWhole ? view.offset - site.firstElement : 0, inner = 1;
  Interval reach;
  bool empty = false;
  for (int dim = block.rank - 1; dim >= 0; --dim) {
    const int64_t stride =
        isWhole ? view.strides[dim] : inner * (dim + 1 < block.rank ? spread : 1);
    block.strides[dim] = stride;
    element += (block.origin[dim] - (isWhole ? 0 : site.region[dim].begin)) * stride;
    (stride < 0 ? reach.begin : reach.end) += (block.dims[dim] - 1) * stride;
    empty |= block.dims[dim] == 0;
    inner *= site.region[dim].size();
  }
  block.data = startOf(command, id, site) + (empty ? 0 : element * bytes);
  SMAUG_CHECK(empty ||
              (element + reach.begin >= 0 && (element + reach.end + 1) * bytes <= placement.bytes));
}

Block Device::onChip(const Command& command, int id, const Site& site, const Box& region) {
  const View& view = workload_.nests[command.nest].operands[id].view;
  Block block = Block::dense(nullptr, view.dtype, view.rank(), region);
  locate(block, command, id, site);
  return block;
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
  if (blocks_.size() < nest.operands.size()) blocks_.resize(nest.operands.size());
  // The blocks are filled in where they lie: on small tiles, copying them would cost the most.
  for (int id = 0; id < std::ssize(nest.operands); ++id) {
    const Operand& operand = nest.operands[id];
    if (operand.finishOnly && !command.finishes) continue;
    Block& block = blocks_[id];
    block.dtype = operand.view.dtype;
    block.rank = operand.view.rank();
    for (int dim = 0; dim < block.rank; ++dim) {
      const Interval range = operand.index[dim].reach(command.box, operand.view.dims[dim]);
      block.origin[dim] = range.begin;
      block.dims[dim] = range.size();
    }
    locate(block, command, id, command.sites[id]);
  }
  const Tile tile{command.box, {blocks_.data(), nest.operands.size()}, command.first};
  if (nest.kernel) nest.kernel(tile);
  if (!command.finishes) return;
  finishTile(nest, tile);
  const Kind kind = schedule_.nests[command.nest].placements.back().kind;
  if (exposesResults && (kind == Kind::Resident || kind == Kind::Window))
    copyBlock(dram.block(nest.output().view).part(nest.output().region(command.box)),
              tile.operands.back());
}

}  // namespace smaug
