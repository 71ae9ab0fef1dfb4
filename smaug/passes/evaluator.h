#pragma once

#include <unordered_map>

#include "core/graph.h"

namespace smaug {

/// The values of a stored constant of at most `maxSize` elements, unless they are missing.
std::optional<Tensor> storedValues(const Value& value, int64_t maxSize);

/// Computes single values of a graph, which may grow between calls. A call takes time only for the
/// nodes that its value depends on, and starts from the results of earlier calls.
class Evaluator {
 public:
  /// `graph` must outlive it.
  explicit Evaluator(const Graph& graph) : graph_(graph) {}

  /// The values of an input or state. A false tensor gives none.
  void give(ValueId input, const Tensor& tensor);
  /// Refuses a value that depends on an input that was not given.
  Tensor compute(ValueId value) { return run(value, false); }
  /// The same, for a shape or setting. Refuses a constant that takes long to compute.
  Tensor setting(ValueId value) { return run(value, graph_.value(value).isConstant); }

 private:
  struct Part;

  Tensor run(ValueId value, bool limitsSteps);
  Part partFor(ValueId value) const;
  std::vector<ValueId> worthKeeping(const Part& part) const;

  const Graph& graph_;
  std::unordered_map<ValueId, Tensor> given_, kept_;
  int64_t keptBytes_ = 0;
};

}  // namespace smaug
