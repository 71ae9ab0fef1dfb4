#include "backends/scratchpad/planner/lifetimes.h"

namespace smaug {

std::vector<Lifetime> lifetimesOf(const Workload& workload, const Tiler& tiler) {
  constexpr int64_t kAlignment = 64;
  std::vector<Lifetime> lifetimes(workload.buffers.size());
  for (int index = 0; index < std::ssize(workload.nests); ++index) {
    const NestCosts& costs = tiler.costsOf(index);
    const bool onHost = costs.needsHost();
    for (int id = 0; id < costs.operands(); ++id) {
      const Operand& operand = workload.nests[index].operands[id];
      if (!operand.view) continue;
      const Buffer& buffer = workload.buffers[operand.view.buffer];
      Lifetime& lifetime = lifetimes[operand.view.buffer];
      const int pad = costs.scratchpadOf(id);
      if (lifetime.firstUse < 0)
        lifetime = {index, index, 0, pad,
                    roundUp(roomFor(buffer.size, buffer.heldBits), kAlignment)};
      lifetime.lastUse = index;
      lifetime.writers += operand.role == Role::Output;
      lifetime.traffic += static_cast<double>(costs.leastBytes(id));
      if (pad != lifetime.scratchpad || onHost || operand.indirection || buffer.size == 0 ||
          buffer.kind == Buffer::Kind::Output)
        lifetime.scratchpad = -1;
    }
  }
  return lifetimes;
}

}  // namespace smaug
