#include "smaug/topology/varints.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "core/parallel.h"
#include "core/shape.h"
#include "core/vector.h"

namespace smaug::topology {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kHighBits = 0x8080808080808080;
constexpr int64_t kBlockBytes = 64;
/// The bytes that one thread takes at a time. What it makes of them stays in the first-level cache.
constexpr int64_t kPartBytes = 32 * kBlockBytes;
constexpr int64_t kLongestVarint = 10;
/// Decoding a part reads this many bytes from its start.
constexpr int64_t kReadBytes = kPartBytes + 1 + sizeof(uint64_t);

/// The last byte of a varint has its high bit clear.
bool isLast(char byte) { return static_cast<signed char>(byte) >= 0; }

uint64_t wordAt(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// A bit for each byte of a block that ends a varint.
uint64_t lastBytes(const char* block) {
  uint64_t continued = 0;
#if defined(__SSE2__)
#pragma GCC unroll 4
  for (int i = 0; i < kBlockBytes; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + i));
    continued |= static_cast<uint64_t>(_mm_movemask_epi8(bytes)) << i;
  }
#else
  // This product gathers the high bits of eight bytes in the top byte.
  constexpr uint64_t kGather = 0x0002040810204081;
  for (int i = 0; i < kBlockBytes; i += 8)
    continued |= (wordAt(block + i) & kHighBits) * kGather >> 56 << i;
#endif
  return ~continued;
}

/// The varint that starts at the first byte of `word`.
uint32_t valueOf(uint64_t word) {
  const uint64_t ends = ~word & kHighBits;
  word &= ends ^ (ends - 1);
  return static_cast<uint32_t>((word & 0x7F) | (word >> 1 & 0x3F80) | (word >> 2 & 0x1FC000) |
                               (word >> 3 & 0xFE00000) | (word >> 4 & 0xF0000000));
}

/// Decodes the `count` varints that end in the part at `bytes`; the first starts at `first`.
void decodePart(const char* bytes, const char* first, uint32_t* values, int64_t count) {
  // The most pairs of ordinary halves in a block. Taking this many each time, and overwriting
  // those that were too many, spares a branch that could not be predicted.
  constexpr int kAtOnce = 13;
  constexpr uint64_t kNeverZero = uint64_t{1} << 63;
  vectorised([=] {
    uint64_t words[kPartBytes + kAtOnce + 1];
    uint64_t* next = words;
    *next++ = wordAt(first);
    for (const char* block = bytes; block < bytes + kPartBytes; block += kBlockBytes) {
      uint64_t ends = lastBytes(block);
      uint64_t* word = std::exchange(next, next + std::popcount(ends));
      do {
#pragma GCC unroll 13
        for (int i = 0; i < kAtOnce; ++i, ends &= ends - 1)
          *word++ = wordAt(block + 1 + std::countr_zero(ends | kNeverZero));
      } while (ends != 0);
    }
    for (int64_t i = 0; i < count; ++i) values[i] = valueOf(words[i]);
  });
}

int64_t countVarints(std::string_view part) {
  uint16_t count = 0;
  vectorised([part, total = &count] {
    uint16_t sum = 0;
    for (const char byte : part) sum += isLast(byte);
    *total = sum;
  });
  return count;
}

}  // namespace

bool decodeVarints(std::string_view bytes, std::span<uint32_t> values) {
  if (bytes.empty()) return values.empty();
  const int64_t size = std::ssize(bytes), parts = ceilDiv(size, kPartBytes);
  std::vector<int64_t> before(parts + 1);
  parallelFor(parts, 100, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part)
      before[part + 1] = countVarints(bytes.substr(part * kPartBytes, kPartBytes));
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  if (before.back() != std::ssize(values) || !isLast(bytes.back())) return false;

  parallelFor(parts, 500, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      const int64_t at = part * kPartBytes;
      int64_t lead = 0;
      while (lead < std::min(at, kLongestVarint) && !isLast(bytes[at - lead - 1])) ++lead;
      const char* first = bytes.data() + at - lead;
      // Near the end, a padded copy keeps the reads inside the data.
      char copy[kLongestVarint + kReadBytes];
      if (size - at < kReadBytes) {
        std::memset(copy, 0, sizeof copy);
        first = static_cast<const char*>(std::memcpy(copy, first, size - at + lead));
      }
      decodePart(first + lead, first, values.data() + before[part],
                 before[part + 1] - before[part]);
    }
  });
  return true;
}

}  // namespace smaug::topology
