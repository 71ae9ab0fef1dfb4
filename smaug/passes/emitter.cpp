#include "smaug/passes/emitter.h"

namespace smaug {

Emitter::Emitter(Graph& graph, std::string name, std::vector<std::string> covers, std::string main)
    : graph(graph), name(std::move(name)), covers_(std::move(covers)), main_(std::move(main)) {}

Values Emitter::addAll(std::string op, Values operands, Attributes attributes,
                       std::optional<Element> result) {
  std::string label = main_.empty() || op == main_ ? name : name + "/" + op;
  return insert({std::move(op), std::move(operands), std::move(attributes), std::move(label),
                 std::move(result), covers_});
}

ValueId Emitter::add(std::string op, Values operands, Attributes attributes,
                     std::optional<Element> result) {
  return addAll(std::move(op), std::move(operands), std::move(attributes), std::move(result)).at(0);
}

ValueId Emitter::constant(TensorType type, TensorSource data) {
  return graph.addConstant(name, std::move(type), std::move(data));
}

ValueId Emitter::scalar(double value, DType dtype) {
  return constant(Tensor::fromValues({{}, dtype}, {&value, 1}));
}

ValueId Emitter::reshape(ValueId x, const Dims& shape) {
  return graph.dims(x) == shape ? x : add("Reshape", {x}, {{"shape", shape}, {"allowzero", 1}});
}

ValueId Emitter::cast(ValueId x, DType dtype) {
  return graph.type(x).dtype == dtype ? x : add("Cast", {x}, {{"to", nameOf(dtype)}});
}

}  // namespace smaug
