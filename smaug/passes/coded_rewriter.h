#pragma once

#include <unordered_map>

#include "smaug/passes/evaluator.h"
#include "smaug/passes/rewriter.h"

namespace smaug {

/// A float value that is so far kept as its integer codes.
struct Coded {
  /// In the target.
  ValueId codes;
  DType dtype;
  /// The source's DequantizeLinear that says what they mean, and where its axis now lies.
  const Node* meaning;
  int axis;
};

/// A rewriter that puts each DequantizeLinear off until something needs the floats.
class CodedRewriter : public Rewriter {
 public:
  explicit CodedRewriter(const Graph& source) : Rewriter(source), graph_(source) {}

  /// Takes `node` if it dequantises, or only moves values that are kept as codes.
  bool keepCoded(const Node& node);
  /// Null unless the source's `value` is kept as codes.
  const Coded* coded(ValueId value) const;

  /// What stands for a value of the source. Each reader dequantises for itself, so that this fuses
  /// with it, and only codes are stored.
  ValueId real(ValueId value);
  /// Like copy, on real values.
  void copyOnReals(const Node& node);
  /// The codes that `node`, a QuantizeLinear of the source, would give for `value`.
  ValueId quantize(Node node, ValueId value);

  /// Those of a QuantizeLinear or DequantizeLinear. Null unless they are known, and positive.
  QuantizationPtr parameters(const Node& conversion, int axis = 0) const;
  bool isPerTensor(const Node& conversion) const;

 private:
  bool defer(const Node& node);
  bool moveCodes(const Node& node);
  /// Nothing if they are computed at run time, or are among the missing weights.
  std::optional<Tensor> valuesOf(ValueId value) const;

  const Graph& graph_;
  mutable Evaluator evaluator_{graph_};
  std::unordered_map<ValueId, Coded> coded_;
};

}  // namespace smaug
