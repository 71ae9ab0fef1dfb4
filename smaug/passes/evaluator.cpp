#include "smaug/passes/evaluator.h"

#include <set>

#include "backends/reference/reference.h"
#include "core/demand.h"
#include "smaug/passes/passes.h"

namespace smaug {
namespace {

constexpr double kMaxSettingSteps = 0x1p28;
/// Earlier results are dropped once they take more than this.
constexpr int64_t kMaxKeptBytes = int64_t{1} << 28;
/// Larger constants are weights, as a rule, and their views would become copies.
constexpr int64_t kMaxKeptConstant = 4096;

}  // namespace

std::optional<Tensor> storedValues(const Value& value, int64_t maxSize) try {
  if (!value.isConstant || value.producer >= 0 || value.type.shape.size() > maxSize) return {};
  return value.data();
} catch (const InputError&) {
  return {};
}

/// The nodes that a value depends on, back to values that are at hand, as a graph of their own.
struct Evaluator::Part {
  Graph graph;
  std::vector<Tensor> inputs;
  /// For each value of the whole graph that it reads or gives, the same value here.
  std::map<ValueId, ValueId, std::greater<>> ids;
};

void Evaluator::give(ValueId input, const Tensor& tensor) {
  if (tensor) given_[input] = tensor;
}

Evaluator::Part Evaluator::partFor(ValueId value) const {
  Part part;
  std::set<int> nodes;
  for (std::vector<ValueId> open{value}; !open.empty();) {
    const ValueId id = open.back();
    open.pop_back();
    if (id == kAbsent || !part.ids.emplace(id, kAbsent).second) continue;
    const Value& one = graph_.value(id);
    if (const auto kept = kept_.find(id); kept != kept_.end() && one.isConstant) {
      part.ids[id] = part.graph.addConstant(one.name, one.type, [kept] { return kept->second; });
    } else if (kept != kept_.end() || given_.contains(id)) {
      part.ids[id] = part.graph.addInput(one.name, one.type);
      part.inputs.push_back(kept != kept_.end() ? kept->second : given_.at(id));
    } else if (one.producer < 0) {
      require(one.isConstant,
              "a shape or setting depends on the values of input '{}': give them with --input",
              one.name);
      part.ids[id] = part.graph.addConstant(one.name, one.type, one.data, one.sparsity);
    } else if (nodes.insert(one.producer).second) {
      std::ranges::copy(graph_.nodes()[one.producer].inputs, std::back_inserter(open));
    }
  }
  for (const int index : nodes) {
    const Node& node = graph_.nodes()[index];
    Node copy = node;
    for (ValueId& input : copy.inputs)
      if (input != kAbsent) input = part.ids.at(input);
    const std::vector<ValueId> outputs = part.graph.addNode(std::move(copy));
    for (size_t i = 0; i < outputs.size(); ++i)
      if (const auto read = part.ids.find(node.outputs[i]); read != part.ids.end())
        read->second = outputs[i];
  }
  return part;
}

/// The latest values, since the next call mostly goes on from them. Many graphs need just one
/// call, so the first keeps none.
std::vector<ValueId> Evaluator::worthKeeping(const Part& part) const {
  std::vector<ValueId> values;
  int64_t room = kept_.empty() ? 0 : kMaxKeptBytes;
  for (const auto& [id, here] : part.ids) {
    const Value& value = part.graph.value(here);
    const int64_t size = value.type.shape.size(), bytes = size * bytesOf(value.type.dtype);
    if (value.producer < 0 || bytes > room || (value.isConstant && size > kMaxKeptConstant))
      continue;
    values.push_back(id);
    room -= bytes;
  }
  return values;
}

Tensor Evaluator::run(ValueId value, bool limitsSteps) {
  const Value& wanted = graph_.value(value);
  if (wanted.isConstant && wanted.producer < 0) return evaluate(graph_, value);
  if (const auto kept = kept_.find(value); kept != kept_.end()) return kept->second;

  Part part = partFor(value);
  // A value on a branch that is not taken must not be computed.
  const bool branches = hasBranches(part.graph);
  std::vector<ValueId> outputs = branches ? std::vector<ValueId>() : worthKeeping(part);
  if (outputs.empty() || outputs[0] != value) outputs.insert(outputs.begin(), value);
  for (const ValueId id : outputs) part.graph.addOutput(part.ids.at(id));
  if (branches) part.graph = resolveBranches(part.graph, part.inputs);

  const Workload workload = lower(part.graph, Fusion::WithinNodes);
  require(!limitsSteps || stepsOf(workload) <= kMaxSettingSteps,
          "'{}' gives a shape or setting, and takes more than the limit of 2^28 steps to compute",
          wanted.name);
  const std::vector<Tensor> results = runReference(workload, part.inputs).outputs;
  if (keptBytes_ > kMaxKeptBytes) {
    kept_.clear();
    keptBytes_ = 0;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    kept_[outputs[i]] = results[i];
    keptBytes_ += results[i].byteSize();
  }
  return results[0];
}

}  // namespace smaug
