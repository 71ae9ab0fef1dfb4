#include <set>
#include <unordered_map>

#include "smaug/dependency_order.h"
#include "smaug/onnx/definitions.h"

namespace smaug::onnx {
namespace {

constexpr int kNoNode = -1;

/// The node that defines each of a graph's own values.
using Producers = std::unordered_map<std::string_view, int>;

Producers findProducers(const GraphDef& graph) {
  Producers producers;
  for (const PortDef& input : graph.inputs)
    require(producers.emplace(input.name, kNoNode).second, "two inputs are named '{}'", input.name);
  for (const auto& [name, tensor] : graph.initializers) producers.emplace(name, kNoNode);
  for (int i = 0; i < std::ssize(graph.nodes); ++i)
    for (const std::string& output : graph.nodes[i].outputs)
      require(output.empty() || producers.emplace(output, i).second,
              "node '{}' defines the value '{}' a second time", graph.nodes[i].name, output);
  return producers;
}

}  // namespace

void sortNodes(GraphDef& graph) {
  const Producers producers = findProducers(graph);
  const int count = static_cast<int>(graph.nodes.size());
  std::set<std::string> captures;
  std::vector<std::vector<int>> needs(count);
  for (int i = 0; i < count; ++i) {
    const auto read = [&](const std::string& name) {
      const auto found = producers.find(name);
      if (found == producers.end() && !name.empty()) captures.insert(name);
      if (found != producers.end() && found->second != kNoNode) needs[i].push_back(found->second);
    };
    std::ranges::for_each(graph.nodes[i].inputs, read);
    for (const auto& [key, attribute] : graph.nodes[i].attributes)
      if (attribute.graph) std::ranges::for_each(attribute.graph->captures, read);
  }
  for (const PortDef& output : graph.outputs)
    if (!producers.contains(output.name)) captures.insert(output.name);
  graph.captures.assign(captures.begin(), captures.end());

  const auto describeCycle = [&](int, int parent) {
    return fmt::format("the graph has a cycle through node '{}'", graph.nodes[parent].name);
  };
  std::vector<NodeDef> sorted;
  sorted.reserve(count);
  for (const int node : dependencyOrder(needs, describeCycle))
    sorted.push_back(std::move(graph.nodes[node]));
  graph.nodes = std::move(sorted);
}

}  // namespace smaug::onnx
