#pragma once

#include "core/graph.h"

namespace smaug::onnx {

using Values = std::vector<ValueId>;

/// The most tensors in a sequence.
constexpr int64_t kMaxSequence = 4096;

/// Returns `value`. Refuses a sequence, which has an id below kAbsent and is not in the graph.
ValueId asTensor(ValueId value);

/// A graph under construction that does its shape arithmetic as it grows: a node on small
/// constants gives small constants, and is not kept.
class FoldingGraph {
 public:
  Graph graph;

  /// `given` is false unless the input's values are known already.
  void addInput(const std::string& name, const TensorType& type, const Tensor& given);
  Values add(Node node);

  ValueId addSequence(Values elements);
  /// Refuses what is no sequence.
  const Values& elements(ValueId sequence) const;

  /// A small constant's values, if they are at hand.
  std::optional<Tensor> peek(ValueId value) const;
  /// Values that decide a shape or setting. They may rest on constants and on the inputs given.
  Tensor known(ValueId value) const;

 private:
  std::optional<Values> fold(const Node& node);

  /// One for each input of the graph.
  std::vector<Tensor> given_;
  std::vector<Values> sequences_;
  int64_t elementsInSequences_ = 0;
};

}  // namespace smaug::onnx
