#pragma once

#include "core/graph.h"

namespace smaug {

// A pass returns a graph with the same inputs and states, and reads no weights unless it says so.

/// Drops the nodes that no output or state needs.
Graph dropDeadNodes(const Graph& graph);

/// Drops dead nodes, folds zero padding into the convolution after it, folds batch norm into the
/// constant weights before it, and runs recognizeComposites. Resolve branches first.
Graph simplify(const Graph& graph);

/// Whether `graph` has a Switch or a Merge. Such a graph cannot run until they are resolved.
/// Switch(x, predicate) passes x to output 0 if the one bool is false, else to output 1. A node
/// that reads the other output is skipped. Merge(x...) gives its first input that was not.
bool hasBranches(const Graph& graph);

/// `graph` with only the branches that `inputs` take; outputs on the other branches are left out.
/// It computes just what the predicates depend on, so other inputs may be false or missing.
/// `taken` receives each decision: inputs with equal decisions give equal graphs.
Graph resolveBranches(const Graph& graph, const std::vector<Tensor>& inputs,
                      std::vector<bool>* taken = nullptr);

}  // namespace smaug
