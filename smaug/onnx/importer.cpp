#include "smaug/onnx/importer.h"

#include <unordered_map>

#include <fmt/format.h>

#include "core/interrupt.h"
#include "smaug/onnx/translation.h"
#include "smaug/reading.h"

namespace smaug::onnx {
namespace {

constexpr int64_t kOldestOpset = 7;
/// The most functions and subgraphs inside one another.
constexpr int kMaxNesting = 64;

void checkLimits(int64_t nodes, int depth) {
  requireNodeCount(nodes);
  require(depth <= kMaxNesting, "functions and subgraphs are nested more than {} deep, or recurse",
          kMaxNesting);
}

struct Survey {
  const ModelDef& model;
  /// The first node of each operator that has no row.
  std::map<std::string, std::string> unsupported;
  std::map<const GraphDef*, int64_t> sizes;

  /// Returns the number of nodes, with functions inlined.
  int64_t visit(const GraphDef& graph, int depth) {
    if (const auto seen = sizes.find(&graph); seen != sizes.end()) return seen->second;
    int64_t size = 0;
    for (const NodeDef& node : graph.nodes) {
      checkLimits(++size, depth);
      if (const auto function = model.functions.find(node.op); function != model.functions.end()) {
        size += visit(function->second.body, depth + 1);
      } else if (!operatorTable().contains(node.op)) {
        unsupported.emplace(node.op, node.name);
      }
      for (const auto& [key, attribute] : node.attributes)
        if (attribute.graph) size += visit(*attribute.graph, depth + 1);
    }
    checkLimits(size, depth);
    return sizes[&graph] = size;
  }
};

/// The names in force in one graph, subgraph or call of a function.
struct Scope {
  const GraphDef& graph;
  int64_t opset;
  /// What a function's nodes may refer to.
  const AttributeDefs& arguments;
  /// Stands before the names of its nodes.
  std::string prefix;
  Scope* outer = nullptr;
  int depth = 0;
  std::unordered_map<std::string_view, ValueId> values;
};

class Importer {
 public:
  Importer(const ModelDef& model, FoldingGraph& target) : model_(model), target_(target) {}

  /// Inputs that have an initializer are constants, and take none of `inputs`.
  Values run(Scope scope, const Values& inputs) {
    require(scope.opset >= kOldestOpset, "opset {} is too old; expected {} or later", scope.opset,
            kOldestOpset);
    checkLimits(++target_.nodesRead, scope.depth);
    auto next = inputs.begin();
    for (const PortDef& port : scope.graph.inputs)
      if (!scope.graph.initializers.contains(port.name))
        scope.values[port.name] = next == inputs.end() ? kAbsent : *next++;
    require(next == inputs.end(), "{} inputs are given to a body that has {}", inputs.size(),
            scope.values.size());

    for (const NodeDef& node : scope.graph.nodes) {
      pollInterrupt();
      checkLimits(++target_.nodesRead, scope.depth);
      const std::string name = scope.prefix + node.name;
      withinNode(name, node.op, [&] { add(scope, node, name); });
    }
    Values outputs;
    for (const PortDef& port : scope.graph.outputs) {
      outputs.push_back(find(scope, port.name));
      require(outputs.back() != kAbsent, "the output '{}' has no value", port.name);
    }
    return outputs;
  }

 private:
  ValueId find(Scope& innermost, const std::string& name) {
    if (name.empty()) return kAbsent;
    for (Scope* scope = &innermost; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->values.find(name); found != scope->values.end())
        return found->second;
      const auto stored = scope->graph.initializers.find(name);
      if (stored == scope->graph.initializers.end()) continue;
      const TensorDef& tensor = stored->second;
      return scope->values[stored->first] = target_.graph.addConstant(
                 name, {tensor.dims, elementType(tensor.elementType)}, tensor.data);
    }
    fail("the value '{}' is not defined", name);
  }

  static AttributeDefs resolve(const AttributeDefs& attributes, const AttributeDefs& arguments) {
    AttributeDefs resolved;
    for (const auto& [key, attribute] : attributes) {
      if (attribute.reference.empty()) {
        resolved.emplace(key, attribute);
      } else if (const auto given = arguments.find(attribute.reference); given != arguments.end()) {
        resolved.emplace(key, given->second);
      }
    }
    return resolved;
  }

  void add(Scope& scope, const NodeDef& node, const std::string& name) {
    Values inputs, outputs;
    for (const std::string& input : node.inputs) inputs.push_back(find(scope, input));
    AttributeDefs attributes = resolve(node.attributes, scope.arguments);

    if (const auto called = model_.functions.find(node.op); called != model_.functions.end()) {
      const FunctionDef& function = called->second;
      attributes.insert(function.defaults.begin(), function.defaults.end());
      outputs =
          run({function.body, function.opset, attributes, name + "/", nullptr, scope.depth + 1},
              inputs);
    } else {
      const auto row = operatorTable().find(node.op);
      require(row != operatorTable().end(), "the operator is not supported");
      const auto inliner = [&](const GraphDef& body, const Values& operands) {
        return run({body, scope.opset, scope.arguments, name + "/", &scope, scope.depth + 1},
                   operands);
      };
      Translation translation(target_, node, name, scope.opset, inputs, attributes, inliner);
      outputs = translate(*row->second, translation);
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      require(i < outputs.size(), "output {} ('{}') is not supported", i, node.outputs[i]);
      scope.values[node.outputs[i]] = outputs[i];
    }
  }

  const ModelDef& model_;
  FoldingGraph& target_;
};

}  // namespace

void checkOperators(const ModelDef& model) {
  Survey survey{model};
  survey.visit(model.graph, 0);
  std::vector<std::string> names;
  for (const auto& [op, node] : survey.unsupported)
    names.push_back(fmt::format("{} (node '{}')", op, node));
  require(names.empty(), "unsupported operator{}: {}", names.size() == 1 ? "" : "s",
          fmt::join(names, ", "));
}

Values importGraph(const ModelDef& model, FoldingGraph& target) {
  const AttributeDefs none;
  return Importer(model, target)
      .run({model.graph, model.opset, none}, Values(target.graph.inputs()));
}

}  // namespace smaug::onnx
