#include "smaug/report/report.h"

#include <algorithm>
#include <ostream>
#include <unordered_set>

#include "core/names.h"
#include "smaug/report/csv.h"
#include "smaug/report/text.h"

namespace smaug {
namespace {

constexpr int kNoLayer = -1;

/// A node that no nest computes is a view, or works on constants. It goes with the layer that
/// produces its input, or else with one that reads its output.
void placeFreeNodes(const Graph& graph, std::vector<int>& layerOfNode) {
  const auto forEachProducer = [&](int node, auto&& visit) {
    for (const ValueId input : graph.nodes()[node].inputs)
      if (input != kAbsent && graph.value(input).producer >= 0)
        visit(layerOfNode[graph.value(input).producer]);
  };
  for (int node = 0; node < std::ssize(layerOfNode); ++node)
    forEachProducer(node, [&](int producer) {
      if (layerOfNode[node] == kNoLayer) layerOfNode[node] = producer;
    });
  for (int node = std::ssize(layerOfNode) - 1; node >= 0; --node)
    forEachProducer(node, [&](int& producer) {
      if (producer == kNoLayer) producer = layerOfNode[node];
    });
}

void listCoveredNodes(const Graph& graph, const Workload& workload, std::vector<Layer>& layers) {
  std::vector<std::vector<int>> nodesOfLayer(layers.size());
  std::vector<int> layerOfNode(graph.nodes().size(), kNoLayer);
  for (int layer = 0; layer < std::ssize(layers); ++layer) {
    for (int nest = layers[layer].firstNest; nest < layers[layer].endNest(); ++nest) {
      for (const int node : workload.nests[nest].nodes) {
        nodesOfLayer[layer].push_back(node);
        layerOfNode[node] = layer;
      }
    }
  }
  placeFreeNodes(graph, layerOfNode);
  for (int node = 0; node < std::ssize(layerOfNode); ++node)
    if (layerOfNode[node] != kNoLayer) nodesOfLayer[layerOfNode[node]].push_back(node);

  for (size_t layer = 0; layer < layers.size(); ++layer) {
    std::ranges::sort(nodesOfLayer[layer]);
    std::unordered_set<std::string_view> listed;
    for (const int position : nodesOfLayer[layer]) {
      const Node& node = graph.nodes()[position];
      for (const std::string& name : node.covers.empty() ? std::span(&node.name, 1) : node.covers)
        if (listed.insert(name).second) layers[layer].nodes.push_back(name);
    }
  }
}

}  // namespace

ResultValue Report::result(std::string_view key) const {
  return findResultKey(key).of(total, machine);
}

ResultValue Report::result(std::string_view key, const Layer& layer) const {
  return findResultKey(key).of(layer.figures, machine);
}

const Layer& Report::layer(std::string_view name) const {
  auto found = std::ranges::find(layers, name, &Layer::name);
  if (found == layers.end())
    found = std::ranges::find_if(
        layers, [&](const Layer& layer) { return std::ranges::count(layer.nodes, name) > 0; });
  if (found == layers.end()) failUnknown("layer", name, namesOf(layers, &Layer::name));
  return *found;
}

Report makeReport(const Graph& graph, const Schedule& schedule, const Timing& timing) {
  Report report{graph.name, schedule.machine, timing.total};
  const std::vector<Nest>& nests = schedule.workload->nests;
  Plan plan = schedule.plan();
  SMAUG_CHECK(plan.nests.size() == nests.size());

  // A graph without nodes still copies its inputs to its outputs.
  const Node copy{.op = "Identity", .name = "copy"};
  std::map<std::string, int> repeats;
  std::unordered_set<std::string> names;
  for (int nest = 0; nest < std::ssize(nests); ++nest) {
    const int position = nests[nest].nodes.front();
    if (nest == 0 || position != nests[nest - 1].nodes.front()) {
      const Node& node = graph.nodes().empty() ? copy : graph.nodes()[position];
      std::string name = node.name;
      while (!names.insert(name).second)
        name = fmt::format("{}#{}", node.name, ++repeats[node.name] + 1);
      report.layers.push_back({.name = std::move(name), .op = node.op, .firstNest = nest});
    }
    report.layers.back().figures += timing.nests[nest];
    report.layers.back().plan.push_back(std::move(plan.nests[nest]));
  }
  if (!graph.nodes().empty()) listCoveredNodes(graph, *schedule.workload, report.layers);
  return report;
}

void writeCsv(std::ostream& out, const Report& report) {
  const std::span<const ResultKey> keys = layerKeys();
  out << "name,op";
  for (const ResultKey& key : keys) out << ',' << key.name;
  out << '\n';
  for (const Layer& layer : report.layers) {
    out << csvField(layer.name) << ',' << csvField(layer.op);
    for (const ResultKey& key : keys) out << ',' << toString(key.of(layer.figures, report.machine));
    out << '\n';
  }
}

}  // namespace smaug
