#include "core/workload.h"

#include <unordered_map>

#include "core/operator.h"
#include "core/passes.h"

namespace smaug {
namespace {

using Kind = Buffer::Kind;

std::vector<bool> neededValues(const Graph& graph, const std::vector<ValueId>& wanted) {
  std::vector<bool> needed(graph.values().size());
  for (const ValueId value : wanted) needed.at(value) = true;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (std::ranges::none_of(node->outputs, [&](ValueId value) { return needed[value]; })) continue;
    for (const ValueId input : node->inputs)
      if (input != kAbsent) needed[input] = true;
  }
  return needed;
}

void dropUnreadNests(Workload& workload) {
  std::vector<bool> isRead(workload.buffers.size()), isPartial(workload.buffers.size());
  for (auto nest = workload.nests.rbegin(); nest != workload.nests.rend(); ++nest) {
    const int written = nest->output().view.buffer;
    if (isRead[written] || workload.buffers[written].kind == Kind::Output) {
      for (const Operand& operand : nest->operands)
        if (operand.isRead()) isRead[operand.view.buffer] = true;
    } else {
      isPartial[written] = true;
      nest->nodes.clear();
    }
  }
  std::erase_if(workload.nests, [](const Nest& nest) { return nest.nodes.empty(); });
  for (View& value : workload.values)
    if (value && isPartial[value.buffer]) value = {};
}

/// A recurrence may read a buffer's constant part before anything else is written to it.
void settleConstants(Workload& workload) {
  const auto isConstant = [&](const Operand& operand) {
    return !operand.view || workload.buffers[operand.view.buffer].kind == Kind::Constant;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const Nest& nest : workload.nests) {
      if (!isConstant(nest.output()) || std::ranges::all_of(nest.operands, isConstant)) continue;
      workload.buffers[nest.output().view.buffer].kind = Kind::Intermediate;
      changed = true;
    }
  }
}

/// Consecutive nodes that stand for the same node of the model's file count as one.
std::vector<int> fusionGroups(const Graph& graph, Fusion fusion) {
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<int> groups(nodes.size() + 1);
  for (size_t i = 1; fusion == Fusion::WithinNodes && i < nodes.size(); ++i)
    groups[i] = groups[i - 1] + (nodes[i].covers.empty() || nodes[i].covers != nodes[i - 1].covers);
  return groups;
}

class UniqueNames {
 public:
  std::string operator()(const std::string& wanted) {
    int& uses = uses_[wanted];
    if (++uses == 1) return wanted;
    // A numbered name may be taken too, by something that was called so.
    std::string name;
    while (!uses_.emplace(name = fmt::format("{}{}{}", wanted, separator, uses), 1).second) ++uses;
    return name;
  }

  std::string_view separator;

 private:
  std::unordered_map<std::string, int> uses_;
};

/// Plans refer to nests and their operands by name.
void nameNests(Workload& workload, const Graph& graph) {
  UniqueNames uniqueNest;
  uniqueNest.separator = "#";
  for (Nest& nest : workload.nests) {
    const std::string& node = graph.nodes().empty() ? "copy" : graph.nodes()[nest.nodes[0]].name;
    nest.name = uniqueNest(nest.name.empty() ? node : fmt::format("{}/{}", node, nest.name));
    UniqueNames uniqueOperand;
    for (Operand& operand : nest.operands) {
      const bool isParameter = operand.finishOnly && operand.role == Role::Weight;
      operand.name = uniqueOperand(isParameter ? "constant" : operand.name);
    }
  }
}

