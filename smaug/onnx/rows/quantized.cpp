// Quantised operators. Those of the operator form are written out as the QDQ form, which
// useIntegerLayers then turns into integer layers.

#include "smaug/onnx/translation.h"

namespace smaug::onnx {
namespace {

Values convertLinear(Translation& node) {
  Attributes settings = node.pick({"axis", "block_size"});
  if (const int64_t code = node.attributes.integer("output_dtype", 0); code != 0)
    settings["output_dtype"] = nameOf(elementType(code));
  const int64_t precision = node.attributes.integer("precision", 0);
  require(precision == 0 || elementType(precision) == DType::Float32,
          "a precision other than fp32 is not supported");
  return {node.add(node.op.substr(node.op.rfind('.') + 1), node.inputs, settings)};
}

/// A scale or zero point as a constant, since integer layers are built for its values.
ValueId parameter(Translation& node, int position) {
  ValueId value = node.optional(position);
  if (value == kAbsent) return value;
  if (!node.graph.value(value).isConstant) value = node.constant(node.target.known(value));
  return isFloat(node.dtype(value)) ? node.cast(value, DType::Float32) : value;
}

/// The real values of the input at `position`, which its scale and zero point follow.
ValueId real(Translation& node, int position, int axis = 1) {
  return node.add(
      "DequantizeLinear",
      {node.input(position), parameter(node, position + 1), parameter(node, position + 2)},
      {{"axis", axis}});
}

/// The codes of `y`, for the scale at `position` and the zero point after it.
Values codes(Translation& node, ValueId y, int position) {
  Attributes settings;
  if (!node.has(position + 1)) settings["output_dtype"] = nameOf(node.dtype(node.input(0)));
  return {node.add("QuantizeLinear", {y, parameter(node, position), parameter(node, position + 1)},
                   settings)};
}

/// The real values of a product's integer bias, which is in units of both scales.
ValueId realBias(Translation& node, int position) {
  if (!node.has(position)) return kAbsent;
  const ValueId scale = node.add("Mul", {parameter(node, 1), parameter(node, 4)});
  return node.add("DequantizeLinear", {node.input(position), scale}, {{"axis", -1}});
}

Values linearConv(Translation& node) {
  return codes(node, addConv(node, real(node, 0), real(node, 3, 0), realBias(node, 8)), 6);
}

Values linearMatMul(Translation& node) {
  return codes(node, node.add("MatMul", {real(node, 0, -2), real(node, 3, -1)}), 6);
}

Values linearGemm(Translation& node) {
  const ValueId weights = real(node, 3, node.attributes.flag("transB") ? 0 : 1);
  node.attributes["beta"] = node.attributes.real("alpha", 1);
  const ValueId y = node.add("Gemm", {real(node, 0), weights, realBias(node, 6)}, node.attributes);
  return node.has(7) ? codes(node, y, 7) : Values{y};
}

/// "Add" for com.microsoft.QLinearAdd.
std::string plainName(const Translation& node) {
  return node.op.substr(std::string_view("com.microsoft.QLinear").size());
}

Values linearBinary(Translation& node) {
  return codes(node, node.add(plainName(node), {real(node, 0), real(node, 3)}), 6);
}

Values linearUnary(Translation& node) {
  return codes(node, node.add(plainName(node), {real(node, 0)}, node.attributes), 3);
}

Values linearPool(Translation& node) {
  require(!node.attributes.flag("channels_last"), "channels_last is not supported");
  const auto add = plainName(node) == "AveragePool" ? addPool : addGlobalPool;
  return codes(node, add(node, "AveragePool", real(node, 0)), 3);
}

Values linearSoftmax(Translation& node) {
  node.attributes.try_emplace("axis", -1);
  const int64_t opset = node.attributes.integer("opset");
  return codes(node, addSoftmax(node, "Softmax", real(node, 0), opset), 3);
}

Values linearConcat(Translation& node) {
  Values parts;
  for (int i = 2; i < std::ssize(node.inputs); i += 3) parts.push_back(real(node, i));
  node.input(1);
  return codes(node, node.add("Concat", parts, node.attributes), 0);
}

/// ConvInteger and MatMulInteger.
Values integerProduct(Translation& node) {
  const bool isConv = node.op == "ConvInteger";
  const ValueId x = node.input(0), w = node.input(1);
  require(!isFloat(node.dtype(x)), "the input is {}; expected integers", nameOf(node.dtype(x)));
  Attributes zeroPoints;
  if (node.has(3)) zeroPoints["w_zero_point"] = node.integers(3);
  const auto multiply = [&](ValueId input) {
    return isConv ? addConv(node, input, w, kAbsent, zeroPoints)
                  : node.add("MatMul", {input, w}, zeroPoints);
  };
  if (!node.has(2)) return {multiply(x)};
  ValueId zero = node.input(2);
  const bool isScalar = product(node.dims(zero)) == 1;
  if (isScalar && node.target.peek(zero)) {
    zeroPoints["x_zero_point"] = node.integer(2);
    return {multiply(x)};
  }

  // The zero point is computed, or differs by row: (x - z) w = x w - z (1 w), and 1 w is constant.
  Dims ones = node.dims(x);
  require(!ones.empty() && (isScalar || !isConv), "the input is {}, and its zero point {}",
          toString(ones), toString(node.dims(zero)));
  std::fill(ones.begin(), isConv ? ones.begin() + 1 : ones.end() - 1, 1);
  if (isScalar) zero = node.reshape(zero, {});
  if (node.rank(zero) == 1) zero = node.add("Unsqueeze", {zero}, {{"axes", 1}});
  const double one = 1;
  const ValueId sums = multiply(x);
  const ValueId unit =
      multiply(node.filled(ones, Tensor::fromValues({{}, node.dtype(x)}, {&one, 1})));
  return {node.add("Sub", {sums, node.add("Mul", {unit, node.cast(zero, node.dtype(sums))})})};
}

constexpr std::string_view kConv = "auto_pad dilations group kernel_shape pads strides";

constexpr Row kRows[] = {
    {"ConvInteger", kConv, integerProduct},
    {"DequantizeLinear", "axis block_size output_dtype", convertLinear},
    {"DynamicQuantizeLinear"},
    {"MatMulInteger", "", integerProduct},
    {"QLinearConv", kConv, linearConv},
    {"QLinearMatMul", "", linearMatMul},
    {"QuantizeLinear", "axis block_size output_dtype precision saturate", convertLinear},
    {"com.microsoft.DequantizeLinear", "axis", convertLinear},
    {"com.microsoft.QGemm", "alpha transA transB", linearGemm},
    {"com.microsoft.QLinearAdd", "", linearBinary},
    {"com.microsoft.QLinearAveragePool",
     "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides", linearPool},
    {"com.microsoft.QLinearConcat", "axis", linearConcat},
    {"com.microsoft.QLinearGlobalAveragePool", "channels_last", linearPool},
    {"com.microsoft.QLinearLeakyRelu", "alpha", linearUnary},
    {"com.microsoft.QLinearMul", "", linearBinary},
    {"com.microsoft.QLinearSigmoid", "", linearUnary},
    {"com.microsoft.QLinearSoftmax", "axis opset", linearSoftmax},
    {"com.microsoft.QuantizeLinear", "axis", convertLinear},
};

}  // namespace

Rows quantizedRows() { return kRows; }

}  // namespace smaug::onnx
