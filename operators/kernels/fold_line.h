#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace smaug {

/// Combines `total` with the `term` of each element. Keeps several partial totals, since the
/// compiler may not reorder floating-point sums. For fp32, `combine` must also take vectors.
template <class T, class Term, class Combine>
T foldToOne(T total, const T* x, int64_t count, Term term, Combine combine) {
  constexpr int kWidth = 16;
  if (count < kWidth) {
    for (int64_t i = 0; i < count; ++i) total = combine(total, term(x[i]));
    return total;
  }
  T partial[kWidth];
  for (int i = 0; i < kWidth; ++i) partial[i] = term(x[i]);
  int64_t done = kWidth;
  // Each step waits for the one before, so a long line goes through several vectors at once.
  if (constexpr int kWide = 4 * kWidth; count >= 4 * kWide) {
    T wide[kWide];
    for (int i = 0; i < kWide; ++i) wide[i] = term(x[done + i]);
    for (done += kWide; done + kWide <= count; done += kWide)
      for (int i = 0; i < kWide; ++i) wide[i] = combine(wide[i], term(x[done + i]));
    for (int at = 0; at < kWide; at += kWidth) {
#pragma GCC unroll 1
      for (int i = 0; i < kWidth; ++i) partial[i] = combine(partial[i], wide[at + i]);
    }
  }
  for (; done + kWidth <= count; done += kWidth) {
#pragma GCC unroll 1
    for (int i = 0; i < kWidth; ++i) partial[i] = combine(partial[i], term(x[done + i]));
  }
  // The last few are the end of one more vector.
  if (const int seen = static_cast<int>(done + kWidth - count); seen < kWidth) {
#pragma GCC unroll 1
    for (int i = 0; i < kWidth; ++i) {
      const T before = partial[i], after = combine(before, term(x[count - kWidth + i]));
      partial[i] = i < seen ? before : after;
    }
  }

  if constexpr (std::is_same_v<T, float>) {
    // Scalar comparisons would be branches that cannot be predicted.
    using Quad [[gnu::vector_size(16)]] = float;
    Quad quads[4];
    std::memcpy(quads, partial, sizeof quads);
    Quad all = combine(combine(quads[0], quads[1]), combine(quads[2], quads[3]));
    all = combine(all, __builtin_shufflevector(all, all, 2, 3, 0, 1));
    all = combine(all, __builtin_shufflevector(all, all, 1, 0, 3, 2));
    return combine(Quad{total}, all)[0];
  } else {
    for (const T part : partial) total = combine(total, part);
    return total;
  }
}

}  // namespace smaug
