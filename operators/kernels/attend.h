#pragma once

#include <optional>

#include "core/nest.h"

namespace smaug {

/// Attention to one tile of keys, with a running softmax: the sums and totals are kept relative to
/// the largest score so far, and shrink when a larger one arrives.
struct Attend {
  /// The nest's axes. The query heads of a Group share one Head of keys and values.
  enum : int { Batch, Head, Group, Query, Key, KeySize, ValueSize };
  /// Its operands.
  enum : int {
    Queries,  ///< [Batch, Head, Group, Query, KeySize]
    Keys,     ///< [Batch, Head, Key, KeySize]
    Values,   ///< [Batch, Head, Key, ValueSize]
    Outputs,  ///< [Batch, Head, Group, Query, ValueSize]: values weighted by exponentials
    Peaks,    ///< [Batch, Head, Group, Query]: the largest score
    Totals,   ///< the same: the sum of the exponentials
    Scores,   ///< [Group, Query, Key]: scratch
    Mask,     ///< [Batch, Head, Group, Query, Key], with size one where it repeats
  };

  double scale = 1;
  /// If positive, scores become softcap x tanh(score / softcap).
  double softcap = 0;
  /// If set, query i sees only the keys up to i + causalOffset.
  std::optional<int64_t> causalOffset;
  bool hasMask = false;

  void operator()(const Tile& tile) const;
};

}  // namespace smaug
