#include "smaug/topology/wiring.h"

#include <algorithm>

#include "core/names.h"
#include "smaug/dependency_order.h"

namespace smaug::topology {
namespace {

/// Whether the first operand of `node` is an activation, and the others are weights or parameters.
bool hasWeights(const proto::NodeProto& node) {
  for (const char* type : {"Conv", "ConvTranspose", "MatMul", "Gemm", "BatchNormalization"})
    if (node.type() == type) return true;
  return node.op() == proto::Convolution3d || node.op() == proto::ConvolutionDepthwise ||
         node.op() == proto::InnerProduct || node.op() == proto::BatchNorm;
}

}  // namespace

Wiring::Wiring(const proto::GraphProto& file)
    : file_(file), parents_(file.nodes_size()), consumers_(file.nodes_size()) {
  for (const auto* declarations : {&file.inputs(), &file.constants(), &file.states()})
    for (const proto::Declaration& declaration : *declarations) declare(declaration.name(), -1);
  for (int i = 0; i < file.nodes_size(); ++i) declare(node(i).name(), i);
  for (int i = 0; i < file.nodes_size(); ++i) {
    within("node '" + node(i).name() + "'", [&] {
      for (const std::string& name : node(i).parents()) {
        const int parent = parents_[i].emplace_back(name.empty() ? -1 : find(name));
        if (parent >= 0) consumers_[parent].push_back(i);
      }
    });
  }
  order_ = dependencyOrder(parents_, [&](int reader, int parent) {
    return fmt::format("the graph has a cycle: node '{}' reads '{}', which depends on it",
                       node(reader).name(), node(parent).name());
  });
}

void Wiring::declare(const std::string& name, int node) {
  require(node < 0 || !name.empty(), "node number {} has no name", node + 1);
  require(!name.empty(), "an input, constant or state has no name");
  require(positions_.emplace(name, node).second, "the name '{}' is defined twice", name);
}

int Wiring::find(const std::string& name) const {
  if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
  std::vector<std::string> known = keysOf(positions_);
  std::ranges::sort(known);
  failUnknown("node or tensor", name, known);
}

std::vector<int> Wiring::sinks() const {
  std::vector<int> queue;
  std::vector<int64_t> waiting;
  for (int i = 0; i < std::ssize(parents_); ++i) {
    waiting.push_back(std::ssize(parents_[i]) - std::ranges::count(parents_[i], -1));
    if (waiting[i] == 0) queue.push_back(i);
  }
  std::ranges::sort(queue, [&](int a, int b) { return node(a).name() < node(b).name(); });
  for (size_t next = 0; next < queue.size(); ++next)
    for (const int consumer : consumers_[queue[next]])
      if (--waiting[consumer] == 0) queue.push_back(consumer);
  if (queue.empty()) return {};

  std::vector<int> sinks{queue.back()};
  for (int i = 0; i < std::ssize(parents_); ++i)
    if (consumers_[i].empty() && i != sinks[0] && node(i).op() != proto::Data) sinks.push_back(i);
  return sinks;
}

std::vector<bool> Wiring::reachesOnlyWeights(const std::vector<int>& outputs) const {
  std::vector<bool> onlyWeights(parents_.size(), true);
  for (const int output : outputs)
    if (output >= 0) onlyWeights[output] = false;
  for (auto at = order_.rbegin(); at != order_.rend(); ++at) {
    const proto::NodeProto& reader = node(*at);
    const bool isSwitch = reader.op() == proto::Switch || reader.type() == "Switch";
    for (size_t operand = 0; operand < parents_[*at].size(); ++operand) {
      const bool isWeight =
          hasWeights(reader) ? operand > 0 : onlyWeights[*at] && !(isSwitch && operand == 1);
      if (const int parent = parents_[*at][operand]; parent >= 0 && !isWeight)
        onlyWeights[parent] = false;
    }
  }
  return onlyWeights;
}

}  // namespace smaug::topology
