#include <algorithm>
#include <cmath>

#include "core/vector.h"
#include "smaug/passes/evaluator.h"
#include "smaug/passes/passes.h"
#include "smaug/passes/recognize.h"
#include "smaug/passes/rewriter.h"

namespace smaug {
namespace {

/// The channel dimension of a layer's output, and the dimension of its weights that goes with it.
struct ChannelDims {
  int output, weights;
};

ValueId optionalInput(const Node& node, size_t position) {
  return position < node.inputs.size() ? node.inputs[position] : kAbsent;
}

std::optional<ChannelDims> channelDimsOf(const Graph& graph, const Node& layer) {
  const Attributes& attributes = layer.attributes;
  const int last = graph.type(layer.outputs[0]).shape.rank() - 1;
  if (layer.op == "Conv") return ChannelDims{attributes.flag("channels_last") ? last : 1, 0};
  if (layer.op == "ConvTranspose") {
    if (attributes.flag("channels_last")) return ChannelDims{last, 0};
    if (attributes.integer("group", 1) == 1) return ChannelDims{1, 1};
  }
  if (layer.op == "MatMul" && graph.dims(layer.inputs[1]).size() == 2)
    return ChannelDims{last, attributes.flag("trans_b") ? 0 : 1};
  if (layer.op == "Gemm" && attributes.real("beta", 1) == 1)
    return ChannelDims{1, attributes.flag("transB") ? 0 : 1};
  return std::nullopt;
}

/// A batch norm as y = x * factor + shift, for each channel.
struct LazyBatchNorm {
  TensorSource scale, bias, mean, variance;
  double epsilon;
  /// `variance` holds 1 / sqrt(variance + epsilon) already.
  bool isInverse;

  std::vector<double> factors() const {
    std::vector<double> result = scale().toDoubles();
    const std::vector<double> variances = variance().toDoubles();
    for (size_t c = 0; c < result.size(); ++c)
      result[c] *= isInverse ? variances[c] : 1 / std::sqrt(variances[c] + epsilon);
    return result;
  }

  /// `layerBias` is added to x first, unless it is null.
  std::vector<double> shifts(const TensorSource& layerBias) const {
    std::vector<double> result = bias().toDoubles();
    const std::vector<double> factor = factors(), means = mean().toDoubles();
    const std::vector<double> added =
        layerBias ? layerBias().toDoubles() : std::vector<double>(result.size());
    for (size_t c = 0; c < result.size(); ++c) result[c] += (added[c] - means[c]) * factor[c];
    return result;
  }
};

Tensor scaledAlong(const Tensor& weights, int dim, const std::vector<double>& factors) {
  Tensor scaled = Tensor::uninitialized(weights.type());
  const int64_t run = denseStrides(weights.dims())[dim], size = weights.size();
  const int64_t channels = std::ssize(factors);
  const double* factor = factors.data();
  const float* from = weights.data<float>();
  float* to = scaled.data<float>();
  vectorised([=] {
    for (int64_t at = 0; at < size;) {
      for (int64_t c = 0; c < channels; ++c, at += run) {
        const auto by = static_cast<float>(factor[c]);
        for (int64_t i = at; i < at + run; ++i) to[i] = from[i] * by;
      }
    }
  });
  return scaled;
}

class Simplifier {
 public:
  explicit Simplifier(const Graph& graph)
      : graph_(graph), uses_(countUses(graph)), followingNorm_(graph.nodes().size()) {}

  Graph run() {
    std::vector<bool> skipped(graph_.nodes().size());
    bool changes = false;
    // Backwards, so that a Pad is visited after all the convolutions that may take it in.
    for (auto i = std::ssize(graph_.nodes()) - 1; i >= 0; --i) {
      const Node& node = graph_.nodes()[i];
      if (!isLive(node, uses_)) {
        skipped[i] = changes = true;
      } else if (canFoldIntoLayer(node)) {
        followingNorm_[graph_.value(node.inputs[0]).producer] = &node;
        skipped[i] = changes = true;
      } else if (padsWithPadding(node)) {
        --uses_[node.inputs[0]];
        changes = true;
      }
    }
    if (!changes) return graph_;

    Rewriter rewriter(graph_);
    for (size_t i = 0; i < graph_.nodes().size(); ++i)
      if (!skipped[i]) rewrite(rewriter, graph_.nodes()[i], followingNorm_[i]);
    return rewriter.finish();
  }

 private:
  const Node* producerOf(ValueId value) const {
    const int producer = graph_.value(value).producer;
    return producer < 0 ? nullptr : &graph_.nodes()[producer];
  }

  /// The pads with which `conv` can read the input of the Pad before it instead.
  std::optional<Dims> padsWithPadding(const Node& conv) const {
    if (conv.op != "Conv") return std::nullopt;
    const Node* pad = producerOf(conv.inputs[0]);
    if (pad == nullptr || pad->op != "Pad" || pad->inputs.size() != 1) return std::nullopt;
    const Attributes& padding = pad->attributes;
    const TensorType& type = graph_.type(conv.inputs[0]);
    // A quantised convolution pads with the zero point, as Pad does when it is given no value.
    const bool fillsAlike = isFloat(type.dtype)
                                ? padding.real("value", 0) == 0
                                : conv.result && type.quantization && !padding.contains("value");
    if (!fillsAlike || padding.text("mode", "constant") != "constant" || padding.contains("axes"))
      return std::nullopt;

    const int rank = type.shape.rank(), spatial = rank - 2;
    const int first = conv.attributes.flag("channels_last") ? 1 : 2;
    const Dims added = padding.integers("pads");
    Dims pads = conv.attributes.integers("pads", Dims(size_t{2} * spatial));
    if (std::ssize(pads) != 2 * spatial) return std::nullopt;
    for (int i = 0; i < 2 * rank; ++i) {
      const int side = i / rank, dim = i % rank - first;
      if (added[i] == 0) continue;
      if (added[i] < 0 || dim < 0 || dim >= spatial || pads[side * spatial + dim] < 0)
        return std::nullopt;
      pads[side * spatial + dim] += added[i];
    }
    return pads;
  }

