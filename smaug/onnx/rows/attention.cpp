#include <cmath>

#include "smaug/onnx/translation.h"

namespace smaug::onnx {
namespace {

enum Input { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };

/// An input as [batch, heads, length, size]. At rank 3 it is [batch, length, heads x size].
ValueId byHeads(Translation& node, Input input, std::string_view headsKey) {
  const ValueId x = node.input(input);
  const Dims dims = node.dims(x);
  if (dims.size() == 4) return x;
  require(dims.size() == 3, "input {} is {}; expected rank 3 or 4", int{input}, toString(dims));
  const int64_t heads = node.attributes.integer(headsKey);
  require(heads > 0 && dims[2] % heads == 0, "{} features do not divide into {} heads", dims[2],
          heads);
  return node.add("Transpose", {node.reshape(x, {dims[0], dims[1], heads, dims[2] / heads})},
                  {{"perm", Dims{0, 2, 1, 3}}});
}

ValueId afterPast(Translation& node, Input past, ValueId present) {
  return node.has(past) ? node.add("Concat", {node.input(past), present}, {{"axis", 2}}) : present;
}

/// `mask`, which is boolean, additive or absent, with only the keys that are `allowed`.
ValueId restricted(Translation& node, ValueId mask, ValueId allowed) {
  if (mask == kAbsent) return allowed;
  if (node.dtype(mask) == DType::Bool) return node.add("And", {mask, allowed});
  return node.add("Where", {allowed, mask, node.scalar(-INFINITY, node.dtype(mask))});
}

/// One mask for the one given, which may be short, and for the count of keys in each sequence.
ValueId maskOf(Translation& node, int64_t keys) {
  ValueId mask = node.optional(kMask);
  if (mask != kAbsent && node.rank(mask) > 0 && node.dims(mask).back() < keys) {
    Dims pads(size_t{2} * node.rank(mask));
    pads.back() = keys - node.dims(mask).back();
    const double excluded = node.dtype(mask) == DType::Bool ? 0 : -INFINITY;
    mask = node.add("Pad", {mask}, {{"pads", pads}, {"value", excluded}});
  }
  if (!node.has(kKeyCounts)) return mask;
  const ValueId counts = node.input(kKeyCounts);
  const ValueId column = node.reshape(counts, {product(node.dims(counts)), 1, 1, 1});
  return restricted(node, mask, node.add("Less", {node.positions({keys}), column}));
}

/// The result and the scores, at the stage that the node asks for. They rule out one fused nest.
std::pair<ValueId, ValueId> withScores(Translation& node, ValueId q, ValueId k, ValueId v,
                                       ValueId mask, int64_t pastLength) {
  const DType dtype = node.dtype(q);
  const Dims queries = node.dims(q), keys = node.dims(k);
  require(keys[1] > 0 && queries[1] % keys[1] == 0, "{} heads cannot share {} heads of keys",
          queries[1], keys[1]);
  // The heads that share keys are rows of one product.
  const auto product = [&](ValueId rows, ValueId shared, bool transposed) {
    const Dims grouped{queries[0], keys[1], queries[1] / keys[1] * queries[2], node.dims(rows)[3]};
    const ValueId y =
        node.add("MatMul", {node.reshape(rows, grouped), shared}, {{"trans_b", transposed}});
    return node.reshape(y, {queries[0], queries[1], queries[2], node.dims(y)[3]});
  };
  const double scale = node.attributes.real("scale", 1 / std::sqrt(double(queries[3])));
  const ValueId scaled = node.add("Mul", {product(q, k, true), node.scalar(scale, dtype)});

  ValueId capped = scaled;
  if (const double softcap = node.attributes.real("softcap", 0); softcap > 0) {
    const ValueId cap = node.scalar(softcap, dtype);
    capped = node.add("Mul", {node.add("Tanh", {node.add("Div", {scaled, cap})}), cap});
  }
  if (node.attributes.flag("is_causal")) {
    const ValueId last = node.add(
        "Add", {node.positions({queries[2], 1}), node.scalar(double(pastLength), DType::Int64)});
    mask = restricted(node, mask, node.add("LessOrEqual", {node.positions({keys[2]}), last}));
  }
  ValueId masked = capped;
  if (mask != kAbsent)
    masked = node.dtype(mask) == DType::Bool ? restricted(node, capped, mask)
                                             : node.add("Add", {capped, node.cast(mask, dtype)});
  const ValueId weights = node.add("Softmax", {masked}, {{"axis", 3}});

  const int64_t stage = node.attributes.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode is {}; expected 0 to 3", stage);
  return {product(weights, v, false), Values{scaled, capped, masked, weights}[stage]};
}

Values attention(Translation& node) {
  const ValueId q = byHeads(node, kQuery, "q_num_heads");
  const ValueId newKeys = byHeads(node, kKey, "kv_num_heads");
  const ValueId k = afterPast(node, kPastKey, newKeys);
  const ValueId v = afterPast(node, kPastValue, byHeads(node, kValue, "kv_num_heads"));
  const int64_t keys = node.dims(k)[2], pastLength = keys - node.dims(newKeys)[2];
  const ValueId mask = maskOf(node, keys);

  ValueId y = kAbsent, scores = kAbsent;
  if (node.wants(3)) {
    std::tie(y, scores) = withScores(node, q, k, v, mask, pastLength);
  } else {
    Attributes settings = node.pick({"scale", "is_causal", "softcap"});
    if (settings.flag("is_causal")) settings["causal_offset"] = pastLength;
    y = node.add("Attention", {q, k, v, mask}, settings);
  }
  if (node.rank(node.input(kQuery)) == 3) {
    const Dims dims = node.dims(y);
    y = node.reshape(node.add("Transpose", {y}, {{"perm", Dims{0, 2, 1, 3}}}),
                     {dims[0], dims[2], dims[1] * dims[3]});
  }
  return {y, k, v, scores};
}

constexpr Row kRows[] = {
    {"Attention",
     "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
     attention},
    {"RotaryEmbedding", "interleaved num_heads rotary_embedding_dim"},
};

}  // namespace

Rows attentionRows() { return kRows; }

}  // namespace smaug::onnx
