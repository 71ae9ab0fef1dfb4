#pragma once

#include "core/lowering.h"
#include "operators/kernels/fold.h"

/// Reductions for any operator to emit. Each reads `x` once, in tiles of any size. `axes` are
/// distinct and counted from the front. Results have the lanes' type, and size one along `axes`.
namespace smaug {

/// For the folds that take no centre.
View reduce(Lowering& lowering, const View& x, const Dims& axes, Reduction fold);

/// The number of elements that make one total.
int64_t reducedCount(const View& x, const Dims& axes);

/// Two numbers that describe each row of floats.
struct RowStatistics {
  View centre, spread;
};

/// The mean, and 1 / sqrt(variance + epsilon).
RowStatistics moments(Lowering& lowering, const View& x, const Dims& axes, double epsilon);

enum class SumForm : uint8_t { Reciprocal, Logarithm };

/// The maximum, and the sum of e^(x - maximum) in the given form.
RowStatistics exponentialSums(Lowering& lowering, const View& x, const Dims& axes, SumForm form);

}  // namespace smaug
