#include "smaug/passes/integer_layers.h"

#include <cmath>
#include <set>

#include "smaug/packed.h"
#include "smaug/passes/coded_rewriter.h"
#include "smaug/passes/emitter.h"

namespace smaug {
namespace {

/// A float product on its way to becoming an integer one.
struct Layer {
  const Node& original;
  /// The dimensions of the output channels. The weights may have none (-1).
  int weightAxis, outputAxis;
  Node integer = original;
  QuantizationPtr x, w;
  /// Its weights are missing, so it is only ever timed, and any scales will do.
  bool isOnlyTimed = false;
  /// A bias of the source that could not join the integer sums.
  ValueId floatBias = kAbsent;

  void cover(const Node& node) {
    std::ranges::copy(coveredBy(node), std::back_inserter(integer.covers));
  }
  std::vector<float> sumScales() const {
    std::vector<float> scales = w->scales;
    for (float& scale : scales) scale *= x->scales[0];
    return scales;
  }
};

std::optional<Layer> asLayer(const Graph& graph, const Node& node) {
  const Attributes& attributes = node.attributes;
  if (node.op == "Conv") return Layer{node, 0, 1};
  if (node.op == "ConvTranspose")
    return Layer{node, attributes.integer("group", 1) == 1 ? 1 : -1, 1};
  if (node.op == "MatMul" && attributes.empty()) {
    const int rank = graph.type(node.inputs[1]).shape.rank();
    return Layer{node, rank > 1 ? rank - 1 : -1, -1};
  }
  if (node.op != "Gemm" || attributes.real("alpha", 1) != 1 || attributes.real("beta", 1) != 1)
    return {};
  Layer layer{node, attributes.flag("transB") ? 0 : 1, -1};
  layer.integer.op = "MatMul";
  layer.integer.attributes = {{"trans_a", attributes.flag("transA")},
                              {"trans_b", attributes.flag("transB")}};
  return layer;
}

class IntegerLayers {
 public:
  explicit IntegerLayers(const Graph& graph)
      : graph_(graph), uses_(countUses(graph)), readers_(graph.values().size()), rewriter_(graph) {
    for (const Node& node : graph.nodes())
      for (const ValueId input : node.inputs)
        if (input != kAbsent && uses_[input] == 1 && isLive(node, uses_)) readers_[input] = &node;
  }

  Graph run() {
    for (const Node& node : graph_.nodes()) {
      if (!isLive(node, uses_) || done_.contains(&node)) continue;
      if (rewriter_.keepCoded(node) || multiply(node) || average(node) || concat(node)) continue;
      if (node.op == "QuantizeLinear") {
        rewriter_.replace(node.outputs[0], rewriter_.quantize(node, node.inputs[0]));
      } else {
        rewriter_.copyOnReals(node);
      }
    }
    for (const ValueId output : graph_.outputs()) rewriter_.replace(output, rewriter_.real(output));
    return rewriter_.finish();
  }

 private:
  ValueId add(Node node) { return rewriter_.target().addNode(std::move(node))[0]; }

  /// Adds the nodes that help `owner`'s replacement.
  Emitter helping(const Node& owner) {
    return {rewriter_.target(), owner.name, coveredBy(owner), owner.op};
  }

  /// A view of `codes` that carries `meaning`, or none.
  ValueId readAs(const Node& owner, ValueId codes, QuantizationPtr meaning) {
    const Element element{rewriter_.target().type(codes).dtype, std::move(meaning)};
    return helping(owner).add("AssumeQuantization", {codes}, {}, element);
  }

  /// The real values of integer `sums`, which stand for `node`'s output.
  ValueId scaled(const Node& node, ValueId sums, const std::vector<float>& scales, int axis,
                 int32_t zero = 0) {
    Graph& target = rewriter_.target();
    return helping(node).add(
        "DequantizeLinear",
        {sums, target.addConstant(node.name + ".scale", Tensor::of({std::ssize(scales)}, scales)),
         target.addConstant(node.name + ".zero", Tensor::of(Shape(), std::vector{zero}))},
        {{"axis", axis}, {"output_dtype", nameOf(graph_.type(node.outputs[0]).dtype)}});
  }

