#include "smaug/topology/varints.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "core/parallel.h"
#include "core/vector.h"

namespace smaug::topology {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kHighBits = 0x8080808080808080;
constexpr int64_t kBlockBytes = 64;
/// The bytes that are decoded at a time. What is made of them stays in the first-level cache.
constexpr int64_t kPartBytes = 32 * kBlockBytes;
/// Decoding a part reads this many bytes from its start.
constexpr int64_t kReadBytes = kPartBytes + 1 + sizeof(uint64_t);

/// The last byte of a varint has its high bit clear.
bool isLast(char byte) { return static_cast<signed char>(byte) >= 0; }

/// `bytes` without any unfinished varint at its end.
std::string_view wholeVarints(std::string_view bytes) {
  while (!bytes.empty() && !isLast(bytes.back())) bytes.remove_suffix(1);
  return bytes;
}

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

/// Decodes the varints that end in the part at `bytes`, and returns their number. It writes none if
/// they are more than `room`.
int64_t decodePart(const char* bytes, uint32_t* values, int64_t room) {
  // The most pairs of ordinary halves in a block. Taking this many each time, and overwriting
  // those that were too many, spares a branch that could not be predicted.
  constexpr int kAtOnce = 13;
  constexpr uint64_t kNeverZero = uint64_t{1} << 63;
  int64_t decoded = 0;
  vectorised([=, result = &decoded] {
    uint64_t words[kPartBytes + kAtOnce + 1];
    uint64_t* next = words;
    *next++ = wordAt(bytes);
    for (const char* block = bytes; block < bytes + kPartBytes; block += kBlockBytes) {
      __builtin_prefetch(block + kPartBytes);
      uint64_t ends = lastBytes(block);
      uint64_t* word = std::exchange(next, next + std::popcount(ends));
      do {
#pragma GCC unroll 13
        for (int i = 0; i < kAtOnce; ++i, ends &= ends - 1)
          *word++ = wordAt(block + 1 + std::countr_zero(ends | kNeverZero));
      } while (ends != 0);
    }
    const int64_t count = *result = next - words - 1;
    if (count > room) return;
    for (int64_t i = 0; i < count; ++i) values[i] = valueOf(words[i]);
  });
  return decoded;
}

bool decodeInTurn(std::string_view bytes, std::span<uint32_t> values) {
  char padded[kReadBytes];
  while (!bytes.empty()) {
    const char* part = bytes.data();
    if (bytes.size() < kReadBytes) {
      std::memset(padded, 0x80, sizeof padded);  // No varint ends in this.
      part = static_cast<const char*>(std::memcpy(padded, part, bytes.size()));
    }
    const int64_t count = decodePart(part, values.data(), std::ssize(values));
    if (count == 0 || count > std::ssize(values)) return false;
    values = values.subspan(count);
    bytes.remove_prefix(wholeVarints(bytes.substr(0, kPartBytes)).size());
  }
  return values.empty();
}

size_t countVarints(std::string_view bytes) {
  size_t count = 0;
  vectorised([bytes, result = &count] {
    *result = std::count_if(bytes.begin(), bytes.end(), [](char byte) { return isLast(byte); });
  });
  return count;
}

}  // namespace

bool decodeVarints(std::string_view bytes, std::span<uint32_t> values) {
  // Sharing the work costs a pass that counts where each share's values start.
  constexpr int64_t kLeastShare = 1 << 18;
  const int64_t threads = std::min<int64_t>(availableThreads(), std::ssize(bytes) / kLeastShare);
  if (threads <= 1) return decodeInTurn(bytes, values);

  std::vector<std::string_view> shares;
  for (int64_t left = threads; left > 0; --left) {
    shares.push_back(left == 1 ? bytes : wholeVarints(bytes.substr(0, bytes.size() / left)));
    bytes.remove_prefix(shares.back().size());
  }
  const auto forEachShare = [&](auto body) {
    parallelFor(threads, kLeastShare, [&](int64_t begin, int64_t end) {
      for (int64_t share = begin; share < end; ++share) body(share);
    });
  };
  std::vector<size_t> starts(threads + 1);
  forEachShare([&](int64_t share) { starts[share + 1] = countVarints(shares[share]); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() != values.size()) return false;

  std::atomic<bool> valid = true;
  forEachShare([&](int64_t share) {
    if (!decodeInTurn(shares[share], values.first(starts[share + 1]).subspan(starts[share])))
      valid = false;
  });
  return valid;
}

}  // namespace smaug::topology
