#include "backends/reference/recycler.h"

#include <map>
#include <mutex>

#include "core/tensor.h"

namespace smaug {
namespace {

/// The C library reuses smaller blocks by itself.
constexpr int64_t kLeastRecycledBytes = 128 << 10;
constexpr int64_t kMostSpareBytes = 128 << 20;

}  // namespace

struct Recycler::Spares {
  using Blocks = std::multimap<int64_t, std::shared_ptr<std::byte>>;

  std::mutex mutex;
  Blocks bySize;
  int64_t total = 0;

  /// The smallest spare block that fits without much waste, or else a new one.
  Blocks::value_type take(int64_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto found = bySize.lower_bound(bytes);
    if (found == bySize.end() || found->first > 2 * bytes) return {bytes, allocateBytes(bytes)};
    total -= found->first;
    const auto node = bySize.extract(found);
    return {node.key(), node.mapped()};
  }

  void keep(const Blocks::value_type& block) {
    const std::scoped_lock lock(mutex);
    if (total + block.first > kMostSpareBytes) return;
    total += block.first;
    bySize.insert(block);
  }
};

Recycler::Recycler() : spares_(std::make_shared<Spares>()) {}

std::shared_ptr<std::byte> Recycler::allocate(int64_t bytes) {
  if (bytes < kLeastRecycledBytes) return allocateBytes(bytes);
  const Spares::Blocks::value_type block = spares_->take(bytes);
  return {block.second.get(), [block, owner = std::weak_ptr(spares_)](std::byte*) {
            if (const auto spares = owner.lock()) spares->keep(block);
          }};
}

}  // namespace smaug
