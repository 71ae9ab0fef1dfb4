// Convolutions, pools, products, normalisations and recurrent layers.

#include "smaug/onnx/translation.h"

namespace smaug::onnx {
namespace {

enum AutoPad { kExplicit, kSameUpper, kSameLower, kValid };

/// A window's settings for each spatial dimension, checked so that arithmetic on them is safe.
struct Window {
  Dims input, kernel, strides, dilations;
  int autoPad;

  Window(const Translation& node, ValueId x, Dims taps)
      : input(node.dims(x)), kernel(std::move(taps)) {
    require(input.size() >= 3, "the input is {}; expected batch x channels x ...", toString(input));
    input.erase(input.begin(), input.begin() + 2);
    const Attributes& attributes = node.attributes;
    strides = attributes.integers("strides", Dims(input.size(), 1));
    dilations = attributes.integers("dilations", Dims(input.size(), 1));
    autoPad = attributes.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
    check(kernel, "kernel sizes", 1);
    check(strides, "strides", 1);
    check(dilations, "dilations", 1);
    require(attributes.integers("kernel_shape", kernel) == kernel,
            "kernel_shape differs from the weights' {}", toString(kernel));
  }

  void check(const Dims& list, std::string_view what, int64_t least) const {
    const auto isValid = [&](int64_t one) { return one >= least && one <= INT32_MAX; };
    require(list.size() == input.size() && std::ranges::all_of(list, isValid),
            "the {} are {}; expected {} numbers of at least {}", what, toString(list), input.size(),
            least);
  }

  bool isSame() const { return autoPad == kSameUpper || autoPad == kSameLower; }
  int64_t span(size_t dim) const { return (kernel[dim] - 1) * dilations[dim] + 1; }

  /// Each dimension's total, shared between its two ends.
  template <class Total>
  Dims pads(Total total) const {
    Dims pads(2 * input.size());
    for (size_t dim = 0; dim < input.size(); ++dim) {
      const int64_t both = total(dim), less = both >> 1;
      pads[dim] = autoPad == kSameUpper ? less : both - less;
      pads[input.size() + dim] = both - pads[dim];
    }
    return pads;
  }

