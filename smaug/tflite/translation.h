#pragma once

#include "smaug/model.h"
#include "smaug/passes/emitter.h"
#include "smaug/passes/evaluator.h"
#include "smaug/tflite/file.h"

namespace smaug::tflite {

/// One operator of the file on its way into the graph.
struct Translation : Emitter {
  Translation(const File& file, const fb::Operator& op, const LoadOptions& load, Graph& graph,
              Evaluator& evaluator, const std::string& name)
      : Emitter(graph, name, {name}), file(file), op(op), load(load), evaluator(evaluator) {}

  const File& file;
  const fb::Operator& op;
  const LoadOptions& load;
  Evaluator& evaluator;
  Values inputs;
  /// The new values of the variables among the inputs, by position.
  std::map<int, ValueId> updates;

  /// With their defaults, if the file has none of this kind.
  template <class Options>
  const Options& options() const {
    // A table is the distance back to its list of fields; this list has none.
    alignas(4) static constexpr uint8_t kEmptyTable[] = {4, 0, 4, 0, 4, 0, 0, 0};
    const Options* given = op.options_as<Options>();
    return given != nullptr ? *given : *reinterpret_cast<const Options*>(kEmptyTable + 4);
  }

  ValueId optional(int position) const {
    return position < std::ssize(inputs) ? inputs[position] : kAbsent;
  }
  ValueId input(int position) const;
  TensorType type(int position) const { return graph.type(input(position)); }
  Dims dims(int position) const { return graph.dims(input(position)); }
  /// Refuses another rank.
  Dims dims(int position, int rank) const;
  bool isQuantized(int position = 0) const { return type(position).quantization != nullptr; }
  /// The values of a constant input, such as a shape. `count` is checked unless it is negative.
  Dims integers(int position, int64_t count = -1) const;
  /// The type that the file gives the first output.
  Element result() const;

  /// `x`, read with the quantisation of `element`.
  ValueId assume(ValueId x, const Element& element);
  /// Applies a fused activation. Codes are clamped to the bounds that the result's scale gives.
  ValueId activate(ValueId x, fb::Activation activation);
};

/// `attributes` and the real bounds, `min` and `max`, of a fused activation.
Attributes withBounds(Attributes attributes, fb::Activation activation);

/// How an operator is translated.
struct Rule {
  fb::Builtin code;
  std::function<Values(Translation&)> translate;
  /// Whether it takes a quantised first input.
  bool takesCodes = true;
};

std::vector<Rule> layerRules();
std::vector<Rule> recurrentRules();
std::vector<Rule> elementwiseRules();
std::vector<Rule> layoutRules();
std::vector<Rule> spatialRules();

}  // namespace smaug::tflite
