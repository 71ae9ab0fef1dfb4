#include "smaug/onnx/reader.h"

#include "smaug/onnx/importer.h"
#include "smaug/onnx/translation.h"
#include "smaug/passes/integer_layers.h"

namespace smaug {

Graph readOnnx(const std::filesystem::path& path, const LoadOptions& options) {
  const onnx::ModelDef model = onnx::parseModel(path);
  return within(path.string(), [&] {
    onnx::checkOperators(model);
    require(!model.graph.outputs.empty(), "the graph has no outputs");
    onnx::FoldingGraph target;
    Graph& graph = target.graph;
    graph.name = path.stem().string();
    onnx::addInputs(model.graph, options, target);
    const Values outputs = onnx::importGraph(model, target);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const onnx::PortDef& port = model.graph.outputs[i];
      const DType dtype = graph.type(onnx::asTensor(outputs[i])).dtype;
      const DType declared = port.elementType == 0 ? dtype : onnx::elementType(port.elementType);
      require(dtype == declared, "output '{}' is declared as {}, but is computed as {}", port.name,
              nameOf(declared), nameOf(dtype));
      graph.addOutput(outputs[i], port.name);
    }
    return useIntegerLayers(std::move(graph));
  });
}

std::vector<std::string> onnxOperators() {
  std::vector<std::string> names;
  for (const auto& [name, row] : onnx::operatorTable()) names.emplace_back(name);
  return names;
}

}  // namespace smaug
