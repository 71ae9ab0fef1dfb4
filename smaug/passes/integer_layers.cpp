#include "smaug/passes/integer_layers.h"

#include <cmath>
#include <set>
#include <unordered_map>

#include "backends/reference/reference.h"
#include "smaug/passes/rewriter.h"

namespace smaug {
namespace {

using Names = std::vector<std::string>;

/// A float value that is so far kept as its codes.
struct Coded {
  /// In the target.
  ValueId codes;
  /// The DequantizeLinear that says what they mean, and where its axis now lies.
  const Node* meaning;
  int axis;
  Names covers;
};

void append(Names& names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
}

/// Whether the operator only moves or picks the elements of its first input.
bool keepsCodes(std::string_view op) {
  static const std::set<std::string_view> kOperators = {
      "DepthToSpace", "Expand", "Flatten", "Gather", "MaxPool",   "Reshape",  "Slice",
      "SpaceToDepth", "Split",  "Squeeze", "Tile",   "Transpose", "Unsqueeze"};
  return kOperators.contains(op);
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
      if (defer(node) || moveCodes(node) || product(node) || average(node) || concat(node))
        continue;
      if (isScalarQuantize(&node)) {
        rewriter_.replace(node.outputs[0], quantize(node, node.inputs[0]));
      } else {
        rewriter_.add(onReals(node), node.outputs);
      }
    }
    for (const ValueId output : graph_.outputs()) rewriter_.replace(output, real(output));
    return rewriter_.finish();
  }

 private:
  const Coded* coded(ValueId value) const {
    const auto found = coded_.find(value);
    return found == coded_.end() ? nullptr : &found->second;
  }

  /// Nothing if they are computed at run time, or are among the missing weights.
  std::optional<Tensor> valuesOf(ValueId id) const try {
    const Value& value = graph_.value(id);
    if (!value.isConstant) return {};
    return value.producer < 0 ? value.data() : evaluate(graph_, id);
  } catch (const InputError&) {
    return {};
  }

  /// The parameters of a QuantizeLinear or DequantizeLinear. Null unless they are known and usual.
  QuantizationPtr parameters(const Node& node, int axis = 0) const {
    const std::optional<Tensor> scales = valuesOf(node.inputs[1]);
    if (!scales) return nullptr;
    const std::vector<double> steps = scales->toDoubles();
    const auto isUsual = [](double step) { return step > 0 && std::isfinite(step); };
    if (steps.empty() || !std::ranges::all_of(steps, isUsual)) return nullptr;
    Dims zeros(steps.size());
    if (node.inputs.size() > 2) {
      const std::optional<Tensor> given = valuesOf(node.inputs[2]);
      if (!given) return nullptr;
      if (given->size() == scales->size()) zeros = given->toIntegers();
      if (given->size() == 1) std::ranges::fill(zeros, given->toIntegers()[0]);
    }
    return makeQuantization({steps.begin(), steps.end()}, zeros, steps.size() > 1 ? axis : 0);
  }

  bool isPerTensor(const Node& node) const { return graph_.type(node.inputs[1]).shape.size() == 1; }
  bool isScalarQuantize(const Node* node) const {
    return node != nullptr && node->op == "QuantizeLinear" && isPerTensor(*node);
  }
  DType dtypeOf(const Coded& value) { return rewriter_.target().type(value.codes).dtype; }

  ValueId add(Node node) { return rewriter_.target().addNode(std::move(node))[0]; }
  /// A node that helps `owner`'s replacement.
  ValueId help(const Node& owner, std::string op, std::vector<ValueId> inputs,
               Attributes attributes = {}, std::optional<Element> result = {}) {
    std::string name = owner.name + "/" + op;
    return add({std::move(op), std::move(inputs), std::move(attributes), std::move(name),
                std::move(result), coveredBy(owner)});
  }

  /// What stands for a value of the source. Each reader dequantises for itself, so that this fuses
  /// with it, and only codes are stored.
  ValueId real(ValueId value) {
    const Coded* known = coded(value);
    if (known == nullptr || rewriter_.has(value)) return rewriter_[value];
    Node node = *known->meaning;
    for (ValueId& parameter : std::span(node.inputs).subspan(1)) parameter = rewriter_[parameter];
    node.inputs[0] = known->codes;
    node.attributes["axis"] = known->axis;
    node.covers = known->covers;
    const ValueId result = add(std::move(node));
    if (graph_.value(value).isConstant) rewriter_.replace(value, result);
    return result;
  }

  Node onReals(Node node) {
    for (ValueId& input : node.inputs) input = real(input);
    return node;
  }

  /// The codes that `node`, a QuantizeLinear, gives for `value`.
  ValueId quantize(Node node, ValueId value) {
    const Coded* known = coded(value);
    if (known != nullptr && dtypeOf(*known) == graph_.type(node.outputs[0]).dtype) {
      const QuantizationPtr from = parameters(*known->meaning), to = parameters(node);
      if (from && to && *from == *to) return known->codes;
    }
    node.inputs[0] = value;
    return add(onReals(std::move(node)));
  }

