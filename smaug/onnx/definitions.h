#pragma once

#include <filesystem>

#include "core/attributes.h"
#include "core/tensor.h"

/// An ONNX file's contents as plain values, so that only the parser sees Protocol Buffers.
namespace smaug::onnx {

/// The element type with ONNX's number `code`. Refuses, by name, those that we lack.
DType elementType(int64_t code);

struct TensorDef {
  int elementType = 0;
  Dims dims;
  TensorSource data;
};

struct GraphDef;

struct AttributeDef {
  /// A list of strings is joined with commas.
  Attribute plain;
  std::shared_ptr<const TensorDef> tensor;
  std::shared_ptr<const GraphDef> graph;
  /// In a function: the caller's attribute that gives the value.
  std::string reference;
};
using AttributeDefs = std::map<std::string, AttributeDef, std::less<>>;

struct NodeDef {
  std::string name;
  /// "Conv", or with another domain "com.microsoft.Gelu".
  std::string op;
  /// An empty name stands for one that is left out.
  std::vector<std::string> inputs, outputs;
  AttributeDefs attributes;
};

/// An input or output of a graph.
struct PortDef {
  std::string name;
  /// Zero if it is not stated, or is no tensor.
  int elementType = 0;
  /// Sizes and symbols. A size without a name has an empty symbol.
  std::optional<std::vector<std::variant<int64_t, std::string>>> dims;
};

struct GraphDef {
  std::vector<PortDef> inputs, outputs;
  std::map<std::string, TensorDef> initializers;
  /// In dependency order.
  std::vector<NodeDef> nodes;
  /// The values that it reads from the graphs around it.
  std::vector<std::string> captures;
};

struct FunctionDef {
  GraphDef body;
  AttributeDefs defaults;
  int64_t opset = 0;
};

struct ModelDef {
  GraphDef graph;
  /// By the `op` of the nodes that call them.
  std::map<std::string, FunctionDef> functions;
  int64_t opset = 0;
};

ModelDef parseModel(const std::filesystem::path& path);

/// Sorts the nodes, keeping their order where it is valid, and finds the captures.
/// Refuses cycles, and values that are defined twice.
void sortNodes(GraphDef& graph);

}  // namespace smaug::onnx
