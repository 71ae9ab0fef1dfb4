#include "smaug/topology/original_operators.h"

#include <algorithm>

namespace smaug::topology {
namespace {

bool isActivation(proto::OpType op) { return op >= proto::ReLU && op <= proto::Softmax; }

/// The number of inputs that `op` takes; 0 stands for one or more.
size_t inputCountOf(proto::OpType op) {
  switch (op) {
    case proto::Concat:
    case proto::Merge: return 0;
    case proto::BatchNorm: return 5;
    case proto::MaxPooling:
    case proto::AveragePooling:
    case proto::Reorder:
    case proto::Split:
    case proto::Reshape:
    case proto::Repeat:
    case proto::Padding: return 1;
    default: return isActivation(op) ? 1 : 2;
  }
}

/// The dimensions of a layout, a letter for each.
std::string_view lettersOf(Layout layout) {
  switch (layout) {
    case Layout::NCHW: return "NCHW";
    case Layout::NHWC: return "NHWC";
    case Layout::NC: return "NC";
    case Layout::CN: return "CN";
    case Layout::NCT: return "NCT";
    case Layout::NTC: return "NTC";
    case Layout::N: return "N";
    default: return "X";
  }
}

Dims rowsAndColumns(const google::protobuf::RepeatedField<int32_t>& list, const char* key) {
  require(list.size() == 2, "{} has {} numbers; expected rows and columns", key, list.size());
  return {list[0], list[1]};
}

class Translator {
 public:
  Translator(Graph& graph, const proto::NodeProto& node, const std::vector<LaidOut>& inputs)
      : graph_(graph), node_(node), params_(node.params()), inputs_(inputs) {
    const size_t expected = inputCountOf(node.op());
    require(expected == 0 ? !inputs.empty() : inputs.size() == expected, "{} has {} parents; {}",
            proto::OpType_Name(node.op()), inputs.size(),
            expected == 0 ? "expected some" : fmt::format("expected {}", expected));
    for (const LaidOut& input : inputs) {
      require(input.value != kAbsent, "a parent's name is empty");
      values_.push_back(input.value);
    }
  }

  std::vector<LaidOut> run() {
    std::vector<ValueId> results = translate();
    const proto::OpType fused = params_.act_params().activation();
    if (fused != proto::UnknownOp && !isActivation(node_.op())) {
      require(results.size() == 1, "an operator with several outputs cannot have an activation");
      results = activate(fused, results[0], true);
    }
    std::vector<LaidOut> outputs;
    for (const ValueId result : results) outputs.push_back({result, outputLayout()});
    return outputs;
  }

 private:
  std::vector<ValueId> translate() {
    switch (node_.op()) {
      case proto::Convolution3d: return convolve(false);
      case proto::ConvolutionDepthwise: return convolve(true);
      case proto::MaxPooling: return pool("MaxPool");
      case proto::AveragePooling: return pool("AveragePool");
      case proto::InnerProduct: return innerProduct();
      case proto::BatchNorm:
        return add("BatchNormalization",
                   {values_[0], values_[3], values_[4], values_[1], values_[2]},
                   {{"axis", channelAxis()}, {"inverse_deviation", 1}});
      case proto::EltwiseAdd: return pairwise("Add");
      case proto::EltwiseMul: return pairwise("Mul");
      case proto::Less: return pairwise("Less");
      case proto::LessEqual: return pairwise("LessOrEqual");
      case proto::Greater: return pairwise("Greater");
      case proto::GreaterEqual: return pairwise("GreaterOrEqual");
      case proto::Reorder: return reorder();
      case proto::Reshape: return add("Reshape", values_, {{"shape", statedShape(0).dims}});
      case proto::Concat:
        return add("Concat", values_, {{"axis", params_.concat_params().concat_axis()}});
      case proto::Split: return split();
      case proto::Repeat: return repeat();
      case proto::Padding: return pad();
      case proto::Switch: return add("Switch", values_);
      case proto::Merge: return add("Merge", values_);
      default: return activate(node_.op(), values_[0], false);
    }
  }

