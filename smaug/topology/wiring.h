#pragma once

#include <unordered_map>

#include "smaug/topology/messages.h"

namespace smaug::topology {

/// How the nodes of a topology are connected. They are given by their positions in the file.
class Wiring {
 public:
  /// Refuses a name that is empty, repeated or unknown, and a cycle. `file` must outlive it.
  explicit Wiring(const proto::GraphProto& file);

  /// Each node after its parents, and otherwise as in the file.
  const std::vector<int>& order() const { return order_; }
  bool isRead(int node) const { return !consumers_[node].empty(); }
  /// The nodes that no other reads. The first is SMAUG's "last output": the one that its queue
  /// would run last. The others follow in file order.
  std::vector<int> sinks() const;
  /// For each node, whether its result reaches only weight and parameter operands, given the nodes
  /// whose results are outputs.
  std::vector<bool> reachesOnlyWeights(const std::vector<int>& outputs) const;

  /// The node called `name`, or -1 for an input, constant or state. Refuses any other name.
  int find(const std::string& name) const;

 private:
  void declare(const std::string& name, int node);
  const proto::NodeProto& node(int position) const { return file_.nodes(position); }

  const proto::GraphProto& file_;
  std::unordered_map<std::string_view, int> positions_;
  /// For each operand of each node: the node that gives it, or -1.
  std::vector<std::vector<int>> parents_;
  /// In file order, once for each operand.
  std::vector<std::vector<int>> consumers_;
  std::vector<int> order_;
};

}  // namespace smaug::topology
