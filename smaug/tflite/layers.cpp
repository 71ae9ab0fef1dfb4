// Convolutions, matrix products, pools and normalisations.

#include "smaug/tflite/translation.h"

namespace smaug::tflite {
namespace {

using enum fb::Builtin;

void requirePositive(const Dims& values, std::string_view what) {
  require(std::ranges::min(values) > 0, "the {} are {}; expected 1 or more", what,
          toString(values));
}

/// The beginnings, then the ends. Of an odd total, the extra element goes at the end.
Dims padsFor(fb::Padding padding, const Dims& image, const Dims& kernel, const Dims& strides,
             const Dims& dilations = {1, 1}) {
  requirePositive(strides, "strides");
  requirePositive(dilations, "dilations");
  requirePositive(kernel, "window's sizes");
  require(padding == fb::Padding::Same || padding == fb::Padding::Valid,
          "the padding {} is unknown", int(padding));
  Dims pads(4);
  for (int dim = 0; dim < 2 && padding == fb::Padding::Same; ++dim) {
    const int64_t size = image[1 + dim], reach = product({kernel[dim] - 1, dilations[dim]}) + 1;
    const int64_t total =
        std::max<int64_t>((ceilDiv(size, strides[dim]) - 1) * strides[dim] + reach - size, 0);
    pads[dim] = total / 2;
    pads[2 + dim] = total - total / 2;
  }
  return pads;
}

bool isHybrid(const Translation& t, ValueId x, ValueId weights) {
  return isFloat(t.graph.type(x).dtype) && !isFloat(t.graph.type(weights).dtype);
}

void requireScalesAlong(const Translation& t, int position, int dim) {
  const QuantizationPtr quantization = t.type(position).quantization;
  if (quantization && quantization->perChannel())
    require(quantization->axis == dim, "the weights' scales follow dimension {}; expected {}",
            quantization->axis, dim);
}

/// A float or an integer product. `biasType` is what the options say of the sums of int16 inputs.
ValueId addProduct(Translation& t, const char* kind, const Values& operands, Attributes attributes,
                   fb::Activation activation, fb::Type biasType = {}) {
  const TensorType x = t.graph.type(operands[0]);
  if (isFloat(x.dtype)) return t.activate(t.add(kind, operands, std::move(attributes)), activation);
  require(t.result().quantization != nullptr, "the input is {}, but the result has no scale",
          nameOf(x.dtype));
  if (x.dtype == DType::UInt8) attributes["fp32_scale_product"] = 1;
  const bool narrowBias = operands[2] != kAbsent && t.graph.type(operands[2]).dtype == DType::Int32;
  if (narrowBias || biasType == fb::Type::INT32) attributes.try_emplace("rounding", "double");
  return t.add(kind, operands, withBounds(std::move(attributes), activation), t.result());
}

/// `weights` are [outputs, height, width, inputs of a group].
template <class Options>
ValueId addConvolution(Translation& t, const Options& options, ValueId weights, bool asymmetric,
                       fb::Type biasType = {}) {
  const Dims x = t.dims(0, 4), w = t.graph.dims(weights);
  const Dims strides{options.stride_h(), options.stride_w()},
      dilations{options.dilation_h(), options.dilation_w()};
  require(w[3] > 0 && x[3] % w[3] == 0, "the weights take {} channels; expected a divisor of {}",
          w[3], x[3]);
  Attributes attributes{{"strides", strides},
                        {"dilations", dilations},
                        {"group", x[3] / w[3]},
                        {"pads", padsFor(options.padding(), x, {w[1], w[2]}, strides, dilations)}};
  const Values operands{t.input(0), weights, t.optional(2)};
  if (isHybrid(t, operands[0], weights)) {
    attributes["asymmetric"] = asymmetric;
    return t.activate(t.add("HybridConv", operands, attributes), options.activation());
  }
  attributes["channels_last"] = 1;
  return addProduct(t, "Conv", operands, attributes, options.activation(), biasType);
}

Values convolution(Translation& t) {
  t.dims(1, 4);
  requireScalesAlong(t, 1, 0);
  const QuantizationPtr quantization = t.type(1).quantization;
  const bool scalesDiffer = quantization && std::ranges::min(quantization->scales) !=
                                                std::ranges::max(quantization->scales);
  const auto& options = t.options<fb::Conv>();
  return {addConvolution(t, options, t.input(1), scalesDiffer, options.bias_type())};
}

Values depthwiseConvolution(Translation& t) {
  require(t.dims(1, 4)[0] == 1, "the weights are {}; expected a first size of 1",
          toString(t.dims(1)));
  requireScalesAlong(t, 1, 3);
  const ValueId weights = t.add("Transpose", {t.input(1)}, {{"perm", Dims{3, 1, 2, 0}}});
  return {addConvolution(t, t.options<fb::DepthwiseConv>(), weights, true)};
}

/// Its inputs are the result's shape, the weights, the data and the bias.
Values transposedConvolution(Translation& t) {
  const auto& options = t.options<fb::TransposeConv>();
  const Dims y = t.integers(0, 4), w = t.dims(1, 4), x = t.dims(2, 4);
  require(!isHybrid(t, t.input(2), t.input(1)), "quantised weights need a quantised input");
  require(product(y) > 0 && y[3] == w[0], "the result is to be {}; expected {} channels",
          toString(y), w[0]);
  requireScalesAlong(t, 1, 0);
  const Dims strides{options.stride_h(), options.stride_w()};
  Dims pads = padsFor(options.padding(), y, {w[1], w[2]}, strides);
  for (int dim = 0; dim < 2; ++dim)
    pads[2 + dim] =
        product({x[1 + dim], strides[dim]}) - strides[dim] + w[1 + dim] - pads[dim] - y[1 + dim];
  return {addProduct(t, "ConvTranspose", {t.input(2), t.input(1), t.optional(3)},
                     {{"strides", strides}, {"pads", pads}, {"channels_last", 1}},
                     options.activation(), options.bias_type())};
}

Values fullyConnected(Translation& t) {
  const auto& options = t.options<fb::FullyConnected>();
  require(!options.is_shuffled(), "shuffled weights are not supported");
  const Dims w = t.dims(1, 2);
  Dims dims = t.dims(0);
  require(w[1] > 0 && product(dims) % w[1] == 0 &&
              (!options.keep_dims() || (!dims.empty() && dims.back() == w[1])),
          "the input is {}; expected rows of {}", toString(dims), w[1]);
  requireScalesAlong(t, 1, 0);
  if (!options.keep_dims() || dims.size() == 1) dims = {product(dims) / w[1], w[1]};
  const Values operands{t.reshape(t.input(0), dims), t.input(1), t.optional(2)};

  ValueId y = kAbsent;
  Attributes attributes{{"trans_b", 1}};
  if (isHybrid(t, operands[0], operands[1])) {
    attributes["asymmetric"] = options.asymmetric();
    y = t.activate(t.add("HybridMatMul", operands, attributes), options.activation());
  } else {
    if (t.isQuantized(1)) {
      const bool inFloat = t.load.litertRounding && !t.graph.value(operands[1]).sparsity;
      if (inFloat) attributes["rounding"] = "float64";
      attributes["fp32_scale_product"] = !inFloat && !t.type(1).quantization->perChannel();
    }
    y = addProduct(t, "MatMul", operands, attributes, options.activation(), options.bias_type());
  }
  return {options.keep_dims() && t.dims(0).size() == 1 ? t.reshape(y, {w[0]}) : y};
}

Values batchMatMul(Translation& t) {
  const auto& options = t.options<fb::BatchMatMul>();
  const Values operands{t.input(0), t.input(1), kAbsent};
  Attributes attributes{{"trans_a", options.transpose_a()}, {"trans_b", options.transpose_b()}};
  if (isHybrid(t, operands[0], operands[1])) {
    attributes["asymmetric"] = options.asymmetric();
    return {t.add("HybridMatMul", operands, attributes)};
  }
  if (t.result().dtype == DType::Int32) {
    for (const int position : {0, 1})
      if (t.isQuantized(position))
        attributes[position == 0 ? "x_zero_point" : "w_zero_point"] =
            t.type(position).quantization->zeroPoints;
    return {t.add("MatMul", operands, attributes)};
  }
  requireScalesAlong(t, 1, t.type(1).shape.rank() - (options.transpose_b() ? 2 : 1));
  if (t.isQuantized()) attributes["fp32_scale_product"] = 1;
  return {addProduct(t, "MatMul", operands, attributes, fb::Activation::None)};
}

Attributes poolWindow(const Translation& t) {
  const auto& options = t.options<fb::Pool>();
  const Dims kernel{options.height(), options.width()},
      strides{options.stride_h(), options.stride_w()};
  return {{"kernel_shape", kernel},
          {"strides", strides},
          {"channels_last", 1},
          {"pads", padsFor(options.padding(), t.dims(0, 4), kernel, strides)}};
}

Values averagePool(Translation& t) {
  const fb::Activation activation = t.options<fb::Pool>().activation();
  if (t.isQuantized())
    return {t.add("QuantizedAveragePool", {t.input(0)}, withBounds(poolWindow(t), activation),
                  t.result())};
  return {t.activate(t.add("AveragePool", {t.input(0)}, poolWindow(t)), activation)};
}

Values maxPool(Translation& t) {
  return {t.activate(t.add("MaxPool", {t.input(0)}, poolWindow(t)),
                     t.options<fb::Pool>().activation())};
}

Values l2Pool(Translation& t) {
  const ValueId mean =
      t.add("AveragePool", {t.add("Mul", {t.input(0), t.input(0)})}, poolWindow(t));
  return {t.activate(t.add("Sqrt", {mean}), t.options<fb::Pool>().activation())};
}

Values softmax(Translation& t) {
  const float beta = t.options<fb::Softmax>().beta();
  ValueId x = t.input(0);
  if (t.isQuantized()) return {t.add("QuantizedSoftmax", {x}, {{"beta", beta}}, t.result())};
  if (beta != 1) x = t.add("Mul", {x, t.scalar(beta, DType::Float32)});
  return {t.add("Softmax", {x}, {{"axis", -1}})};
}

Values l2Normalization(Translation& t) {
  if (t.isQuantized()) return t.addAll("QuantizedL2Normalization", {t.input(0)}, {}, t.result());
  const ValueId norm = t.add("ReduceL2", {t.input(0)}, {{"axes", -1}});
  const ValueId y = t.add("Div", {t.input(0), t.add("Clip", {norm}, {{"min", 1e-6}})});
  return {t.activate(y, t.options<fb::L2Norm>().activation())};
}

Values localResponseNormalization(Translation& t) {
  const auto& options = t.options<fb::LocalResponseNorm>();
  const int64_t size = 2 * int64_t{options.radius()} + 1;
  return {t.add("LRN", {t.input(0)},
                {{"size", size},
                 {"alpha", double{options.alpha()} * double(size)},
                 {"beta", options.beta()},
                 {"bias", options.bias()},
                 {"axis", -1}})};
}

}  // namespace

std::vector<Rule> layerRules() {
  return {
      {CONV_2D, convolution},
      {DEPTHWISE_CONV_2D, depthwiseConvolution},
      {TRANSPOSE_CONV, transposedConvolution},
      {FULLY_CONNECTED, fullyConnected},
      {BATCH_MATMUL, batchMatMul},
      {AVERAGE_POOL_2D, averagePool},
      {MAX_POOL_2D, maxPool},
      {L2_POOL_2D, l2Pool, false},
      {SOFTMAX, softmax},
      {LOG_SOFTMAX,
       [](Translation& t) {
         return t.addAll("LogSoftmax", {t.input(0)}, {{"axis", -1}});
       },
       false},
      {L2_NORMALIZATION, l2Normalization},
      {LOCAL_RESPONSE_NORMALIZATION, localResponseNormalization, false},
  };
}

}  // namespace smaug::tflite
