#pragma once

#include "backends/reference/reference.h"

namespace smaug {

/// A tensor that differs between the tiled run and the reference.
struct Mismatch {
  std::string layer;
  /// The largest difference, and the most allowed, as shares of the largest reference value.
  double error = 0, tolerance = 0;
};

/// Checks a run of `graph` that kept its values. `inputs` are followed by the states' values.
///
/// The reference backend computes each tensor from those that the run itself gave to its layer.
/// So rounding differences do not pile up with depth, and a fault shows in the layer that has it.
std::optional<Mismatch> findMismatch(const Graph& graph, const std::vector<Tensor>& inputs,
                                     const RunResult& run);

}  // namespace smaug