  bool defer(const Node& node) {
    if (node.op != "DequantizeLinear" || node.attributes.integer("block_size", 0) != 0)
      return false;
    const auto isStored = [&](ValueId id) { return graph_.value(id).isConstant && !coded(id); };
    if (!std::all_of(node.inputs.begin() + 1, node.inputs.end(), isStored)) return false;
    const int rank = graph_.type(node.inputs[0]).shape.rank();
    const int axis =
        isPerTensor(node) ? 0 : normalizeAxis(node.attributes.integer("axis", 1), rank);
    coded_[node.outputs[0]] = {rewriter_[node.inputs[0]], &node, axis, coveredBy(node)};
    return true;
  }

  bool moveCodes(const Node& node) {
    if (!keepsCodes(node.op) || !coded(node.inputs[0])) return false;
    Coded value = *coded(node.inputs[0]);
    if (node.op == "MaxPool" && !parameters(*value.meaning)) return false;
    if (!isPerTensor(*value.meaning)) {
      if (node.op != "Transpose" || !node.attributes.contains("perm")) return false;
      const Dims order = node.attributes.integers("perm");
      value.axis = static_cast<int>(std::ranges::find(order, value.axis) - order.begin());
      if (value.axis == std::ssize(order)) return false;
    }
    Node moved = node;
    for (ValueId& input : moved.inputs) input = input == node.inputs[0] ? value.codes : real(input);
    const std::vector<ValueId> outputs = rewriter_.target().addNode(std::move(moved));
    for (size_t i = 0; i < outputs.size(); ++i) {
      value.codes = outputs[i];
      coded_[node.outputs[i]] = value;
    }
    return true;
  }

  /// Quantises each part before they are joined, so that the whole is never stored as floats.
  bool concat(const Node& node) {
    const Node* reader = readers_[node.outputs[0]];
    if (node.op != "Concat" || !canTakeIn(reader, node.outputs[0])) return false;
    Node joined = node;
    for (ValueId& part : joined.inputs) part = quantize(*reader, part);
    rewriter_.add(std::move(joined), reader->outputs);
    done_.insert(reader);
    return true;
  }

  /// Whether `reader` quantises `value` with parameters that exist before it is visited.
  bool canTakeIn(const Node* reader, ValueId value) const {
    const auto exists = [&](ValueId id) {
      return graph_.value(id).isConstant && rewriter_.has(id);
    };
    return isScalarQuantize(reader) && reader->inputs[0] == value &&
           std::all_of(reader->inputs.begin() + 1, reader->inputs.end(), exists);
  }

  /// The real values of integer `sums`, which stand for `node`'s output.
  ValueId scaled(const Node& node, ValueId sums, const std::vector<float>& scales, int axis,
                 int32_t zero = 0) {
    Graph& target = rewriter_.target();
    const Shape shape{std::ssize(scales)};
    return help(node, "DequantizeLinear",
                {sums, target.addConstant(node.name + ".scale", Tensor::of(shape, scales)),
                 target.addConstant(node.name + ".zero", Tensor::of(Shape(), std::vector{zero}))},
                {{"axis", axis}, {"output_dtype", nameOf(graph_.type(node.outputs[0]).dtype)}});
  }

