#pragma once

#include "core/workload.h"

namespace smaug {

/// The tensors of one run.
struct RunResult {
  /// One for each of Workload::outputs.
  std::vector<Tensor> outputs;
  /// If asked for: one for each of Workload::values; false where that view is, and for constants.
  std::vector<Tensor> values;
};

/// Runs every nest whole, in host memory. `inputs` has one tensor for each of Workload::inputs.
RunResult runReference(const Workload& workload, const std::vector<Tensor>& inputs,
                       bool keepValues = false);

/// The outputs of `graph`, unfused. `inputs` are followed by the states' current values, if any,
/// and the outputs by their next ones.
std::vector<Tensor> runReference(const Graph& graph, const std::vector<Tensor>& inputs);

/// Computes one value. `inputs` may be empty if the value is constant.
Tensor evaluate(const Graph& graph, ValueId value, const std::vector<Tensor>& inputs = {});

}  // namespace smaug
