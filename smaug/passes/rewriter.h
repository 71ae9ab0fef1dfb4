#pragma once

#include "core/graph.h"

namespace smaug {

/// How often each value is read by outputs, by states and by the nodes that those depend on.
std::vector<int> countUses(const Graph& graph);
/// Whether any output of `node` is used.
bool isLive(const Node& node, const std::vector<int>& uses);
/// The names of the model's nodes that `node` stands for.
std::vector<std::string> coveredBy(const Node& node);

/// Builds a changed copy of a graph. A pass visits the source's nodes in order, and copies,
/// replaces or skips each.
class Rewriter {
 public:
  /// The copy starts with the inputs and states of `source`, which must outlive the rewriter.
  explicit Rewriter(const Graph& source);

  Graph& target() { return target_; }
  /// False for the output of a node that was skipped, or has not been visited.
  bool has(ValueId value) const;
  /// What stands for a value of the source. A stored constant is copied when first asked for.
  ValueId operator[](ValueId value);
  /// Makes `replacement`, a value of the target, stand for `value`.
  void replace(ValueId value, ValueId replacement);

  /// `node` with the target's values as its inputs, ready to be edited and added.
  Node translate(Node node);
  /// Adds `node` to the target. Its outputs then stand for `replaced`.
  void add(Node node, const std::vector<ValueId>& replaced);
  void copy(const Node& node) { add(translate(node), node.outputs); }

  /// Connects the states and the outputs that it has, and gives the target up.
  Graph finish();

 private:
  const Graph& source_;
  Graph target_;
  std::vector<ValueId> mapped_;
};

}  // namespace smaug