  /// `suffix` tells a helper from the node that does the main work.
  std::vector<ValueId> add(std::string op, std::vector<ValueId> inputs, Attributes attributes = {},
                           const char* suffix = "") {
    return graph_.addNode({.op = std::move(op),
                           .inputs = std::move(inputs),
                           .attributes = std::move(attributes),
                           .name = node_.name() + suffix,
                           .covers = {node_.name()}});
  }

  Dims dims(int input) const { return graph_.dims(values_[input]); }
  Layout layout(int input) const { return inputs_[input].layout; }
  bool channelsLast() const { return layout(0) == Layout::NHWC; }
  int channelAxis() const {
    const int rank = static_cast<int>(dims(0).size());
    return rank == 4 && !channelsLast() ? 1 : rank - 1;
  }

  void requireRank(int input, size_t rank) const {
    require(dims(input).size() == rank, "'{}' is {}; expected {} dimensions", node_.parents(input),
            toString(dims(input)), rank);
  }

  Shape statedShape(int output) const {
    require(output < node_.output_tensors_size() && node_.output_tensors(output).has_shape(),
            "{} needs the shapes of its output_tensors", proto::OpType_Name(node_.op()));
    return readShape(node_.output_tensors(output).shape());
  }

  Layout outputLayout() const {
    if (node_.op() == proto::Reorder || node_.op() == proto::Reshape) return statedShape(0).layout;
    return node_.op() == proto::InnerProduct ? Layout::NC : layout(0);
  }

  std::vector<ValueId> convolve(bool depthwise) {
    requireRank(0, 4);
    requireRank(1, 4);
    require(layout(0) == layout(1) || layout(0) == Layout::Any || layout(1) == Layout::Any,
            "the input is {}, but the weights are {}", lettersOf(layout(0)), lettersOf(layout(1)));
    const proto::ConvParams& conv = params_.conv_params();
    require(conv.padding() != proto::UnknownPadding,
            "conv_params has no padding; expected SamePadding or ValidPadding");
    Attributes attributes{{"strides", rowsAndColumns(conv.stride(), "conv_params.stride")},
                          {"channels_last", channelsLast()}};
    const Dims filter = dims(1);
    if (conv.padding() == proto::SamePadding) {
      const int64_t rows = filter[channelsLast() ? 1 : 2], cols = filter[channelsLast() ? 2 : 3];
      attributes["pads"] = Dims{rows / 2, cols / 2, (rows - 1) / 2, (cols - 1) / 2};
    }
    ValueId weights = values_[1];
    if (depthwise) {
      require(filter[0] == 1, "the weights are {}; expected one filter", toString(filter));
      attributes["group"] = filter[channelAxis()];
      const Dims order = channelsLast() ? Dims{3, 1, 2, 0} : Dims{1, 0, 2, 3};
      weights = add("Transpose", {weights}, {{"perm", order}}, "/weights")[0];
    }
    return add("Conv", {values_[0], weights}, std::move(attributes));
  }

  std::vector<ValueId> pool(const char* op) {
    requireRank(0, 4);
    const proto::PoolParams& pool = params_.pool_params();
    return add(op, values_,
               {{"kernel_shape", rowsAndColumns(pool.pool_size(), "pool_params.pool_size")},
                {"strides", rowsAndColumns(pool.stride(), "pool_params.stride")},
                {"channels_last", channelsLast()}});
  }

  std::vector<ValueId> innerProduct() {
    requireRank(0, 2);
    requireRank(1, 2);
    require(layout(1) == Layout::NC || layout(1) == Layout::CN,
            "the weights' layout is {}; expected NC or CN", lettersOf(layout(1)));
    return add("MatMul", values_, {{"trans_b", layout(1) == Layout::NC}});
  }

  std::vector<ValueId> pairwise(const char* op) {
    require(dims(0) == dims(1), "the inputs are {} and {}; expected equal shapes",
            toString(dims(0)), toString(dims(1)));
    return add(op, values_);
  }

