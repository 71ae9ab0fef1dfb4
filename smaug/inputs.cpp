#include "smaug/inputs.h"

#include <algorithm>

#include "core/demand.h"
#include "core/names.h"
#include "smaug/npy.h"

namespace smaug {
namespace {

/// For each input: the size of the smallest table that it indexes, directly or through other
/// integer tensors, or 0 if it indexes none.
std::vector<int64_t> indexLimits(const Graph& graph) {
  const Workload workload = lower(graph, Fusion::WithinNodes);
  std::vector<int64_t> limitOfBuffer(workload.buffers.size());
  const auto restrict = [&](const View& view, int64_t limit) {
    if (!view || limit == 0 || isFloat(view.dtype)) return;
    int64_t& known = limitOfBuffer[view.buffer];
    known = known == 0 ? limit : std::min(known, limit);
  };
  for (auto nest = workload.nests.rbegin(); nest != workload.nests.rend(); ++nest) {
    for (const Operand& operand : nest->operands) {
      if (const auto& how = operand.indirection)
        restrict(nest->operands[how->indices].view, how->limit);
      else if (operand.isRead())
        restrict(operand.view, limitOfBuffer[nest->output().view.buffer]);
    }
  }
  std::vector<int64_t> limits;
  for (const View& input : workload.inputs)
    limits.push_back(input ? limitOfBuffer[input.buffer] : 0);
  return limits;
}

/// Narrow integers are data, and take any code. Wide ones that index nothing are masks, as a rule.
Tensor randomInput(const TensorType& type, uint64_t seed, int64_t indexLimit) {
  if (isFloat(type.dtype)) return randomTensor(type, seed, -1, 1);
  IntegerRange range = rangeOf(type.dtype);
  if (indexLimit > 0)
    range = {0, std::min(range.max, indexLimit - 1)};
  else if (bitsOf(type.dtype) > 16)
    range = {0, 1};
  return randomTensor(type, seed, static_cast<double>(range.min), static_cast<double>(range.max));
}

/// Large inputs take long to draw, so a run that cannot fit is refused first.
void refuseEarly(const Graph& graph) {
  constexpr double kQuickElements = 0x1p24;
  double elements = 0;
  for (const ValueId id : graph.inputs())
    elements += static_cast<double>(graph.type(id).shape.size());
  if (elements > kQuickElements) requireMemoryFor(lower(graph, Fusion::AcrossNodes), false);
}

std::vector<std::string> inputNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const ValueId id : graph.inputs()) names.push_back(graph.value(id).name);
  return names;
}

}  // namespace

Tensor checkedInput(const Value& input, const Tensor& given) {
  const TensorType& type = input.type;
  require(bool(given), "input '{}': found no values, expected {}", input.name, toString(type));
  const bool typeFits = given.dtype() == type.dtype || given.dtype() == numpyTypeOf(type.dtype);
  require(typeFits && given.dims() == type.shape.dims, "input '{}': found {}, expected {}",
          input.name, toString(given.type()), toString(type));
  if (given.dtype() == type.dtype && given.shape().storageSize() == given.size())
    return {type, given.storage()};

  if (given.dtype() != type.dtype && !isFloat(type.dtype)) {
    const IntegerRange range = rangeOf(type.dtype);
    for (const int64_t value : given.toIntegers())
      require(value >= range.min && value <= range.max, "input '{}': {} does not fit in {}",
              input.name, value, nameOf(type.dtype));
  }
  Tensor dense = Tensor::uninitialized(type);
  copyBlock(dense.block(), given.block());
  return dense;
}

std::vector<Tensor> matchInputs(const std::vector<std::string>& names, const NamedTensors& given) {
  require(given.size() <= names.size(), "found {} inputs, but the model takes {}", given.size(),
          names.size());
  std::vector<Tensor> inputs(names.size());
  const auto bind = [&](size_t position, const Tensor& tensor) {
    require(!inputs[position], "input '{}' is given twice", names[position]);
    require(bool(tensor), "input '{}': found no values", names[position]);
    inputs[position] = tensor;
  };
  for (const auto& [name, tensor] : given)
    if (!name.empty()) bind(positionNamed("input", name, names), tensor);
  size_t next = 0;
  for (const auto& [name, tensor] : given) {
    if (!name.empty()) continue;
    while (inputs[next]) ++next;
    bind(next, tensor);
  }
  return inputs;
}

std::vector<Tensor> givenInputs(const Graph& graph, const NamedTensors& given) {
  std::vector<Tensor> inputs = matchInputs(inputNames(graph), given);
  for (size_t i = 0; i < inputs.size(); ++i)
    if (inputs[i]) inputs[i] = checkedInput(graph.value(graph.inputs()[i]), inputs[i]);
  return inputs;
}

std::vector<Tensor> bindInputs(const Graph& graph, const NamedTensors& given,
                               std::vector<std::string>* random) {
  std::vector<Tensor> inputs = givenInputs(graph, given);
  refuseEarly(graph);
  std::vector<int64_t> limits;
  for (size_t position = 0; position < inputs.size(); ++position) {
    if (inputs[position]) continue;
    const Value& input = graph.value(graph.inputs()[position]);
    if (input.data) {
      inputs[position] = checkedInput(input, input.data());
      continue;
    }
    if (limits.empty() && !isFloat(input.type.dtype)) limits = indexLimits(graph);
    inputs[position] = randomInput(input.type, position + 1, limits.empty() ? 0 : limits[position]);
    if (random != nullptr) random->push_back(input.name);
  }
  return inputs;
}

std::vector<Tensor> defaultInputs(const Graph& graph) { return bindInputs(graph, {}); }

std::vector<Tensor> checkedInputs(const Graph& graph, const std::vector<Tensor>& inputs) {
  require(inputs.size() == graph.inputs().size(), "found {} inputs, but the model takes {}",
          inputs.size(), graph.inputs().size());
  std::vector<Tensor> checked;
  for (size_t position = 0; position < inputs.size(); ++position)
    checked.push_back(checkedInput(graph.value(graph.inputs()[position]), inputs[position]));
  return checked;
}

std::vector<Tensor> initialStates(const Graph& graph) {
  std::vector<Tensor> states;
  for (const State& state : graph.states()) states.push_back(graph.value(state.current).data());
  return states;
}

}  // namespace smaug
