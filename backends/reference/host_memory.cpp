#include "backends/reference/host_memory.h"

#include "core/demand.h"
#include "core/interrupt.h"

namespace smaug {
namespace {

using Kind = Buffer::Kind;

/// The elements of `tensor` without alignment padding.
std::shared_ptr<std::byte> denseStorage(const Tensor& tensor, const Buffer& buffer) {
  require(static_cast<bool>(tensor), "'{}' has no values", buffer.name);
  if (tensor.dtype() != buffer.dtype || tensor.size() != buffer.size)
    fail("'{}' needs {} elements of {}, but was given {}", buffer.name, buffer.size,
         nameOf(buffer.dtype), toString(tensor.type()));
  if (tensor.shape().storageSize() == buffer.size) return tensor.storage();
  const Tensor dense = Tensor::uninitialized({tensor.dims(), tensor.dtype()});
  copyBlock(dense.block(), tensor.block());
  return dense.storage();
}

}  // namespace

HostMemory::HostMemory(const Workload& workload)
    : workload_(workload), uses_(usesOf(workload)), buffers_(workload.buffers.size()) {
  require(workload.executable, "a network that is timed at another precision has no values");
}

std::byte* HostMemory::data(int id) {
  if (!buffers_[id]) {
    const Buffer& buffer = workload_.buffers[id];
    require(buffer.kind != Kind::Input, "the input '{}' has no values", buffer.name);
    const int64_t bytes = buffer.size * bytesOf(buffer.dtype);
    buffers_[id] = buffer.data                     ? denseStorage(buffer.data(), buffer)
                   : buffer.kind == Kind::Constant ? allocateBytes(bytes)
                                                   : recycler_.allocate(bytes);
  }
  return buffers_[id].get();
}

void HostMemory::prepareConstants() {
  runAll({-std::ssize(workload_.prologue), 0}, Kind::Constant);
}

void HostMemory::bind(const std::vector<Tensor>& inputs) {
  for (size_t i = 0; i < std::min(inputs.size(), workload_.inputs.size()); ++i)
    if (const View& view = workload_.inputs[i]; view && inputs[i])
      buffers_[view.buffer] = denseStorage(inputs[i], workload_.buffers[view.buffer]);
  for (const View& output : workload_.outputs) buffers_[output.buffer] = nullptr;
}

void HostMemory::run(const Nest& nest) {
  pollInterrupt();
  const Box box = nest.box();
  std::vector<Block> blocks;
  std::vector<std::shared_ptr<std::byte>> locals;
  const Operand& output = nest.output();
  for (const Operand& operand : nest.operands) {
    const Box region = operand.region(box);
    if (operand.view && !operand.indirection) {
      blocks.push_back(block(operand.view).part(region));
      continue;
    }
    Block& local =
        blocks.emplace_back(Block::dense(nullptr, operand.view.dtype, operand.view.rank(), region));
    local.data = locals.emplace_back(recycler_.allocate(local.size() * bytesOf(local.dtype))).get();
    if (operand.isRead())
      gatherBlock(local, block(operand.view), blocks[operand.indirection->indices],
                  *operand.indirection);
  }
  const Tile tile{box, blocks, true};
  if (nest.kernel) nest.kernel(tile);
  finishTile(nest, tile);
  if (const auto& how = output.indirection)
    scatterBlock(block(output.view), blocks.back(), blocks[how->indices], *how);
}

void HostMemory::runAll(Interval positions, Kind transient) {
  for (int64_t position = positions.begin; position < positions.end; ++position) {
    const Nest& nest = workload_.nestAt(position);
    within(nest.name.empty() ? workload_.buffers[nest.output().view.buffer].name : nest.name,
           [&] { run(nest); });
    releaseAfter(position, transient);
  }
}

void HostMemory::releaseAfter(int64_t position, Kind transient) {
  for (const Operand& operand : workload_.nestAt(position).operands)
    if (const int id = operand.view.buffer;
        id >= 0 && uses_[id].end == position + 1 && workload_.buffers[id].kind == transient)
      buffers_[id] = nullptr;
}

RunResult HostMemory::result(bool keepValues) {
  RunResult result;
  for (const View& output : workload_.outputs) {
    data(output.buffer);
    result.outputs.emplace_back(output.type(), buffers_[output.buffer]);
  }
  if (!keepValues) return result;
  for (const View& value : workload_.values) {
    Tensor& tensor = result.values.emplace_back();
    if (!value || !buffers_[value.buffer]) continue;
    if (workload_.buffers[value.buffer].kind == Kind::Constant) continue;
    tensor = Tensor::uninitialized(value.type());
    copyBlock(tensor.block(), block(value));
  }
  return result;
}

}  // namespace smaug
