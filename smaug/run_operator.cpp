#include "smaug/run_operator.h"

#include "core/tensor_utils.h"

namespace smaug {
namespace {

Tensor dense(const Tensor& tensor) { return withShape(tensor, tensor.dims()); }

Graph graphOf(const Workspace& workspace, const OperatorCall& call) {
  require(!call.outputs.empty(), "{}: no name is given for its output", call.op);
  Graph graph;
  graph.name = call.op;
  Node node{call.op, {}, call.attributes, call.outputs.front(), call.result};
  for (const std::string& name : call.inputs) {
    if (name.empty()) {
      node.inputs.push_back(kAbsent);
      continue;
    }
    const Tensor tensor = dense(workspace.getTensor(name));
    const bool isWeight = !node.inputs.empty() && call.constantWeights;
    node.inputs.push_back(isWeight
                              ? graph.addConstant(name, tensor)
                              : graph.addInput(name, tensor.type(), [tensor] { return tensor; }));
  }
  const std::vector<ValueId> outputs = graph.addNode(std::move(node));
  require(call.outputs.size() <= outputs.size(), "{} has {} outputs, but {} names are given",
          call.op, outputs.size(), call.outputs.size());
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const std::string& name = call.outputs[i];
    require(!name.empty(), "{}: the name of output {} is empty", call.op, i);
    graph.addOutput(outputs[i], name);
    if (!workspace.contains(name)) continue;
    const TensorType &held = workspace.getTensor(name).type(), &made = graph.type(outputs[i]);
    require(held.shape.dims == made.shape.dims && held.dtype == made.dtype,
            "tensor '{}' is {}, but {} gives {}", name, toString(held), call.op, toString(made));
  }
  return graph;
}

}  // namespace

Report runOperator(Workspace& workspace, const OperatorCall& call, const Hardware& hardware,
                   const Options& options) {
  Simulator simulator(graphOf(workspace, call), hardware, options);
  const std::vector<Tensor> results = simulator.run(defaultInputs(simulator.graph()));
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string& name = call.outputs[i];
    const Dims start(results[i].dims().size());
    if (workspace.contains(name))
      copyTensorRegion(workspace.getTensor(name), results[i], start, start, results[i].dims());
    else
      workspace.addTensor(name, results[i]);
  }
  return simulator.report();
}

}  // namespace smaug
