#pragma once

#include <functional>

#include "backends/scratchpad/hardware/hardware.pb.h"
#include "backends/scratchpad/hardware/machine.h"

namespace smaug {

/// What one array does for the products of a kernel call.
struct EngineWork {
  /// Steps of the array, which take array.step_cycles each.
  double steps = 0;
  /// How often each element is read from its scratchpad, or each sum is added to there.
  int64_t inputPasses = 1, weightPasses = 1, sumPasses = 1;
};

/// A kind of matrix engine. It sees only geometry: Machine has already packed the taps into `k` and
/// shortened it for sparsity and narrow types, and applies rates, the number of arrays and
/// scratchpad bandwidth afterwards.
struct Engine {
  /// Cutting a product into smaller ones must never lower the sum of their steps.
  std::function<EngineWork(const proto::Array&, const MatrixShape&)> work;
  std::function<Granules(const proto::Array&)> granules;
};

/// Define one at namespace scope to make an engine known as a value of array.kind.
struct RegisterEngine {
  RegisterEngine(const std::string& kind, Engine engine);
};

/// Refuses an unknown kind.
const Engine& findEngine(const std::string& kind);

/// The pieces in which the reduction of `shape` passes through `width` multipliers.
inline int64_t reductionFolds(const MatrixShape& shape, int64_t width) {
  return ceilDiv(shape.k, width) * shape.taps;
}

/// The pieces in which `groups` products of `width` columns each pass through the array's columns.
inline int64_t columnFolds(const proto::Array& array, int64_t groups, int64_t width) {
  if (groups == 1 || array.parallel_groups() == 1) return groups * ceilDiv(width, array.cols());
  return std::max(ceilDiv(groups * width, array.cols()), ceilDiv(groups, array.parallel_groups()));
}

/// The number of groups that fills the columns as far as they can be filled.
inline int64_t groupGranule(const proto::Array& array) {
  return std::min(array.parallel_groups(), array.cols());
}

}  // namespace smaug
