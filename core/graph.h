#pragma once

#include <unordered_set>

#include "core/attributes.h"
#include "core/tensor.h"

namespace smaug {

using ValueId = int;
/// In place of an optional input.
constexpr ValueId kAbsent = -1;

/// The most nodes of a graph.
constexpr int kMaxNodes = 1'000'000;

/// A constant that is kept compressed in DRAM, and expanded on its way into a scratchpad.
struct Sparsity {
  /// Stored values and their indices together.
  int64_t storedBytes = 0;
  /// The share of the elements that are stored.
  double density = 1;
};

struct Value {
  std::string name;
  /// Without alignment: values in a graph are dense.
  TensorType type;
  /// The node that computes it, or -1.
  int producer = -1;
  /// Known before any input is: a stored constant, or computed from constants alone.
  bool isConstant = false;
  /// A stored constant's values, or the default values of an input or state.
  TensorSource data;
  std::optional<Sparsity> sparsity;
};

/// The element type that a node is asked to give its first output.
struct Element {
  DType dtype = DType::Float32;
  QuantizationPtr quantization;
};

struct Node {
  std::string op;
  std::vector<ValueId> inputs;
  Attributes attributes;
  /// Made unique by the graph. If empty, it is taken from the operator.
  std::string name;
  /// Quantised operators need it; the others derive their type from their inputs.
  std::optional<Element> result;
  /// The nodes of the model's file that this one stands for. If empty, just `name`.
  std::vector<std::string> covers;
  /// Set by the graph.
  std::vector<ValueId> outputs;
};

/// A tensor that lasts between runs: a run reads `current`, and the next run reads `next`.
struct State {
  ValueId current = kAbsent, next = kAbsent;
};

/// A network in dependency order. A node is checked, and its types inferred, when it is added.
class Graph {
 public:
  std::string name;

  ValueId addInput(std::string name, TensorType type, TensorSource defaults = {});
  ValueId addConstant(std::string name, Tensor tensor);
  ValueId addConstant(std::string name, TensorType type, TensorSource data,
                      std::optional<Sparsity> sparsity = {});
  /// Returns the state's current value. Follow with setNextState.
  ValueId addState(std::string name, Tensor initial);
  void setNextState(ValueId current, ValueId next);
  /// Returns the outputs. Errors name the node.
  std::vector<ValueId> addNode(Node node);
  /// The same, for the usual node; returns its first output.
  ValueId add(std::string op, std::vector<ValueId> inputs, Attributes attributes = {},
              std::string name = {});
  /// `name` replaces the value's own in outputNames.
  void addOutput(ValueId value, std::string name = {});

  const Value& value(ValueId id) const { return values_.at(id); }
  const TensorType& type(ValueId id) const { return value(id).type; }
  const Dims& dims(ValueId id) const { return type(id).shape.dims; }
  const std::vector<Value>& values() const { return values_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<ValueId>& inputs() const { return inputs_; }
  const std::vector<ValueId>& outputs() const { return outputs_; }
  const std::vector<std::string>& outputNames() const { return outputNames_; }
  const std::vector<State>& states() const { return states_; }

 private:
  ValueId addValue(Value value);
  std::string uniqueNodeName(const std::string& wanted);

  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::vector<ValueId> inputs_, outputs_;
  std::vector<std::string> outputNames_;
  std::vector<State> states_;
  std::unordered_set<std::string> nodeNames_;
  /// What the nodes lower to, before fusion.
  int64_t nests_ = 0;
};

}  // namespace smaug
