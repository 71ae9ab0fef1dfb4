#pragma once

#include "core/graph.h"

namespace smaug {

using Values = std::vector<ValueId>;

/// Adds the nodes that stand for one node of a model's file, or for a pattern of them.
class Emitter {
 public:
  /// A node of the operator `main` is called `name`, and the others `name/Operator`. Without
  /// `main`, the graph tells them apart by numbers. Stored plans refer to these names.
  Emitter(Graph& graph, std::string name, std::vector<std::string> covers, std::string main = {});
  virtual ~Emitter() = default;

  Graph& graph;
  const std::string name;

  /// `result` asks for the element type of the first output.
  Values addAll(std::string op, Values operands, Attributes attributes = {},
                std::optional<Element> result = {});
  /// The same; returns the first output.
  ValueId add(std::string op, Values operands, Attributes attributes = {},
              std::optional<Element> result = {});
  ValueId constant(Tensor tensor) { return graph.addConstant(name, std::move(tensor)); }
  ValueId constant(TensorType type, TensorSource data);
  ValueId scalar(double value, DType dtype);
  /// These two add nothing if nothing would change.
  ValueId reshape(ValueId x, const Dims& shape);
  ValueId cast(ValueId x, DType dtype);

 private:
  virtual Values insert(Node node) { return graph.addNode(std::move(node)); }

  std::vector<std::string> covers_;
  std::string main_;
};

}  // namespace smaug