  /// Only fp32 weights are scaled. Narrower ones would be rounded again, and might underflow, so
  /// their batch norm stays a node, which is then fused into the layer's finish.
  bool canFoldIntoLayer(const Node& norm) const {
    if (norm.op != "BatchNormalization" || norm.outputs.size() != 1) return false;
    const ValueId x = norm.inputs[0];
    const Node* layer = producerOf(x);
    if (layer == nullptr || uses_[x] != 1 || layer->result) return false;
    const std::optional<ChannelDims> dims = channelDimsOf(graph_, *layer);
    const Shape& shape = graph_.type(x).shape;
    if (!dims || dims->output != normalizeAxis(norm.attributes.integer("axis", 1), shape.rank()))
      return false;

    const int64_t channels = shape[dims->output];
    const auto isChannelConstant = [&](ValueId id) {
      return graph_.value(id).isConstant && graph_.type(id).shape.size() == channels;
    };
    const Value& weights = graph_.value(layer->inputs[1]);
    const ValueId bias = optionalInput(*layer, 2);
    // Weights that layers share, or that are kept compressed, would take more room once scaled.
    return weights.isConstant && weights.type.dtype == DType::Float32 &&
           graph_.type(x).dtype == DType::Float32 && uses_[layer->inputs[1]] == 1 &&
           !weights.sparsity &&
           (bias == kAbsent || (isChannelConstant(bias) && graph_.dims(bias).size() == 1)) &&
           std::all_of(norm.inputs.begin() + 1, norm.inputs.end(), isChannelConstant);
  }

  TensorSource valuesOf(ValueId constant) {
    if (constant == kAbsent) return nullptr;
    if (graph_.value(constant).producer < 0) return graph_.value(constant).data;
    if (!kept_) kept_ = std::make_shared<const Graph>(graph_);
    return [graph = kept_, constant] { return Evaluator(*graph).compute(constant); };
  }

  /// The weights and the bias with which `layer` also does the work of `norm`.
  std::pair<ValueId, ValueId> foldedConstants(Graph& target, const Node& layer, const Node& norm) {
    const auto lazy = std::make_shared<const LazyBatchNorm>(
        LazyBatchNorm{valuesOf(norm.inputs[1]), valuesOf(norm.inputs[2]), valuesOf(norm.inputs[3]),
                      valuesOf(norm.inputs[4]), norm.attributes.real("epsilon", 1e-5),
                      norm.attributes.flag("inverse_deviation")});
    const Value& weights = graph_.value(layer.inputs[1]);
    const int dim = channelDimsOf(graph_, layer)->weights;
    const TensorType biasType{{weights.type.shape[dim]}};
    return {target.addConstant(weights.name, weights.type,
                               [lazy, dim, values = valuesOf(layer.inputs[1])] {
                                 return scaledAlong(values(), dim, lazy->factors());
                               }),
            target.addConstant(layer.name + ".bias", biasType,
                               [lazy, biasType, bias = valuesOf(optionalInput(layer, 2))] {
                                 return Tensor::fromValues(biasType, lazy->shifts(bias));
                               })};
  }

  void rewrite(Rewriter& rewriter, const Node& original, const Node* norm) {
    Node node = original;
    if (std::optional<Dims> pads = padsWithPadding(original)) {
      const Node& pad = *producerOf(original.inputs[0]);
      node.inputs[0] = pad.inputs[0];
      node.attributes["pads"] = std::move(*pads);
      if (!isLive(pad, uses_)) node.covers = joined(coveredBy(pad), coveredBy(original));
    }
    if (norm == nullptr) return rewriter.copy(node);

    const auto [weights, bias] = foldedConstants(rewriter.target(), original, *norm);
    node.inputs = {rewriter[node.inputs[0]], weights, bias};
    node.covers = joined(coveredBy(node), coveredBy(*norm));
    node.outputs.clear();
    rewriter.add(std::move(node), norm->outputs);
  }

  static std::vector<std::string> joined(std::vector<std::string> names,
                                         const std::vector<std::string>& more) {
    names.insert(names.end(), more.begin(), more.end());
    return names;
  }

  const Graph& graph_;
  std::vector<int> uses_;
  /// For each node, the batch norm that it takes in, or null.
  std::vector<const Node*> followingNorm_;
  /// A copy of the graph, from which computed constants are evaluated later.
  std::shared_ptr<const Graph> kept_;
};

}  // namespace

Graph dropDeadNodes(const Graph& graph) {
  const std::vector<int> uses = countUses(graph);
  const auto live = [&](const Node& node) { return isLive(node, uses); };
  if (std::ranges::all_of(graph.nodes(), live)) return graph;
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes())
    if (live(node)) rewriter.copy(node);
  return rewriter.finish();
}

Graph simplify(const Graph& graph) { return recognizeComposites(Simplifier(graph).run()); }

}  // namespace smaug
