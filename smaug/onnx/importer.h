#pragma once

#include "smaug/model.h"
#include "smaug/onnx/definitions.h"
#include "smaug/onnx/folding_graph.h"

namespace smaug::onnx {

/// Refuses a model that has operators without a row, naming them all, or that is too large or too
/// deeply nested once its functions are inlined.
void checkOperators(const ModelDef& model);

/// Adds the inputs that have no initializer, with their symbolic dimensions bound.
void addInputs(const GraphDef& graph, const LoadOptions& options, FoldingGraph& target);

/// Adds the nodes of the model's graph to `target`, which has its inputs, and returns its outputs.
Values importGraph(const ModelDef& model, FoldingGraph& target);

}  // namespace smaug::onnx
