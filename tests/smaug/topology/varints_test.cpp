#include "smaug/topology/varints.h"

#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "core/parallel.h"

namespace smaug::topology {
namespace {

/// As protobuf writes an int32: extended to 64 bits by its sign, then seven bits to a byte.
void append(std::string& bytes, uint32_t value) {
  auto rest = static_cast<uint64_t>(int64_t{static_cast<int32_t>(value)});
  for (; rest >= 0x80; rest >>= 7) bytes += static_cast<char>(rest | 0x80);
  bytes += static_cast<char>(rest);
}

TEST(Varints, DecodeEveryLengthAcrossPartsAndThreads) {
  std::mt19937 random(1);
  for (const size_t count : {0, 1, 7, 409, 410, 411, 2048, 2049, 300'000}) {
    for (const int longestShift : {1, 32}) {
      std::vector<uint32_t> expected(count), decoded(count);
      std::string bytes;
      for (uint32_t& value : expected) append(bytes, value = random() >> random() % longestShift);
      withThreads(2, [&] { EXPECT_TRUE(decodeVarints(bytes, decoded)); });
      EXPECT_EQ(decoded, expected) << count;
    }
  }
}

TEST(Varints, APartFullOfOneByteValuesIsDecoded) {
  std::vector<uint32_t> decoded(5000);
  EXPECT_TRUE(decodeVarints(std::string(5000, '\x05'), decoded));
  EXPECT_EQ(decoded, std::vector<uint32_t>(5000, 5));
}

TEST(Varints, AWrongCountOrAnUnfinishedValueIsRefused) {
  std::vector<uint32_t> two(2);
  EXPECT_FALSE(decodeVarints("\x01", two));
  EXPECT_FALSE(decodeVarints("\x01\x02\x03", two));
  EXPECT_FALSE(decodeVarints("\x01\x02\x83", two));
  withThreads(2, [&] {
    EXPECT_FALSE(decodeVarints(std::string(1 << 20, '\x01'), two));
    EXPECT_FALSE(decodeVarints("\x01\x02" + std::string(1 << 20, '\x80'), two));
  });
}

}  // namespace
}  // namespace smaug::topology
