#include "backends/scratchpad/planner/lifetimes.h"

namespace smaug {

Lifetimes::Lifetimes(const Workload& workload, const Tiler& tiler)
    : workload_(workload), tiler_(tiler), lifetimes_(workload.buffers.size()) {
  constexpr int64_t kAlignment = 64;
  for (int index = 0; index < std::ssize(workload.nests); ++index) {
    const NestCosts& costs = tiler.costsOf(index);
    const bool onHost = costs.needsHost();
    for (int id = 0; id < costs.operands(); ++id) {
      const Operand& operand = workload.nests[index].operands[id];
      if (!operand.view) continue;
      const Buffer& buffer = workload.buffers[operand.view.buffer];
      Lifetime& lifetime = lifetimes_[operand.view.buffer];
      const int pad = costs.scratchpadOf(id);
      if (lifetime.firstUse < 0)
        lifetime = {index, index, 0, pad,
                    roundUp(roomFor(buffer.size, buffer.heldBits), kAlignment)};
      lifetime.lastUse = index;
      lifetime.writers += operand.role == Role::Output;
      if (pad != lifetime.scratchpad || onHost || operand.indirection || buffer.size == 0 ||
          buffer.kind == Buffer::Kind::Output)
        lifetime.scratchpad = -1;
    }
    addTraffic(index, 1);
  }
}

void Lifetimes::addTraffic(int nest, double sign) {
  const NestCosts& costs = tiler_.costsOf(nest);
  for (int id = 0; id < costs.operands(); ++id) {
    const View& view = workload_.nests[nest].operands[id].view;
    if (!view) continue;
    const double bytes = sign * static_cast<double>(costs.leastBytes(id));
    lifetimes_[view.buffer].traffic += bytes;
    traffic_ += bytes;
  }
}

double Lifetimes::trafficWith(const Residents& residents) const {
  double traffic = traffic_;
  for (const Resident& resident : residents) traffic -= lifetimes_[resident.buffer].traffic;
  return traffic;
}

}  // namespace smaug