  /// The only reader of `node`'s output, if it quantises that with one scale that exists by now.
  const Node* quantizerOf(const Node& node) const {
    const Node* reader = readers_[node.outputs[0]];
    const auto exists = [&](ValueId id) {
      return graph_.value(id).isConstant && rewriter_.has(id);
    };
    const bool suits = reader != nullptr && reader->op == "QuantizeLinear" &&
                       rewriter_.isPerTensor(*reader) &&
                       std::all_of(reader->inputs.begin() + 1, reader->inputs.end(), exists);
    return suits ? reader : nullptr;
  }

  /// Quantises each part before they are joined, so that the whole is never stored as floats.
  bool concat(const Node& node) {
    const Node* quantizer = node.op == "Concat" ? quantizerOf(node) : nullptr;
    if (quantizer == nullptr) return false;
    Node joined = node;
    for (ValueId& part : joined.inputs) part = rewriter_.quantize(*quantizer, part);
    rewriter_.add(std::move(joined), quantizer->outputs);
    done_.insert(quantizer);
    return true;
  }

  /// An average over whole windows is a sum of codes, read with another scale.
  bool average(const Node& node) {
    const Coded* x = node.op == "AveragePool" ? rewriter_.coded(node.inputs[0]) : nullptr;
    if (x == nullptr || bitsOf(x->dtype) != 8 || node.attributes.flag("ceil_mode")) return false;
    const QuantizationPtr from = rewriter_.parameters(*x->meaning);
    const Dims pads = node.attributes.integers("pads", Dims{});
    const int64_t count = product(node.attributes.integers("kernel_shape"));
    if (!from || from->perChannel() || count > INT32_MAX / 256 || pads != Dims(pads.size()))
      return false;
    Node pool = node;
    pool.op = "SumPool";
    pool.inputs = {x->codes};
    pool.attributes.erase("count_include_pad");
    rewriter_.replace(node.outputs[0], scaled(node, add(pool), {from->scales[0] / float(count)}, 0,
                                              static_cast<int32_t>(from->zeroPoints[0] * count)));
    return true;
  }

  bool multiply(const Node& node) {
    std::optional<Layer> layer = asLayer(graph_, node);
    if (!layer || !readCodes(*layer)) return false;
    if (node.inputs.size() > 2) readBias(*layer, node.inputs[2]);
    return requantize(*layer) || dequantize(*layer);
  }

  QuantizationPtr parameters(const Layer& layer, const Node& conversion, int axis = 0) const {
    const QuantizationPtr given = rewriter_.parameters(conversion, axis);
    return given || !layer.isOnlyTimed ? given : makeQuantization({1}, {0});
  }

  bool readCodes(Layer& layer) const {
    const Coded* x = rewriter_.coded(layer.original.inputs[0]);
    const Coded* w = rewriter_.coded(layer.original.inputs[1]);
    if (x == nullptr || w == nullptr || bitsOf(x->dtype) > 16 || bitsOf(w->dtype) > 8 ||
        !rewriter_.isPerTensor(*x->meaning) ||
        !(rewriter_.isPerTensor(*w->meaning) || w->axis == layer.weightAxis))
      return false;
    const TensorSource& weights = graph_.value(w->meaning->inputs[0]).data;
    layer.isOnlyTimed = bitsOf(w->dtype) == 8 && weights.target<MissingValues>() != nullptr;
    layer.x = parameters(layer, *x->meaning);
    layer.w = parameters(layer, *w->meaning, w->axis);
    layer.integer.inputs = {x->codes, w->codes};
    layer.integer.covers = coveredBy(layer.original);
    layer.cover(*w->meaning);
    return layer.x && layer.w;
  }

