#include "smaug/onnx/translation.h"

#include <numeric>

#include <fmt/format.h>

namespace smaug::onnx {
namespace {

/// The most values of an input that gives a shape or setting.
constexpr int64_t kMaxSettings = 1 << 20;

}  // namespace

Translation::Translation(FoldingGraph& target, const NodeDef& node, const std::string& name,
                         int64_t opset, Values inputs, const AttributeDefs& definitions,
                         Inliner inliner)
    : Emitter(target.graph, name, {name}, node.op),
      target(target),
      op(node.op),
      opset(opset),
      inputs(std::move(inputs)),
      inlineGraph(std::move(inliner)),
      node_(node),
      definitions_(definitions) {
  for (const auto& [key, definition] : definitions)
    if (!definition.tensor && !definition.graph) attributes.emplace(key, definition.plain);
}

ValueId Translation::tensorOrSequence(int position) const {
  require(has(position), "input {} is missing", position);
  return inputs[position];
}

Tensor Translation::setting(int position) const {
  require(product(dims(input(position))) <= kMaxSettings, "input {} has more than {} values",
          position, kMaxSettings);
  return target.known(input(position));
}

Dims Translation::integers(int position) const {
  require(!isFloat(dtype(input(position))), "input {} is {}; expected integers", position,
          nameOf(dtype(input(position))));
  return setting(position).toIntegers();
}

std::vector<double> Translation::reals(int position) const { return setting(position).toDoubles(); }

int64_t Translation::integer(int position) const {
  const Dims values = integers(position);
  require(values.size() == 1, "input {} has {} values; expected one", position, values.size());
  return values[0];
}

double Translation::real(int position) const {
  const std::vector<double> values = reals(position);
  require(values.size() == 1, "input {} has {} values; expected one", position, values.size());
  return values[0];
}

std::optional<Dims> Translation::list(std::string_view key, int position) const {
  if (has(position)) return integers(position);
  if (attributes.contains(key)) return attributes.integers(key);
  return {};
}

Attributes Translation::pick(std::initializer_list<const char*> keys) const {
  Attributes picked;
  for (const char* key : keys)
    if (const auto found = attributes.find(key); found != attributes.end()) picked.insert(*found);
  return picked;
}

const TensorDef* Translation::tensor(std::string_view key) const {
  const auto found = definitions_.find(key);
  if (found == definitions_.end()) return nullptr;
  require(found->second.tensor != nullptr, "the attribute '{}' must be a tensor", key);
  return found->second.tensor.get();
}

const GraphDef& Translation::subgraph(std::string_view key) const {
  const auto found = definitions_.find(key);
  require(found != definitions_.end() && found->second.graph, "the attribute '{}' must be a graph",
          key);
  return *found->second.graph;
}

ValueId Translation::filled(const Dims& dims, const Tensor& value) {
  const TensorType type{dims, value.dtype()};
  return constant(type, [type, value] {
    Tensor tensor = Tensor::uninitialized(type);
    Block repeated = tensor.block();
    repeated.data = value.data();
    repeated.strides = {};
    copyBlock(tensor.block(), repeated);
    return tensor;
  });
}

ValueId Translation::positions(const Dims& dims) {
  const TensorType type{dims, DType::Int64};
  return constant(type, [type] {
    Tensor tensor = Tensor::uninitialized(type);
    std::iota(tensor.data<int64_t>(), tensor.data<int64_t>() + tensor.size(), int64_t{0});
    return tensor;
  });
}

const std::map<std::string_view, const Row*>& operatorTable() {
  static const auto kTable = [] {
    std::map<std::string_view, const Row*> table;
    for (const Rows rows : {arithmeticRows(), attentionRows(), controlRows(), layerRows(),
                            layoutRows(), quantizedRows(), sequenceRows(), shapeRows()})
      for (const Row& row : rows) SMAUG_CHECK(table.emplace(row.op, &row).second);
    return table;
  }();
  return kTable;
}

Values translate(const Row& row, Translation& node) {
  const std::string allowed = fmt::format(" {} ", row.attributes);
  for (const auto& [key, value] : node.attributes)
    require(allowed.find(fmt::format(" {} ", key)) != allowed.npos,
            "the attribute '{}' is not supported", key);
  return row.translate ? row.translate(node) : node.addAll(node.op, node.inputs, node.attributes);
}

}  // namespace smaug::onnx