Workload lowerValues(const Graph& graph, Fusion fusion, const std::vector<ValueId>& wanted,
                     bool everyInput) {
  Workload workload;
  std::vector<bool> needed = neededValues(graph, wanted);
  std::vector<View>& values = workload.values;
  values.resize(graph.values().size());
  std::vector<ValueId> inputs = graph.inputs();
  for (const State& state : graph.states()) inputs.push_back(state.current);
  for (const ValueId input : inputs) needed[input] = needed[input] || everyInput;
  for (size_t id = 0; id < values.size(); ++id)
    if (needed[id] && graph.values()[id].producer < 0)
      values[id] = addBuffer(workload, graph.values()[id]);
  for (const ValueId input : inputs) workload.inputs.push_back(values[input]);

  for (int index = 0; index < std::ssize(graph.nodes()); ++index) {
    const Node& node = graph.nodes()[index];
    if (std::ranges::none_of(node.outputs, [&](ValueId value) { return needed[value]; })) continue;
    std::vector<View> operands;
    for (const ValueId input : node.inputs)
      operands.push_back(input == kAbsent ? View{} : values[input]);
    const std::vector<View> results = lowerNode(workload, node, index, std::move(operands));
    SMAUG_CHECK(results.size() == node.outputs.size());
    for (size_t i = 0; i < results.size(); ++i) values[node.outputs[i]] = results[i];
  }

  // Most of these copies become the place where their source is written.
  const Attributes none;
  for (const ValueId id : wanted) {
    const Value& value = graph.value(id);
    const int node = value.producer >= 0 ? value.producer : int(graph.nodes().size()) - 1;
    const View& output =
        workload.outputs.emplace_back(addBuffer(workload, value.name, Kind::Output, value.type));
    Lowering(workload, std::max(node, 0), value.name, {}, none, {}).copy(output, values[id]);
  }

  dropUnreadNests(workload);
  settleConstants(workload);
  fuseNests(workload, fusionGroups(graph, fusion));
  elideCopies(workload, fusion);
  for (size_t i = 0; i < wanted.size(); ++i) values[wanted[i]] = workload.outputs[i];
  for (Nest& nest : std::exchange(workload.nests, {})) {
    joinAxes(nest);
    const bool isConstant = workload.buffers[nest.output().view.buffer].kind == Kind::Constant;
    (isConstant ? workload.prologue : workload.nests).push_back(std::move(nest));
  }
  nameNests(workload, graph);
  return workload;
}

}  // namespace

View addBuffer(Workload& workload, std::string name, Kind kind, const TensorType& type) {
  const int bits = bitsOf(type.dtype);
  workload.buffers.push_back({std::move(name), kind, type.dtype, type.shape.size(),
                              static_cast<double>(bits), 8 * bytesOf(type.dtype)});
  return {static_cast<int>(workload.buffers.size()) - 1,
          type.dtype,
          type.shape.dims,
          denseStrides(type.shape.dims),
          0,
          type.quantization};
}

View addBuffer(Workload& workload, const Value& value) {
  View view =
      addBuffer(workload, value.name, value.isConstant ? Kind::Constant : Kind::Input, value.type);
  Buffer& buffer = workload.buffers.back();
  if (value.isConstant) buffer.data = value.data;
  if (value.sparsity && buffer.size > 0) {
    buffer.storedBits = 8 * static_cast<double>(value.sparsity->storedBytes) / double(buffer.size);
    buffer.density = value.sparsity->density;
  }
  return view;
}

std::vector<View> lowerNode(Workload& workload, const Node& node, int index,
                            std::vector<View> inputs) {
  try {
    Lowering lowering(workload, index, node.name, std::move(inputs), node.attributes, node.result);
    return lowerOperator(findOperator(node.op), lowering);
  } catch (const InputError& error) {
    fail("node '{}' ({}): {}", node.name, node.op, error.what());
  }
}

Workload lower(const Graph& graph, Fusion fusion) {
  std::vector<ValueId> wanted = graph.outputs();
  for (const State& state : graph.states()) wanted.push_back(state.next);
  return lowerValues(graph, fusion, wanted, true);
}

Workload lower(const Graph& graph, Fusion fusion, const std::vector<ValueId>& wanted) {
  return lowerValues(graph, fusion, wanted, false);
}

}  // namespace smaug