  /// An average over whole windows is a sum of codes, read with another scale.
  bool average(const Node& node) {
    const Coded* x = node.op == "AveragePool" ? coded(node.inputs[0]) : nullptr;
    if (x == nullptr || bitsOf(dtypeOf(*x)) != 8 || node.attributes.flag("ceil_mode")) return false;
    const QuantizationPtr from = parameters(*x->meaning);
    const Dims pads = node.attributes.integers("pads", Dims{});
    const int64_t count = smaug::product(node.attributes.integers("kernel_shape"));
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

  /// A product as an integer layer would be written, and the dimensions of its channels.
  struct Layer {
    Node node;
    int weightAxis, outputAxis;
  };

  std::optional<Layer> asLayer(const Node& node) const {
    const Attributes& attributes = node.attributes;
    if (node.op == "Conv") return Layer{node, 0, 1};
    if (node.op == "ConvTranspose")
      return Layer{node, attributes.integer("group", 1) == 1 ? 1 : -1, 1};
    if (node.op == "MatMul" && attributes.empty()) {
      const int rank = graph_.type(node.inputs[1]).shape.rank();
      return Layer{node, rank > 1 ? rank - 1 : -1, -1};
    }
    if (node.op != "Gemm" || attributes.real("alpha", 1) != 1 || attributes.real("beta", 1) != 1)
      return {};
    Layer layer{node, attributes.flag("transB") ? 0 : 1, -1};
    layer.node.op = "MatMul";
    layer.node.attributes = {{"trans_a", attributes.flag("transA")},
                             {"trans_b", attributes.flag("transB")}};
    return layer;
  }

  /// Whether `bias` is int32 in the units of the sums, which have these `scales`.
  bool joinsSums(const Coded& bias, const std::vector<float>& scales) {
    const QuantizationPtr own = parameters(*bias.meaning);
    if (!own || own->zeroPoints != Dims(own->zeroPoints.size())) return false;
    if (own->perChannel() && bias.axis != std::ssize(rewriter_.target().dims(bias.codes)) - 1)
      return false;
    const auto isClose = [](float a, float b) { return std::abs(a - b) <= 1e-6F * b; };
    return std::ranges::equal(own->scales, scales, isClose);
  }

  bool product(const Node& node) {
    std::optional<Layer> layer = asLayer(node);
    if (!layer) return false;
    const Coded *x = coded(node.inputs[0]), *w = coded(node.inputs[1]);
    if (x == nullptr || w == nullptr || bitsOf(dtypeOf(*x)) != 8 || bitsOf(dtypeOf(*w)) > 8 ||
        !isPerTensor(*x->meaning) || !(isPerTensor(*w->meaning) || w->axis == layer->weightAxis))
      return false;

    const ValueId bias = node.inputs.size() > 2 ? node.inputs[2] : kAbsent;
    const Coded* b = coded(bias) && dtypeOf(*coded(bias)) == DType::Int32 ? coded(bias) : nullptr;
    // A layer without its weights is only ever timed, and any scales will do for that.
    const auto isOnlyTimed = [&] {
      const ValueId weights = w->meaning->inputs[0];
      return graph_.value(weights).isConstant && !valuesOf(weights);
    };
    const auto known = [&](const Node& conversion, int axis) {
      const QuantizationPtr given = parameters(conversion, axis);
      return given || !isOnlyTimed() ? given : makeQuantization({1}, {0});
    };
    const QuantizationPtr xs = known(*x->meaning, 0), ws = known(*w->meaning, w->axis);
    if (!xs || !ws) return false;
    std::vector<float> scales = ws->scales;
    for (float& scale : scales) scale *= xs->scales[0];

    Node& integer = layer->node;
    integer.inputs = {x->codes, w->codes};
    const bool takesBias = b != nullptr && (joinsSums(*b, scales) || isOnlyTimed());
    if (takesBias) integer.inputs.push_back(b->codes);
    integer.covers = coveredBy(node);
    append(integer.covers, w->covers);
    if (takesBias) append(integer.covers, b->covers);

    // With its activation and the QuantizeLinear after it, the layer requantises its own sums.
    const Node* reader = readers_[node.outputs[0]];
    const bool isBound = reader != nullptr && (reader->op == "Relu" || reader->op == "Clip");
    const Node& last = isBound ? *reader : node;
    const Node* quantizer = readers_[last.outputs[0]];
    if ((takesBias || bias == kAbsent) && canTakeIn(quantizer, last.outputs[0])) {
      const DType dtype = graph_.type(quantizer->outputs[0]).dtype;
      if (const QuantizationPtr ys = known(*quantizer, 0)) {
        for (const auto& [position, meaning] : {std::pair{0, xs}, {1, ws}})
          integer.inputs[position] = readAs(node, integer.inputs[position], meaning);
        integer.result = {dtype, ys};
        integer.attributes["rounding"] = "float32";
        if (isBound) {
          integer.attributes.merge(last.op == "Relu" ? Attributes{{"min", 0.0}}
                                                     : Attributes(last.attributes));
          append(integer.covers, coveredBy(last));
        }
        append(integer.covers, coveredBy(*quantizer));
        done_.insert({&last, quantizer});
        rewriter_.replace(quantizer->outputs[0], readAs(node, add(integer), nullptr));
        return true;
      }
    }

    integer.attributes["x_zero_point"] = xs->zeroPoints;
    integer.attributes["w_zero_point"] = ws->zeroPoints;
    ValueId y = scaled(node, add(integer), scales, layer->outputAxis);
    if (bias != kAbsent && !takesBias) {
      ValueId shift = real(bias);
      if (layer->outputAxis == 1) {
        Dims dims(graph_.dims(node.outputs[0]).size() - 1, 1);
        dims[0] = -1;
        shift = help(node, "Reshape", {shift}, {{"shape", dims}});
      }
      y = help(node, "Add", {y, shift});
    }
    rewriter_.replace(node.outputs[0], y);
    return true;
  }

  /// A view of `codes` that carries `meaning`, or none.
  ValueId readAs(const Node& owner, ValueId codes, QuantizationPtr meaning) {
    const Element element{rewriter_.target().type(codes).dtype, std::move(meaning)};
    return help(owner, "AssumeQuantization", {codes}, {}, element);
  }

  const Graph& graph_;
  const std::vector<int> uses_;
  /// The node that reads each value, if that is its only use.
  std::vector<const Node*> readers_;
  Rewriter rewriter_;
  std::unordered_map<ValueId, Coded> coded_;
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