  std::vector<ValueId> reorder() {
    const std::string_view from = lettersOf(layout(0)), to = lettersOf(statedShape(0).layout);
    if (dims(0).size() == 4 && to == "NC") return add("Flatten", values_, {{"axis", 1}});
    require(from.size() == dims(0).size() && std::ranges::is_permutation(from, to),
            "cannot reorder {} in layout {} to {}", toString(dims(0)), from, to);
    Dims order;
    for (const char letter : to) order.push_back(static_cast<int64_t>(from.find(letter)));
    return add("Transpose", values_, {{"perm", order}});
  }

  std::vector<ValueId> split() {
    const int axis = params_.split_params().split_axis();
    Dims sizes(std::max(node_.output_tensors_size(), 1));
    for (int i = 0; i < std::ssize(sizes); ++i) {
      const Shape piece = statedShape(i);
      sizes[i] = piece[normalizeAxis(axis, piece.rank())];
    }
    return add("Split", values_, {{"axis", axis}, {"split", sizes}});
  }

  std::vector<ValueId> repeat() {
    const Dims from = dims(0), to = statedShape(0).dims;
    Dims repeats = to;
    for (size_t i = 0; i < to.size(); ++i) {
      require(from.size() == to.size() && from[i] > 0 && to[i] % from[i] == 0,
              "cannot repeat {} to {}", toString(from), toString(to));
      repeats[i] /= from[i];
    }
    return add("Tile", values_, {{"repeats", repeats}});
  }

  std::vector<ValueId> pad() {
    const auto& sizes = params_.padding_params().padding_size();
    const int rank = static_cast<int>(dims(0).size());
    require(sizes.size() == 2 * rank, "padding_size has {} numbers; expected {}", sizes.size(),
            2 * rank);
    Dims pads(sizes.size());
    for (int i = 0; i < sizes.size(); ++i) {
      require(sizes[i] >= 0, "padding_size has {}; expected 0 or more", sizes[i]);
      pads[i % 2 * rank + i / 2] = sizes[i];
    }
    return add("Pad", values_, {{"pads", pads}});
  }

  /// A node of its own that has no parameters gets the defaults of SMAUG's writer. The missing
  /// parameters of a fused one are zero.
  std::vector<ValueId> activate(proto::OpType op, ValueId x, bool fused) {
    const proto::ActivationParams& given = params_.act_params();
    const bool stated = fused || given.value_case() != proto::ActivationParams::VALUE_NOT_SET;
    const auto number = [stated](float value, double fallback) {
      return stated ? value : fallback;
    };
    const auto apply = [&](const char* name, Attributes attributes = {}) {
      return add(name, {x}, std::move(attributes), fused ? "/activation" : "");
    };
    const proto::EluParams& elu = given.elu_params();
    switch (op) {
      case proto::ReLU: return apply("Relu");
      case proto::Tanh: return apply("Tanh");
      case proto::Sigmoid: return apply("Sigmoid");
      case proto::Softmax: return apply("Softmax", {{"axis", channelAxis()}});
      case proto::LReLU:
        return apply("LeakyRelu", {{"alpha", number(given.lrelu_params().slope(), 0.2)}});
      case proto::ELU: return apply("Elu", {{"alpha", number(elu.alpha(), 0.1)}});
      case proto::SELU:
        return apply("Selu", {{"alpha", number(elu.alpha(), 1.6733)},
                              {"gamma", number(elu.lambda_param(), 1.0507)}});
      case proto::HardTanh:
        return apply("Clip", {{"min", number(given.hard_tanh_params().min(), -1)},
                              {"max", number(given.hard_tanh_params().max(), 1)}});
      default: fail("{} is not an activation", proto::OpType_Name(op));
    }
  }

  Graph& graph_;
  const proto::NodeProto& node_;
  const proto::Params& params_;
  const std::vector<LaidOut>& inputs_;
  std::vector<ValueId> values_;
};

}  // namespace

std::vector<LaidOut> addOriginalOperator(Graph& graph, const proto::NodeProto& node,
                                         const std::vector<LaidOut>& inputs) {
  return Translator(graph, node, inputs).run();
}

}  // namespace smaug::topology