  /// The bias joins the sums if it is int32 in their units.
  void readBias(Layer& layer, ValueId bias) {
    const Coded* b = rewriter_.coded(bias);
    const auto hasTheirUnits = [&] {
      const QuantizationPtr own = rewriter_.parameters(*b->meaning);
      const auto isClose = [](float one, float other) {
        return std::abs(one - other) <= 1e-6F * one;
      };
      return own && own->zeroPoints == Dims(own->zeroPoints.size()) &&
             (!own->perChannel() || b->axis == graph_.type(bias).shape.rank() - 1) &&
             std::ranges::equal(own->scales, layer.sumScales(), isClose);
    };
    if (b != nullptr && b->dtype == DType::Int32 && (layer.isOnlyTimed || hasTheirUnits())) {
      layer.integer.inputs.push_back(b->codes);
      layer.cover(*b->meaning);
    } else {
      layer.floatBias = bias;
    }
  }

  bool hasWideSums(const Layer& layer) {
    return accumulatorFor(rewriter_.target().type(layer.integer.inputs[0]).dtype) == DType::Int64;
  }

  /// With the activation and the QuantizeLinear after it, the layer gives codes itself.
  bool requantize(Layer& layer) {
    const Node* bounds = readers_[layer.original.outputs[0]];
    if (bounds != nullptr && bounds->op != "Relu" && bounds->op != "Clip") bounds = nullptr;
    const Node* quantizer = quantizerOf(bounds != nullptr ? *bounds : layer.original);
    const QuantizationPtr y = quantizer != nullptr ? parameters(layer, *quantizer) : nullptr;
    if (!y || layer.floatBias != kAbsent) return false;

    Node& integer = layer.integer;
    integer.attributes["rounding"] = hasWideSums(layer) ? "float64" : "float32";
    integer.inputs[0] = readAs(layer.original, integer.inputs[0], layer.x);
    integer.inputs[1] = readAs(layer.original, integer.inputs[1], layer.w);
    integer.result = {graph_.type(quantizer->outputs[0]).dtype, y};
    if (bounds != nullptr) {
      if (bounds->op == "Relu") integer.attributes["min"] = 0.0;
      integer.attributes.insert(bounds->attributes.begin(), bounds->attributes.end());
      layer.cover(*bounds);
    }
    layer.cover(*quantizer);
    done_.insert({bounds, quantizer});
    rewriter_.replace(quantizer->outputs[0], readAs(layer.original, add(integer), nullptr));
    return true;
  }

  /// Otherwise its sums are scaled to floats.
  bool dequantize(Layer& layer) {
    if (hasWideSums(layer)) return false;
    const Node& node = layer.original;
    layer.integer.attributes["x_zero_point"] = layer.x->zeroPoints;
    layer.integer.attributes["w_zero_point"] = layer.w->zeroPoints;
    ValueId y = scaled(node, add(layer.integer), layer.sumScales(), layer.outputAxis);
    if (layer.floatBias != kAbsent) {
      ValueId bias = rewriter_.real(layer.floatBias);
      if (layer.outputAxis == 1) {
        Dims column(graph_.dims(node.outputs[0]).size() - 1, 1);
        column[0] = -1;
        bias = helping(node).add("Reshape", {bias}, {{"shape", column}});
      }
      y = helping(node).add("Add", {y, bias});
    }
    rewriter_.replace(node.outputs[0], y);
    return true;
  }

  const Graph& graph_;
  const std::vector<int> uses_;
  /// The node that reads each value, if that is its only use.
  std::vector<const Node*> readers_;
  CodedRewriter rewriter_;
  /// Nodes that an earlier one has taken in.
  std::set<const Node*> done_;
};

}  // namespace

Graph useIntegerLayers(Graph graph) {
  const auto dequantizes = [](const Node& node) { return node.op == "DequantizeLinear"; };
  if (std::ranges::none_of(graph.nodes(), dequantizes)) return graph;
  return IntegerLayers(graph).run();
}

}  // namespace smaug
