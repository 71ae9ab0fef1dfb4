#pragma once

#include "smaug/passes/emitter.h"
#include "smaug/passes/rewriter.h"

namespace smaug {

/// A search backwards from one node, which collects the nodes that a pattern consists of.
/// To try an alternative, try it on a copy.
class Pattern {
 public:
  Pattern(const Graph& graph, const std::vector<int>& uses) : graph_(&graph), uses_(&uses) {}

  const Graph& graph() const { return *graph_; }
  const std::vector<int>& taken() const { return taken_; }

  /// The node that computes `value`, if its operator is `op`.
  const Node* peek(ValueId value, std::string_view op) const;
  /// The same, and the node becomes part of the pattern.
  const Node* take(ValueId value, std::string_view op);
  /// The value of a stored constant with one element.
  std::optional<double> scalar(ValueId value) const;
  /// Whether `number` is `expected`, as nearly as the type of `like` can say.
  bool isNear(double number, double expected, ValueId like) const;
  bool isReadOnce(ValueId value) const { return (*uses_)[value] == 1; }

  /// A coefficient times factors.
  struct Product {
    double coefficient = 1;
    std::vector<ValueId> factors;
  };
  /// Takes apart the products, squares and cubes under `value` that nothing else reads.
  /// `isRoot` lets `value` itself have other readers.
  Product takeProduct(ValueId value, bool isRoot = false);
  /// `value` as a coefficient times one other value, which may be itself.
  std::pair<double, ValueId> takeScale(ValueId value);
  /// `value` as another plus a scalar.
  std::optional<std::pair<ValueId, double>> takeOffset(ValueId value);

  /// Whether nothing outside the pattern reads its values, but for `root`.
  bool isClosed(ValueId root) const;

 private:
  void expand(ValueId value, Product& product, int depth, bool isRoot);

  const Graph* graph_;
  const std::vector<int>* uses_;
  std::vector<int> taken_;
};

/// What stands for a pattern: a node of the operator `op`, with any that help it.
struct Replacement {
  std::string op;
  /// Adds them to the rewriter's target, and returns what stands for the pattern's root.
  std::function<ValueId(Emitter&, Rewriter&)> emit;
};
using Match = std::optional<Replacement>;

/// The usual replacement: one node on one value of the source.
Replacement replaceBy(const std::string& op, ValueId x, const Attributes& attributes = {});

// Each looks for its pattern at the output `root`.
Match matchActivation(Pattern& pattern, ValueId root);
Match matchAttention(Pattern& pattern, ValueId root);
Match matchNormalization(Pattern& pattern, ValueId root);

}  // namespace smaug