  /// Replaces `settings`' pads if they are automatic.
  void setPads(Attributes& settings) const {
    if (autoPad == kExplicit) return;
    settings.erase("ceil_mode");
    settings["pads"] = pads([&](size_t dim) {
      const int64_t reach = (ceilDiv(input[dim], strides[dim]) - 1) * strides[dim] + span(dim);
      return isSame() ? std::max(reach - input[dim], int64_t{0}) : 0;
    });
  }
};

Dims kernelOf(const Translation& node, ValueId weights) {
  const Dims dims = node.dims(weights);
  require(dims.size() >= 3, "the weights are {}; expected a rank of 3 or more", toString(dims));
  return {dims.begin() + 2, dims.end()};
}

Values conv(Translation& node) {
  return {addConv(node, node.input(0), node.input(1), node.optional(2))};
}

Values convTranspose(Translation& node) {
  const Window window(node, node.input(0), kernelOf(node, node.input(1)));
  const size_t rank = window.input.size();
  Attributes settings = node.pick({"strides", "dilations", "group", "pads", "output_padding"});
  if (window.autoPad == kValid) settings.erase("pads");
  if (window.isSame() || node.attributes.contains("output_shape")) {
    window.check(window.input, "input's sizes", 1);
    const Dims extra = node.attributes.integers("output_padding", Dims(rank));
    window.check(extra, "output paddings", 0);
    Dims sizes = node.attributes.integers("output_shape", Dims{});
    if (sizes.size() == rank + 2) sizes.erase(sizes.begin(), sizes.begin() + 2);
    if (!sizes.empty()) window.check(sizes, "output's sizes", 1);
    settings["pads"] = window.pads([&](size_t dim) {
      const int64_t stride = window.strides[dim], input = window.input[dim];
      const int64_t size = sizes.empty() ? input * stride : sizes[dim];
      return stride * (input - 1) + extra[dim] - size + window.span(dim);
    });
  }
  return {node.add("ConvTranspose", node.inputs, settings)};
}

/// A depthwise convolution over the steps so far, of which the last few are its state.
Values causalConv(Translation& node) {
  const ValueId x = node.input(0), weights = node.input(1);
  const Dims dims = node.dims(x), kernel = kernelOf(node, weights);
  require(dims.size() == 3, "the input is {}; expected batch x channels x length", toString(dims));
  const int64_t kept = kernel[0] - 1;
  const ValueId past = node.has(3)
                           ? node.input(3)
                           : node.filled({dims[0], dims[1], kept}, Tensor({{}, node.dtype(x)}));
  const ValueId steps = node.add("Concat", {past, x}, {{"axis", 2}});
  ValueId y = node.add("Conv", {steps, weights, node.optional(2)}, {{"group", dims[1]}});
  if (node.attributes.choice("activation", {"none", "silu", "swish"}) != 0)
    y = node.add("Swish", {y});
  return {y, node.add("Slice", {steps}, {{"starts", dims[2]}, {"ends", INT64_MAX}, {"axes", 2}})};
}

Values pool(Translation& node) { return {addPool(node, node.op, node.input(0))}; }

Values globalPool(Translation& node) {
  return {addGlobalPool(node, node.op.substr(std::string_view("Global").size()), node.input(0))};
}

Values lpPool(Translation& node) {
  const DType dtype = node.dtype(node.input(0));
  const double p = node.attributes.real("p", 2);
  const ValueId powers = node.add("Pow", {node.add("Abs", {node.input(0)}), node.scalar(p, dtype)});
  const ValueId sums = (node.op == "LpPool" ? addPool : addGlobalPool)(node, "SumPool", powers);
  return {node.cast(node.add("Pow", {sums, node.scalar(1 / p, node.dtype(sums))}), dtype)};
}

Values softmax(Translation& node) { return {addSoftmax(node, node.op, node.input(0), node.opset)}; }

Values batchNorm(Translation& node) {
  require(!node.attributes.flag("training_mode"), "training_mode is not supported");
  require(node.attributes.flag("spatial", true), "spatial=0 is not supported");
  return {node.add(node.op, node.inputs, node.pick({"epsilon"}))};
}

/// Statistics are always kept in at least fp32, which is all that `stash_type` asks.
Values norm(Translation& node) {
  node.attributes.erase("stash_type");
  const bool isSimplified = node.op == "SimplifiedLayerNormalization";
  return node.addAll(isSimplified ? "RMSNormalization" : node.op, node.inputs, node.attributes);
}

Values meanVarianceNorm(Translation& node) {
  const ValueId x = node.input(0);
  const Attributes over{{"axes", node.attributes.integers("axes", Dims{0, 2, 3})}};
  const ValueId centred = node.add("Sub", {x, node.add("ReduceMean", {x}, over)});
  const ValueId variance = node.add("ReduceMean", {node.add("Mul", {centred, centred})}, over);
  const ValueId deviation =
      node.add("Add", {node.add("Sqrt", {variance}), node.scalar(1e-9, node.dtype(x))});
  return {node.add("Div", {centred, deviation})};
}

constexpr Row kRows[] = {
    {"AveragePool", "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides",
     pool},
    {"BatchNormalization", "epsilon momentum spatial training_mode", batchNorm},
    {"CausalConvWithState", "activation", causalConv},
    {"Conv", "auto_pad dilations group kernel_shape pads strides", conv},
    {"ConvTranspose",
     "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
     convTranspose},
    {"Einsum", "equation"},
    {"GRU",
     "activation_alpha activation_beta activations clip direction hidden_size layout "
     "linear_before_reset"},
    {"Gemm", "alpha beta transA transB"},
    {"GlobalAveragePool", "", globalPool},
    {"GlobalLpPool", "p", lpPool},
    {"GlobalMaxPool", "", globalPool},
    {"GroupNormalization", "epsilon num_groups stash_type", norm},
    {"Hardmax", "axis", softmax},
    {"InstanceNormalization", "epsilon"},
    {"LRN", "alpha beta bias size"},
    {"LSTM",
     "activation_alpha activation_beta activations clip direction hidden_size layout input_forget"},
    {"LayerNormalization", "axis epsilon stash_type", norm},
    {"LogSoftmax", "axis", softmax},
    {"LpNormalization", "axis p"},
    {"LpPool", "auto_pad ceil_mode dilations kernel_shape p pads strides", lpPool},
    {"MatMul"},
    {"MaxPool", "auto_pad ceil_mode dilations kernel_shape pads storage_order strides", pool},
    {"MeanVarianceNormalization", "axes", meanVarianceNorm},
    {"RMSNormalization", "axis epsilon stash_type", norm},
    {"RNN", "activation_alpha activation_beta activations clip direction hidden_size layout"},
    {"SimplifiedLayerNormalization", "axis epsilon stash_type", norm},
    {"Softmax", "axis", softmax},
};

}  // namespace

ValueId addConv(Translation& node, ValueId x, ValueId w, ValueId bias, Attributes more) {
  more.merge(node.pick({"strides", "dilations", "group", "pads"}));
  Window(node, x, kernelOf(node, w)).setPads(more);
  return node.add("Conv", {x, w, bias}, std::move(more));
}

ValueId addPool(Translation& node, const std::string& op, ValueId x) {
  Attributes settings =
      node.pick({"kernel_shape", "strides", "dilations", "pads", "ceil_mode", "count_include_pad"});
  Window(node, x, settings.integers("kernel_shape")).setPads(settings);
  return node.add(op, {x}, std::move(settings));
}

ValueId addGlobalPool(Translation& node, const std::string& op, ValueId x) {
  const Dims dims = node.dims(x);
  require(dims.size() >= 3, "the input is {}; expected batch x channels x ...", toString(dims));
  return node.add(op, {x}, {{"kernel_shape", Dims(dims.begin() + 2, dims.end())}});
}

ValueId addSoftmax(Translation& node, const std::string& op, ValueId x, int64_t opset) {
  const Dims dims = node.dims(x);
  const int axis =
      normalizeAxis(node.attributes.integer("axis", opset < 13 ? 1 : -1), node.rank(x));
  if (opset >= 13 || product({dims.begin() + axis + 1, dims.end()}) == 1)
    return node.add(op, {x}, {{"axis", axis}});
  // Before opset 13 a row is all that lies from the axis on.
  const ValueId rows = node.add("Flatten", {x}, {{"axis", axis}});
  return node.reshape(node.add(op, {rows}, {{"axis", 1}}), dims);
}

Rows layerRows() { return kRows; }

}  // namespace smaug::onnx
