#pragma once

#include "core/graph.h"

namespace smaug {

/// Tensors for a model's inputs. Those with an empty name fill the other inputs in order.
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// For each of a model's inputs, which have these `names`: the tensor given for it, or a false one.
std::vector<Tensor> matchInputs(const std::vector<std::string>& names, const NamedTensors& given);

/// `given` as the backends take it: dense, and with the input's own type. Refuses a wrong shape or
/// element type. A type that NumPy lacks may be given as its stand-in.
Tensor checkedInput(const Value& input, const Tensor& given);

/// For each input of `graph`: its stored values, else seeded random ones. Random integers that are
/// used as indices stay in range.
std::vector<Tensor> defaultInputs(const Graph& graph);

/// For each input of `graph`: the tensor given for it, checked, or else a false one.
std::vector<Tensor> givenInputs(const Graph& graph, const NamedTensors& given);

/// For each input of `graph`: the tensor given for it, checked, or else its default.
/// `random` receives the names of the inputs that got random values.
std::vector<Tensor> bindInputs(const Graph& graph, const NamedTensors& given,
                               std::vector<std::string>* random = nullptr);

/// Each of `inputs`, checked. Refuses a wrong count.
std::vector<Tensor> checkedInputs(const Graph& graph, const std::vector<Tensor>& inputs);

/// For each state of `graph`: its value before the first run.
std::vector<Tensor> initialStates(const Graph& graph);

}  // namespace smaug
