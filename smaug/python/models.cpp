#include <sstream>

#include "core/operator.h"
#include "core/text_proto.h"
#include "smaug/builder.h"
#include "smaug/model.h"
#include "smaug/networks/networks.h"
#include "smaug/passes/rewriter.h"
#include "smaug/python/bindings.h"
#include "smaug/report/dot.h"
#include "smaug/topology/original_operators.h"
#include "smaug/topology/reader.h"
#include "smaug/topology/writer.h"

namespace smaug::python {
namespace {

/// Scales, zero points and their axis.
using QuantizationTuple = std::optional<std::tuple<std::vector<float>, Dims, int>>;
using AttributeValues = std::map<std::string, decltype(Attribute::value)>;

QuantizationPtr quantizationOf(const QuantizationTuple& given) {
  return given ? std::apply(makeQuantization, *given) : nullptr;
}

/// Without `data`, it is a weight that can only be timed, or an input with no stored values.
ValueId addTensor(Builder& builder, const std::string& name, bool isInput, const Dims& dims,
                  std::string_view dtype, const QuantizationTuple& quantization,
                  const std::optional<InputArray>& data) {
  const TensorType type{dims, parseDType(dtype), quantizationOf(quantization)};
  TensorSource source;
  if (data) {
    Graph check;
    check.addInput(name, type);
    source = [tensor = checkedInputs(check, {toTensor(*data)})[0]] { return tensor; };
  }
  if (isInput) return builder.graph().addInput(name, type, source);
  if (!source) source = [name]() -> Tensor { fail("the tensor '{}' has no values", name); };
  return builder.graph().addConstant(name, type, source);
}

std::vector<ValueId> addNode(Builder& builder, std::string op, std::vector<ValueId> inputs,
                             const AttributeValues& attributes, std::string name,
                             const std::optional<std::string>& dtype,
                             const QuantizationTuple& quantization) {
  Node node{.op = std::move(op), .inputs = std::move(inputs), .name = std::move(name)};
  for (const auto& [key, value] : attributes) node.attributes[key].value = value;
  if (dtype) node.result = Element{parseDType(*dtype), quantizationOf(quantization)};
  return builder.graph().addNode(std::move(node));
}

/// `node` is one of SMAUG's in protobuf's text format. Each input is a value and its DataLayout.
std::vector<ValueId> addOriginal(Builder& builder, const std::string& name, const std::string& node,
                                 const std::vector<std::pair<ValueId, int>>& inputs) {
  namespace proto = topology::proto;
  proto::NodeProto message;
  parseTextProto(node, name, message);
  message.set_name(name);
  std::vector<topology::LaidOut> operands;
  for (const auto& [value, layout] : inputs) {
    message.add_parents(builder.graph().value(value).name);
    operands.push_back({value, topology::readLayout(static_cast<proto::DataLayout>(layout))});
  }
  std::vector<ValueId> outputs;
  within(name, [&] {
    for (const auto& output : topology::addOriginalOperator(builder.graph(), message, operands))
      outputs.push_back(output.value);
  });
  return outputs;
}

/// The builder's graph so far. The constants `lastInputs` become inputs, after the others.
Graph finished(Builder builder, const std::vector<ValueId>& outputs,
               const std::vector<ValueId>& lastInputs) {
  const Graph graph = builder.finish(outputs);
  Rewriter rewriter(graph);
  for (const ValueId id : lastInputs) {
    const Value& value = graph.value(id);
    rewriter.replace(id, rewriter.target().addInput(value.name, value.type, value.data));
  }
  for (const Node& node : graph.nodes()) rewriter.copy(node);
  return rewriter.finish();
}

void bindGraph(nb::module_& module) {
  nb::class_<Node>(module, "Node")
      .def_ro("name", &Node::name)
      .def_ro("op", &Node::op)
      .def_ro("inputs", &Node::inputs)
      .def_ro("outputs", &Node::outputs);

  nb::class_<Graph>(module, "Graph")
      .def_ro("name", &Graph::name)
      .def("nodes", &Graph::nodes, nb::rv_policy::copy)
      .def("inputs", &Graph::inputs)
      .def("outputs", &Graph::outputs)
      .def("output_names", &Graph::outputNames)
      .def("value",
           [](const Graph& graph, ValueId id) {
             return std::tuple(graph.value(id).name, graph.dims(id), nameOf(graph.type(id).dtype));
           })
      .def("default_inputs", [](const Graph& graph) { return toArrays(defaultInputs(graph)); })
      .def(
          "write",
          [](const Graph& graph, const std::string& prefix, bool withParams,
             const std::string& lastLines) { writeTopology(graph, prefix, withParams, lastLines); },
          nb::call_guard<LongCall>())
      .def("to_text", topologyText)
      .def("to_dot", [](const Graph& graph) {
        std::ostringstream out;
        writeDot(out, graph);
        return out.str();
      });

  module.def("graph_from_text",
             [](const std::string& text) { return graphFromTopologyText(text); });
  module.def("built_in_networks", builtInNetworkNames);
  module.def("load", [](const std::string& source, const std::string& params,
                        const std::map<std::string, int64_t>& dims, const NamedArrays& inputs,
                        bool litertRounding) {
    const LoadOptions options{params, dims, toTensors(inputs), litertRounding};
    const LongCall call;
    return loadModel(source, options);
  });
  module.def("operators", [] {
    std::map<std::string, std::pair<std::string, std::vector<std::string>>> all;
    for (const Operator* op : allOperators()) all[op->name] = {op->summary, op->attributes};
    return all;
  });
}

void bindBuilder(nb::module_& module) {
  nb::class_<Sliding>(module, "Sliding").def(nb::init<RowsCols, RowsCols>());

  const nb::arg arg;
  const auto optional = nb::arg().none();
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<std::string>())
      .def_prop_ro("graph", [](const Builder& builder) -> const Graph& { return builder.graph(); })
      .def("finished", finished)
      .def("add_tensor", addTensor, arg, arg, arg, arg, optional, optional)
      .def("add_node", addNode, arg, arg, arg, arg, optional, optional)
      .def("add_original", addOriginal)
      .def("raw_weights", [](Builder& builder, const std::string& file,
                             const Dims& dims) { return builder.rawWeights(file, {dims}); })
      .def("add", &Builder::add)
      .def("mul", &Builder::mul)
      .def("relu", &Builder::relu)
      .def("clipped_relu", &Builder::clippedRelu)
      .def("tanh", &Builder::tanh)
      .def("sigmoid", &Builder::sigmoid)
      .def("softmax", &Builder::softmax)
      .def("convolution", &Builder::convolution)
      .def("group_convolution", &Builder::groupConvolution)
      .def("batch_norm", &Builder::batchNorm)
      .def("pool_max", &Builder::poolMax)
      .def("pool_min", &Builder::poolMin)
      .def("pool_mean", &Builder::poolMean);
}

}  // namespace

void bindModels(nb::module_& module) {
  bindGraph(module);
  bindBuilder(module);
}

}  // namespace smaug::python
