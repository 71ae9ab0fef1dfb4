#pragma once

#include "smaug/passes/emitter.h"
#include "smaug/passes/evaluator.h"

namespace smaug::onnx {

/// The most tensors in a sequence.
constexpr int64_t kMaxSequence = 4096;

/// Returns `value`. Refuses a sequence, which has an id below kAbsent and is not in the graph.
ValueId asTensor(ValueId value);

/// A graph under construction that does its shape arithmetic as it grows: a node on small
/// constants gives small constants, and is not kept.
class FoldingGraph {
 public:
  FoldingGraph() = default;
  FoldingGraph(const FoldingGraph&) = delete;

  Graph graph;
  /// The nodes of the model's file that were read so far, each as often as it was inlined.
  int64_t nodesRead = 0;

  /// `given` is false unless the input's values are known already.
  void addInput(const std::string& name, const TensorType& type, const Tensor& given);
  Values add(Node node);

  ValueId addSequence(Values elements);
  /// Refuses what is no sequence.
  const Values& elements(ValueId sequence) const;

  /// A small constant's values, if they are at hand.
  std::optional<Tensor> peek(ValueId value) const;
  /// Values that decide a shape or setting. They may rest on constants and on the inputs given.
  Tensor known(ValueId value) { return evaluator_.setting(value); }

 private:
  std::optional<Values> fold(const Node& node);

  Evaluator evaluator_{graph};
  std::vector<Values> sequences_;
  int64_t elementsInSequences_ = 0;
};

}  // namespace smaug::onnx
