#pragma once

#include <array>
#include <filesystem>

#include "core/graph.h"

namespace smaug {

/// Rows, then columns.
using RowsCols = std::array<int64_t, 2>;

/// How a window moves over an image. Each side of an axis gets the same padding.
struct Sliding {
  RowsCols pad{0, 0};
  RowsCols stride{1, 1};
};

/// A square convolution whose weights the builder makes.
struct ConvLayer {
  int64_t channels = 1;
  int64_t kernel = 3;
  int64_t stride = 1;
  int64_t pad = kernel / 2;
  int64_t groups = 1;
  bool bias = true;
};

/// Maps a file of little-endian row-major elements without a header, as HPVM's `.bin` files are.
TensorSource rawFileSource(const std::filesystem::path& file, const TensorType& type);

/// Builds a graph node by node. Each call checks its operands and returns the new value.
/// Images are NCHW. An empty name is taken from the operator, and a repeated one gets a suffix.
///
///     Builder b("tiny");
///     ValueId x = b.input("image", {1, 3, 32, 32});
///     x = b.relu(b.convLayer(x, {.channels = 16}));
///     Graph graph = b.finish({b.denseLayer(b.flatten(x), 10)});
class Builder {
 public:
  /// Builders with the same seed and the same calls make the same weights.
  explicit Builder(std::string name = "network", uint64_t seed = 1);

  /// The graph so far.
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }
  Dims dims(ValueId x) const { return graph_.dims(x); }
  DType dtype(ValueId x) const { return graph_.type(x).dtype; }
  /// Adds `outputs` to any that the graph has, and returns it.
  Graph finish(const std::vector<ValueId>& outputs = {});

  // Tensors. Those that are seeded or in a file are made only when values are computed.

  ValueId input(std::string name, Dims dims, DType dtype = DType::Float32);
  ValueId constant(Tensor tensor, std::string name = {});
  ValueId scalar(double value, DType dtype = DType::Float32);
  /// Seeded values, uniform in [low, high].
  ValueId random(TensorType type, double low, double high, std::string name = {});
  /// See rawFileSource.
  ValueId rawWeights(const std::filesystem::path& file, TensorType type, std::string name = {});
  /// What `random` gives, as the default values of an input, say.
  TensorSource randomSource(const TensorType& type, double low, double high);

  /// Any registered operator; returns its first output.
  ValueId op(std::string op, std::vector<ValueId> inputs, Attributes attributes = {},
             std::string name = {});
  ValueId reshape(ValueId x, Dims dims, std::string name = {});
  ValueId transpose(ValueId x, Dims order, std::string name = {});
  /// [N, everything else].
  ValueId flatten(ValueId x, std::string name = {});

  // HPVM's thirteen tensor operations.

  /// Dimensions of size one are broadcast.
  ValueId add(ValueId x, ValueId bias, std::string name = {});
  /// The matrix product of x as [N, K] and weights [K, M] or [1, 1, K, M]. Weights of four
  /// dimensions give [N, M, 1, 1], and those of two give [N, M].
  ValueId mul(ValueId x, ValueId weights, std::string name = {});
  ValueId relu(ValueId x, std::string name = {});
  ValueId clippedRelu(ValueId x, double min = 0, double max = 6, std::string name = {});
  ValueId tanh(ValueId x, std::string name = {});
  ValueId sigmoid(ValueId x, std::string name = {});
  /// Over the channels.
  ValueId softmax(ValueId x, std::string name = {});
  /// `filter` is [outputs, channels, rows, columns].
  ValueId convolution(ValueId x, ValueId filter, Sliding sliding = {}, std::string name = {});
  /// `filter` is [outputs, channels / groups, rows, columns], which gives the number of groups.
  ValueId groupConvolution(ValueId x, ValueId filter, Sliding sliding = {}, std::string name = {});
  /// The parameters have one element for each channel, in any shape.
  ValueId batchNorm(ValueId x, ValueId gamma, ValueId beta, ValueId mean, ValueId variance,
                    double epsilon = 1e-3, std::string name = {});
  /// Pools leave the padding out, also from the mean's count.
  ValueId poolMax(ValueId x, RowsCols window, Sliding sliding = {}, std::string name = {});
  ValueId poolMin(ValueId x, RowsCols window, Sliding sliding = {}, std::string name = {});
  ValueId poolMean(ValueId x, RowsCols window, Sliding sliding = {}, std::string name = {});

  // Layers with seeded weights of x's type, scaled so that activations keep their size.

  ValueId convLayer(ValueId x, const ConvLayer& layer, std::string name = {});
  /// Maps the last dimension to `outputs`.
  ValueId denseLayer(ValueId x, int64_t outputs, bool bias = true, std::string name = {});
  /// `gain` is the mean of its scales.
  ValueId batchNormLayer(ValueId x, double gain = 1, std::string name = {});

  // The same weights alone: the operands that follow x in a Conv, MatMul or BatchNormalization.

  std::vector<ValueId> convWeights(ValueId x, int64_t channels, const Dims& kernel, int64_t groups,
                                   bool bias, const std::string& name);
  std::vector<ValueId> denseWeights(ValueId x, int64_t outputs, bool bias, const std::string& name);
  std::vector<ValueId> batchNormWeights(ValueId x, double gain, const std::string& name);

 private:
  ValueId slide(std::string op, std::vector<ValueId> inputs, Sliding sliding, Attributes attributes,
                std::string name);
  Dims imageDims(ValueId x) const;

  Graph graph_;
  uint64_t nextSeed_;
};

}  // namespace smaug
