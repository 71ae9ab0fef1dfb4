// Element-wise operators, reductions and losses.

#include "smaug/onnx/translation.h"

namespace smaug::onnx {
namespace {

Values identity(Translation& node) { return {node.tensorOrSequence(0)}; }

Values castTo(Translation& node, DType dtype) {
  // ONNX wraps floats around into four bits, as it does integers.
  const ValueId x = dtype == DType::Int4 ? node.cast(node.input(0), DType::Int32) : node.input(0);
  return {node.cast(x, dtype)};
}

Values cast(Translation& node) { return castTo(node, elementType(node.attributes.integer("to"))); }

Values castLike(Translation& node) { return castTo(node, node.dtype(node.input(1))); }

Values clip(Translation& node) {
  ValueId x = node.input(0);
  Attributes bounds = node.pick({"min", "max"});
  const auto isSetting = [&](int position) {
    if (!node.has(position)) return true;
    // An attribute is a double, which does not hold every 64-bit integer.
    return laneOf(node.dtype(x)) != DType::Int64 && node.target.peek(node.input(position));
  };
  if (isSetting(1) && isSetting(2)) {
    if (node.has(1)) bounds["min"] = node.real(1);
    if (node.has(2)) bounds["max"] = node.real(2);
    return {node.add("Clip", {x}, bounds)};
  }
  if (node.has(1)) x = node.add("Max", {x, node.input(1)});
  if (node.has(2)) x = node.add("Min", {x, node.input(2)});
  return {x};
}

Values dropout(Translation& node) {
  require(!node.has(2) || node.integer(2) == 0 || (node.has(1) && node.real(1) == 0),
          "training_mode is not supported");
  const ValueId x = node.input(0);
  if (!node.wants(1)) return {x};
  const double kept = 1;
  const DType maskType = node.opset < 10 ? node.dtype(x) : DType::Bool;
  return {x, node.filled(node.dims(x), Tensor::fromValues({{}, maskType}, {&kept, 1}))};
}

Values biasGelu(Translation& node) {
  const ValueId x = node.has(1) ? node.add("Add", node.inputs) : node.input(0);
  const bool isFast = node.op == "com.microsoft.FastGelu";
  return {node.add("Gelu", {x}, {{"approximate", isFast ? "tanh" : "none"}})};
}

Values quickGelu(Translation& node) {
  return {node.add("Swish", node.inputs, {{"alpha", node.attributes.real("alpha", 1.702)}})};
}

Values reduce(Translation& node) {
  if (node.has(1)) node.attributes["axes"] = node.integers(1);
  return {node.add(node.op, {node.input(0)}, node.attributes)};
}

Values cumulate(Translation& node) {
  node.attributes["axis"] = node.integer(1);
  return {node.add(node.op, {node.input(0)}, node.attributes)};
}

/// The loss of log-probabilities [batch, classes, ...], given the node's labels and class weights.
ValueId negativeLogLikelihood(Translation& node, ValueId logarithms) {
  const DType dtype = node.dtype(logarithms);
  ValueId labels = node.input(1), weights = node.scalar(1, dtype), ignored = kAbsent;
  if (node.attributes.contains("ignore_index")) {
    const DType labelType = node.dtype(labels);
    ignored =
        node.add("Equal", {labels, node.scalar(node.attributes.real("ignore_index"), labelType)});
    labels = node.add("Where", {ignored, node.scalar(0, labelType), labels});
  }
  if (node.has(2)) weights = node.add("Gather", {node.input(2), labels});
  if (ignored != kAbsent) weights = node.add("Where", {ignored, node.scalar(0, dtype), weights});

  const ValueId column = node.add("Unsqueeze", {labels}, {{"axes", 1}});
  const ValueId picked = node.add("GatherElements", {logarithms, column}, {{"axis", 1}});
  const ValueId losses =
      node.add("Mul", {node.add("Neg", {node.reshape(picked, node.dims(labels))}), weights});
  const int reduction = node.attributes.choice("reduction", {"mean", "sum", "none"});
  if (reduction == 2) return losses;
  const auto sum = [&](ValueId x) { return node.add("ReduceSum", {x}, {{"keepdims", 0}}); };
  if (reduction == 1) return sum(losses);
  const ValueId everyWeight = node.add("Expand", {weights}, {{"shape", node.dims(labels)}});
  return node.add("Div", {sum(losses), sum(everyWeight)});
}

Values likelihoodLoss(Translation& node) { return {negativeLogLikelihood(node, node.input(0))}; }

Values crossEntropyLoss(Translation& node) {
  const ValueId logarithms = node.add("LogSoftmax", {node.input(0)}, {{"axis", 1}});
  return {negativeLogLikelihood(node, logarithms), logarithms};
}

constexpr std::string_view kReduction = "axes keepdims noop_with_empty_axes";

constexpr Row kRows[] = {
    {"Abs"},
    {"Acos"},
    {"Acosh"},
    {"Add"},
    {"And"},
    {"ArgMax", "axis keepdims select_last_index"},
    {"ArgMin", "axis keepdims select_last_index"},
    {"Asin"},
    {"Asinh"},
    {"Atan"},
    {"Atanh"},
    {"BitShift", "direction"},
    {"BitwiseAnd"},
    {"BitwiseNot"},
    {"BitwiseOr"},
    {"BitwiseXor"},
    // Saturation and the rounding mode concern only 8-bit floats.
    {"Cast", "to saturate round_mode", cast},
    {"CastLike", "saturate round_mode", castLike},
    {"Ceil"},
    {"Celu", "alpha"},
    {"Clip", "min max", clip},
    {"Cos"},
    {"Cosh"},
    {"CumSum", "exclusive reverse", cumulate},
    {"Div"},
    {"Dropout", "ratio seed", dropout},
    {"Elu", "alpha"},
    {"Equal"},
    {"Erf"},
    {"Exp"},
    {"Floor"},
    {"Gelu", "approximate"},
    {"Greater"},
    {"GreaterOrEqual"},
    {"HardSigmoid", "alpha beta"},
    {"HardSwish"},
    {"Identity", "", identity},
    {"IsInf", "detect_negative detect_positive"},
    {"IsNaN"},
    {"LeakyRelu", "alpha"},
    {"Less"},
    {"LessOrEqual"},
    {"Log"},
    {"Max"},
    {"Mean"},
    {"Min"},
    {"Mish"},
    {"Mod", "fmod"},
    {"Mul"},
    {"Neg"},
    {"NegativeLogLikelihoodLoss", "ignore_index reduction", likelihoodLoss},
    {"Not"},
    {"Or"},
    {"PRelu"},
    {"Pow"},
    {"Reciprocal"},
    {"ReduceL1", kReduction, reduce},
    {"ReduceL2", kReduction, reduce},
    {"ReduceLogSum", kReduction, reduce},
    {"ReduceLogSumExp", kReduction, reduce},
    {"ReduceMax", kReduction, reduce},
    {"ReduceMean", kReduction, reduce},
    {"ReduceMin", kReduction, reduce},
    {"ReduceProd", kReduction, reduce},
    {"ReduceSum", kReduction, reduce},
    {"ReduceSumSquare", kReduction, reduce},
    {"Relu"},
    {"Round"},
    {"Selu", "alpha gamma"},
    {"Shrink", "bias lambd"},
    {"Sigmoid"},
    {"Sign"},
    {"Sin"},
    {"Sinh"},
    {"SoftmaxCrossEntropyLoss", "ignore_index reduction", crossEntropyLoss},
    {"Softplus"},
    {"Softsign"},
    {"Sqrt"},
    {"Sub"},
    {"Sum"},
    {"Swish", "alpha"},
    {"Tan"},
    {"Tanh"},
    {"ThresholdedRelu", "alpha"},
    {"Where"},
    {"Xor"},
    {"com.microsoft.BiasGelu", "", biasGelu},
    {"com.microsoft.FastGelu", "", biasGelu},
    {"com.microsoft.Gelu", "", biasGelu},
    {"com.microsoft.QuickGelu", "alpha", quickGelu},
};

}  // namespace

Rows arithmeticRows() { return kRows; }

}  // namespace smaug::onnx
