#pragma once

#include "smaug/onnx/definitions.h"
#include "smaug/onnx/folding_graph.h"

namespace smaug::onnx {

/// One ONNX node on its way into the graph: what it was given, and the means to add nodes for it.
class Translation : public Emitter {
 public:
  /// Adds a subgraph's nodes, on these inputs, and returns its outputs.
  using Inliner = std::function<Values(const GraphDef&, const Values&)>;

  Translation(FoldingGraph& target, const NodeDef& node, const std::string& name, int64_t opset,
              Values inputs, const AttributeDefs& definitions, Inliner inliner);

  FoldingGraph& target;
  const std::string& op;
  const int64_t opset;
  const Values inputs;
  /// Those that are neither tensors nor graphs.
  Attributes attributes;
  const Inliner inlineGraph;

  bool has(int position) const {
    return position < std::ssize(inputs) && inputs[position] != kAbsent;
  }
  /// Refuses an input that was left out.
  ValueId tensorOrSequence(int position) const;
  ValueId input(int position) const { return asTensor(tensorOrSequence(position)); }
  ValueId optional(int position) const { return has(position) ? input(position) : kAbsent; }
  int outputCount() const { return static_cast<int>(node_.outputs.size()); }
  bool wants(int output) const { return output < outputCount() && !node_.outputs[output].empty(); }

  // By value, since adding a node moves the graph's own.
  Dims dims(ValueId value) const { return graph.dims(asTensor(value)); }
  int rank(ValueId value) const { return graph.type(asTensor(value)).shape.rank(); }
  DType dtype(ValueId value) const { return graph.type(asTensor(value)).dtype; }

  /// The values of an input that gives a shape or setting.
  Dims integers(int position) const;
  std::vector<double> reals(int position) const;
  int64_t integer(int position) const;
  double real(int position) const;
  /// A list that older opsets give as the attribute `key`, and newer ones as an input.
  std::optional<Dims> list(std::string_view key, int position) const;

  /// Those of the attributes `keys` that the node has.
  Attributes pick(std::initializer_list<const char*> keys) const;
  /// Null if it is left out.
  const TensorDef* tensor(std::string_view key) const;
  const GraphDef& subgraph(std::string_view key) const;

  /// `value` throughout `dims`, made only when it is needed.
  ValueId filled(const Dims& dims, const Tensor& value);
  /// 0, 1, ... in int64, along the one dimension of `dims` that is not of size one.
  ValueId positions(const Dims& dims);

 private:
  Values insert(Node node) override { return target.add(std::move(node)); }
  Tensor setting(int position) const;

  const NodeDef& node_;
  const AttributeDefs& definitions_;
};

/// How one ONNX operator is read.
struct Row {
  std::string_view op;
  /// The attributes that it may have, with spaces between. Any other is refused.
  std::string_view attributes;
  /// Returns the node's outputs; those at the end that it does not want may be left off.
  /// By default the node is added as it is.
  Values (*translate)(Translation&) = nullptr;
};
using Rows = std::span<const Row>;

Rows arithmeticRows();
Rows attentionRows();
Rows controlRows();
Rows layerRows();
Rows layoutRows();
Rows quantizedRows();
Rows sequenceRows();
Rows shapeRows();

/// All of the above, by operator.
const std::map<std::string_view, const Row*>& operatorTable();

/// Checks the node's attributes against its row, and adds it to the graph.
Values translate(const Row& row, Translation& node);

/// These stand for the node, on other inputs.
ValueId addConv(Translation& node, ValueId x, ValueId w, ValueId bias, Attributes more = {});
ValueId addPool(Translation& node, const std::string& op, ValueId x);
ValueId addGlobalPool(Translation& node, const std::string& op, ValueId x);
ValueId addSoftmax(Translation& node, const std::string& op, ValueId x, int64_t opset);

}  // namespace smaug::onnx
