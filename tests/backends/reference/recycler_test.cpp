#include "backends/reference/recycler.h"

#include <gtest/gtest.h>

namespace smaug {
namespace {

constexpr int64_t kBytes = 1 << 20;

TEST(Recycler, ReusesABlockOnlyOnceItIsDropped) {
  Recycler recycler;
  std::shared_ptr<std::byte> first = recycler.allocate(kBytes);
  const std::byte* address = first.get();
  EXPECT_NE(recycler.allocate(2 * kBytes).get(), address);
  EXPECT_NE(recycler.allocate(kBytes + 1).get(), address);
  first = nullptr;
  EXPECT_NE(recycler.allocate(kBytes + 1).get(), address);
  EXPECT_EQ(recycler.allocate(kBytes - 1).get(), address);
}

TEST(Recycler, BlocksOutliveIt) {
  const std::shared_ptr<std::byte> block = Recycler().allocate(kBytes);
  block.get()[kBytes - 1] = std::byte{7};
  EXPECT_EQ(block.get()[kBytes - 1], std::byte{7});
}

}  // namespace
}  // namespace smaug
