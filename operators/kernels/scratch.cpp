#include "operators/kernels/scratch.h"

#include "core/tensor.h"

namespace smaug {

struct Scratch::Pool {
  struct Slot {
    std::shared_ptr<std::byte> memory;
    int64_t bytes = -1;
  };
  std::vector<Slot> slots;
  size_t used = 0;
};

Scratch::Pool& Scratch::threadPool() {
  thread_local Pool pool;
  return pool;
}

Scratch::Scratch() : pool_(threadPool()), mark_(pool_.used) {}

Scratch::~Scratch() { pool_.used = mark_; }

void* Scratch::takeBytes(int64_t bytes) {
  constexpr int64_t kVectorBytes = 64;
  if (pool_.used == pool_.slots.size()) pool_.slots.emplace_back();
  Pool::Slot& slot = pool_.slots[pool_.used++];
  if (slot.bytes < bytes) slot = {allocateBytes(bytes + kVectorBytes), bytes};
  return slot.memory.get();
}

}  // namespace smaug
