#pragma once

#include <optional>

#include "operators/kernels/convolve.h"

namespace smaug {

/// A panel's weights stay in the CPU's nearest caches while all its rows pass by.
constexpr int kPanelRows = 288, kPanelDepth = 256, kPanelColumns = 64;

/// Part of a reduction whose inputs are consecutive, and whose weights are evenly spaced.
struct Run {
  /// Offsets from the start of a row, and from the first weight.
  int64_t input = 0, weight = 0;
  int64_t length = 0;
};

/// One step of a matrix product, within the limits above.
struct Panel {
  const std::byte* input = nullptr;
  std::span<const int64_t> rows;
  /// Their lengths, each rounded up to Multiplier::granule, add up to at most kPanelDepth.
  std::span<const Run> runs;
  /// To be subtracted from the inputs; zero unless the multiplier asks for unsigned ones.
  int64_t inputZeroPoint = 0;

  /// Columns are consecutive, and each step of a run moves on by `weightStride`.
  const std::byte* weights = nullptr;
  DType weightType = DType::Float32;
  int64_t weightStride = 0;
  int columns = 0;
  /// One for each column, or null if all are zero.
  const int64_t* weightZeroPoints = nullptr;

  Sums sums;
};

/// A way to multiply panels.
struct Multiplier {
  /// The type in which it takes its inputs.
  DType inputType = DType::Float32;
  /// It reads this many inputs at once, also past the end of a run.
  int granule = 1;
  void (*multiply)(const Panel&) = nullptr;
  /// The order of a sum, and so its rounding, depends on how rows and runs are cut into panels.
  bool roundsByShape = false;
};

struct ProductTypes {
  DType input, weight, sum;
  bool hasInputZeroPoint = false, hasWeightZeroPoints = false, hasOneColumn = false;
};

/// Register-blocked vector code, if there is any for these types and instructions.
std::optional<Multiplier> vectorMultiplier(const ProductTypes& types, Isa isa);
/// For any types and any CPU.
Multiplier generalMultiplier(DType sumType);

}  // namespace smaug
