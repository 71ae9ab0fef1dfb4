#pragma once

#include "core/block.h"
#include "core/function.h"

namespace smaug {

/// How elements are gathered into a total.
enum class Reduction : uint8_t {
  Sum,
  SumOfMagnitudes,
  SumOfSquares,
  Product,
  Max,
  Min,
  /// These take a centre c for each total, and need floats.
  SumOfExponentials,  ///< e^(x - c), where no x is above c
  SumOfDeviations,    ///< (x - c)^2
};

/// What a fold costs for each element.
std::vector<VectorCost> costOf(Reduction fold);

/// Sets `count` lanes to the total of no elements of `dtype`.
void startFold(Reduction fold, DType dtype, void* totals, int64_t count);

/// Gathers `x` into `totals`, which holds lanes, has the sizes of `x`, and has no stride along the
/// dimensions that are folded. Its last stride is zero or one. `centres` are laid out like it.
void foldBlock(Reduction fold, const Block& totals, const Block& x,
               const std::byte* centres = nullptr);

}  // namespace smaug
