#include "smaug/builder.h"

#include <cmath>

#include "core/files.h"

namespace smaug {
namespace {

std::string orElse(std::string name, std::string_view fallback) {
  return name.empty() ? std::string(fallback) : std::move(name);
}

std::vector<ValueId> prepended(ValueId x, std::vector<ValueId> others) {
  others.insert(others.begin(), x);
  return others;
}

Attributes windowOf(RowsCols window) { return {{"kernel_shape", Dims{window[0], window[1]}}}; }

}  // namespace

TensorSource rawFileSource(const std::filesystem::path& file, const TensorType& type) {
  require(type.dtype != DType::Bool, "{}: bool tensors cannot be read from a raw file",
          file.string());
  const FileBytes bytes = readFile(file);
  const int64_t expected = type.shape.size() * bytesOf(type.dtype);
  require(bytes.size == expected, "{}: has {} bytes; {} takes {}", file.string(), bytes.size,
          toString(type), expected);
  return [=] {
    requireUnchanged(bytes.data);
    return Tensor::copyOf(type, bytes.data.get());
  };
}

Builder::Builder(std::string name, uint64_t seed) : nextSeed_(seed << 32) {
  graph_.name = std::move(name);
}

Graph Builder::finish(const std::vector<ValueId>& outputs) {
  for (const ValueId output : outputs) graph_.addOutput(output);
  require(!graph_.outputs().empty(), "the graph '{}' has no output", graph_.name);
  return std::move(graph_);
}

ValueId Builder::input(std::string name, Dims dims, DType dtype) {
  return graph_.addInput(std::move(name), {std::move(dims), dtype});
}

ValueId Builder::constant(Tensor tensor, std::string name) {
  return graph_.addConstant(orElse(std::move(name), "constant"), std::move(tensor));
}

ValueId Builder::scalar(double value, DType dtype) {
  return constant(Tensor::fromValues({Dims{}, dtype}, {&value, 1}));
}

ValueId Builder::random(TensorType type, double low, double high, std::string name) {
  return graph_.addConstant(orElse(std::move(name), "weights"), type,
                            randomSource(type, low, high));
}

ValueId Builder::rawWeights(const std::filesystem::path& file, TensorType type, std::string name) {
  return graph_.addConstant(orElse(std::move(name), file.stem().string()), type,
                            rawFileSource(file, type));
}

TensorSource Builder::randomSource(const TensorType& type, double low, double high) {
  require(low <= high && std::isfinite(high - low), "cannot draw values from [{}, {}]", low, high);
  return [=, seed = nextSeed_++] { return randomTensor(type, seed, low, high); };
}

ValueId Builder::op(std::string op, std::vector<ValueId> inputs, Attributes attributes,
                    std::string name) {
  return graph_.add(std::move(op), std::move(inputs), std::move(attributes), std::move(name));
}

ValueId Builder::reshape(ValueId x, Dims dims, std::string name) {
  return op("Reshape", {x}, {{"shape", std::move(dims)}}, std::move(name));
}

ValueId Builder::transpose(ValueId x, Dims order, std::string name) {
  return op("Transpose", {x}, {{"perm", std::move(order)}}, std::move(name));
}

ValueId Builder::flatten(ValueId x, std::string name) {
  return op("Flatten", {x}, {{"axis", 1}}, std::move(name));
}

ValueId Builder::add(ValueId x, ValueId bias, std::string name) {
  return op("Add", {x, bias}, {}, std::move(name));
}

ValueId Builder::mul(ValueId x, ValueId weights, std::string name) {
  const Dims given = dims(weights);
  const bool isImage = given.size() == 4 && given[0] == 1 && given[1] == 1;
  require(isImage || given.size() == 2, "mul: the weights are {}; expected KxM or 1x1xKxM",
          toString(given));
  if (dims(x).size() != 2) x = flatten(x);
  if (!isImage) return op("MatMul", {x, weights}, {}, std::move(name));
  const ValueId y = op("MatMul", {x, reshape(weights, {given[2], given[3]})}, {}, std::move(name));
  return reshape(y, {dims(y)[0], given[3], 1, 1});
}

ValueId Builder::relu(ValueId x, std::string name) { return op("Relu", {x}, {}, std::move(name)); }

ValueId Builder::clippedRelu(ValueId x, double min, double max, std::string name) {
  return op("Clip", {x}, {{"min", min}, {"max", max}}, std::move(name));
}

ValueId Builder::tanh(ValueId x, std::string name) { return op("Tanh", {x}, {}, std::move(name)); }

ValueId Builder::sigmoid(ValueId x, std::string name) {
  return op("Sigmoid", {x}, {}, std::move(name));
}

ValueId Builder::softmax(ValueId x, std::string name) {
  return op("Softmax", {x}, {{"axis", 1}}, std::move(name));
}

ValueId Builder::convolution(ValueId x, ValueId filter, Sliding sliding, std::string name) {
  return slide("Conv", {x, filter}, sliding, {}, std::move(name));
}

ValueId Builder::groupConvolution(ValueId x, ValueId filter, Sliding sliding, std::string name) {
  const int64_t channels = imageDims(x)[1], perGroup = imageDims(filter)[1];
  require(perGroup > 0 && channels % perGroup == 0,
          "group convolution: {} channels cannot be cut into the filter's groups of {}", channels,
          perGroup);
  return slide("Conv", {x, filter}, sliding, {{"group", channels / perGroup}}, std::move(name));
}

ValueId Builder::batchNorm(ValueId x, ValueId gamma, ValueId beta, ValueId mean, ValueId variance,
                           double epsilon, std::string name) {
  return op("BatchNormalization", {x, gamma, beta, mean, variance}, {{"epsilon", epsilon}},
            std::move(name));
}

ValueId Builder::poolMax(ValueId x, RowsCols window, Sliding sliding, std::string name) {
  return slide("MaxPool", {x}, sliding, windowOf(window), std::move(name));
}

ValueId Builder::poolMin(ValueId x, RowsCols window, Sliding sliding, std::string name) {
  return slide("MinPool", {x}, sliding, windowOf(window), std::move(name));
}

ValueId Builder::poolMean(ValueId x, RowsCols window, Sliding sliding, std::string name) {
  return slide("AveragePool", {x}, sliding, windowOf(window), std::move(name));
}

ValueId Builder::convLayer(ValueId x, const ConvLayer& layer, std::string name) {
  name = orElse(std::move(name), "conv");
  const std::vector<ValueId> weights =
      convWeights(x, layer.channels, {layer.kernel, layer.kernel}, layer.groups, layer.bias, name);
  return slide("Conv", prepended(x, weights),
               {{layer.pad, layer.pad}, {layer.stride, layer.stride}}, {{"group", layer.groups}},
               std::move(name));
}

ValueId Builder::denseLayer(ValueId x, int64_t outputs, bool bias, std::string name) {
  name = orElse(std::move(name), "dense");
  return op("MatMul", prepended(x, denseWeights(x, outputs, bias, name)), {}, name);
}

ValueId Builder::batchNormLayer(ValueId x, double gain, std::string name) {
  name = orElse(std::move(name), "batch_norm");
  return op("BatchNormalization", prepended(x, batchNormWeights(x, gain, name)), {}, name);
}

std::vector<ValueId> Builder::convWeights(ValueId x, int64_t channels, const Dims& kernel,
                                          int64_t groups, bool bias, const std::string& name) {
  const Dims given = dims(x);
  require(given.size() == kernel.size() + 2 && product(kernel) > 0,
          "node '{}': a kernel of {} does not suit an input of {}", name, toString(kernel),
          toString(given));
  require(channels > 0 && groups > 0 && given[1] > 0 && given[1] % groups == 0,
          "node '{}': cannot map {} channels to {} in {} groups", name, given[1], channels, groups);
  Dims filter{channels, given[1] / groups};
  filter.insert(filter.end(), kernel.begin(), kernel.end());
  // A variance of 2 / fan-in makes up for the half that a ReLU removes (He et al., 2015).
  const int64_t fanIn = product(filter) / channels;
  const double bound = std::sqrt(6.0 / static_cast<double>(fanIn));
  std::vector weights{random({filter, dtype(x)}, -bound, bound, name + ".weight")};
  if (bias) weights.push_back(random({{channels}, dtype(x)}, -0.1, 0.1, name + ".bias"));
  return weights;
}

std::vector<ValueId> Builder::denseWeights(ValueId x, int64_t outputs, bool bias,
                                           const std::string& name) {
  const Dims given = dims(x);
  require(!given.empty() && given.back() > 0 && outputs > 0,
          "node '{}': cannot map {} to {} outputs", name, toString(given), outputs);
  const double bound = std::sqrt(3.0 / static_cast<double>(given.back()));
  std::vector weights{random({{given.back(), outputs}, dtype(x)}, -bound, bound, name + ".weight")};
  if (bias) weights.push_back(random({{outputs}, dtype(x)}, -0.1, 0.1, name + ".bias"));
  return weights;
}

std::vector<ValueId> Builder::batchNormWeights(ValueId x, double gain, const std::string& name) {
  require(dims(x).size() >= 2, "node '{}': {} has no channels", name, toString(dims(x)));
  const TensorType type{{dims(x)[1]}, dtype(x)};
  return {random(type, 0.8 * gain, 1.2 * gain, name + ".gamma"),
          random(type, -0.1, 0.1, name + ".beta"), random(type, -0.1, 0.1, name + ".mean"),
          random(type, 0.8, 1.2, name + ".variance")};
}

ValueId Builder::slide(std::string op, std::vector<ValueId> inputs, Sliding sliding,
                       Attributes attributes, std::string name) {
  const auto [rows, cols] = sliding.pad;
  attributes["pads"] = Dims{rows, cols, rows, cols};
  attributes["strides"] = Dims{sliding.stride[0], sliding.stride[1]};
  return graph_.add(std::move(op), std::move(inputs), std::move(attributes), std::move(name));
}

Dims Builder::imageDims(ValueId x) const {
  require(dims(x).size() == 4, "'{}' is {}; expected four dimensions", graph_.value(x).name,
          toString(dims(x)));
  return dims(x);
}

}  // namespace smaug
