// Finds softmax(scale x q x k' + mask) x v as exporters write it.

#include <cmath>

#include "smaug/passes/pattern.h"

namespace smaug {
namespace {

/// Adding a number this low to a score gives what replacing the score by it does.
constexpr double kSwallowsScores = -1e9;
constexpr size_t kMaxMasks = 3;
constexpr int kMaxReshapes = 2;

/// An additive mask, or a condition that chooses between the score and `fill`.
struct Mask {
  ValueId value;
  std::optional<double> fill;
  bool keepsIfTrue = true;
  /// The scores' dimensions where it is added, if they are reshaped just for that.
  Dims reshapedTo;
};

/// A value, to be read as [batch, heads, rows, columns].
struct Heads {
  ValueId value = kAbsent;
  Dims dims;
};

Heads asHeads(const Pattern& pattern, ValueId value) {
  Dims dims = pattern.graph().dims(value);
  while (dims.size() < 4) dims.insert(dims.begin(), 1);
  return {value, dims};
}

struct Parts {
  Heads q, k, v;
  bool keysAreTransposed = true;
  double scale = 1;
  Dims scores;
  std::vector<Mask> masks;
};

bool isPlainProduct(const Node* node) {
  return node != nullptr && node->inputs.size() == 2 && !node->attributes.flag("trans_a");
}

/// Half-precision models take the softmax in fp32, as the fused nest does.
ValueId takeCast(Pattern& pattern, ValueId value) {
  const Node* cast = pattern.peek(value, "Cast");
  const auto lanes = [&](ValueId id) { return laneOf(pattern.graph().type(id).dtype); };
  if (cast == nullptr || lanes(cast->inputs[0]) != lanes(value)) return value;
  return pattern.take(value, "Cast")->inputs[0];
}

/// PyTorch turns the NaNs of a row that is all masked into zeros, as the fused nest does.
ValueId takeNanGuard(Pattern& pattern, ValueId value) {
  Pattern trial = pattern;
  const Node* where = trial.take(value, "Where");
  const Node* test = where != nullptr ? trial.take(where->inputs[0], "IsNaN") : nullptr;
  if (test == nullptr || test->inputs[0] != where->inputs[2] || trial.scalar(where->inputs[1]) != 0)
    return value;
  pattern = trial;
  return where->inputs[2];
}

/// An additive mask, or the condition that it is made from.
Mask additiveMask(const Pattern& pattern, ValueId value) {
  const Node* where = pattern.peek(value, "Where");
  if (where == nullptr || pattern.graph().dims(where->inputs[0]) != pattern.graph().dims(value))
    return {value};
  for (const int side : {1, 2})
    if (pattern.scalar(where->inputs[side]) == 0 &&
        pattern.scalar(where->inputs[3 - side]) == -INFINITY)
      return {where->inputs[0], -INFINITY, side == 1};
  return {value};
}

/// Follows the scores back through their masks and scale to the product of queries and keys.
bool takeScores(Pattern& pattern, ValueId scores, Parts& parts) {
  scores = takeCast(pattern, scores);
  const auto through = [&](const Node& node, ValueId inner, const Mask& mask) {
    if (parts.masks.size() == kMaxMasks) return false;
    Pattern trial = pattern;
    trial.take(scores, node.op);
    parts.masks.push_back(mask);
    if (pattern.graph().dims(inner) == pattern.graph().dims(scores) &&
        takeScores(trial, inner, parts)) {
      pattern = trial;
      return true;
    }
    parts.masks.pop_back();
    return false;
  };
  if (const Node* sum = pattern.peek(scores, "Add"))
    return through(*sum, sum->inputs[0], additiveMask(pattern, sum->inputs[1])) ||
           through(*sum, sum->inputs[1], additiveMask(pattern, sum->inputs[0]));
  if (const Node* back = pattern.take(scores, "Reshape")) {
    // Windowed attention splits the batch to add a mask for each window.
    const Node* sum = pattern.take(back->inputs[0], "Add");
    const Node* apart = sum != nullptr ? pattern.take(sum->inputs[0], "Reshape") : nullptr;
    return apart != nullptr &&
           through(*back, apart->inputs[0],
                   {.value = sum->inputs[1], .reshapedTo = pattern.graph().dims(back->inputs[0])});
  }
  if (const Node* where = pattern.peek(scores, "Where")) {
    const bool keepsIfTrue = pattern.scalar(where->inputs[2]).has_value();
    const std::optional<double> fill = pattern.scalar(where->inputs[keepsIfTrue ? 2 : 1]);
    return fill && *fill <= kSwallowsScores &&
           through(*where, where->inputs[keepsIfTrue ? 1 : 2],
                   {where->inputs[0], fill, keepsIfTrue});
  }
  const auto [scale, unscaled] = pattern.takeScale(scores);
  const Node* product = pattern.take(unscaled, "MatMul");
  if (!isPlainProduct(product)) return false;
  const auto [queryScale, q] = pattern.takeScale(product->inputs[0]);
  const auto [keyScale, k] = pattern.takeScale(product->inputs[1]);
  parts.q = asHeads(pattern, q);
  parts.k = asHeads(pattern, k);
  parts.keysAreTransposed = !product->attributes.flag("trans_b");
  parts.scale = scale * queryScale * keyScale;
  return true;
}

/// The value before any reshapes. It has the same elements in the same order.
ValueId takeReshapes(Pattern& pattern, ValueId value) {
  for (int i = 0; i < kMaxReshapes && pattern.isReadOnce(value); ++i)
    if (const Node* reshape = pattern.take(value, "Reshape")) value = reshape->inputs[0];
  return value;
}

/// What `transposed` was before its last two dimensions were swapped, which PyTorch does at rank 3.
std::optional<ValueId> takeTransposition(Pattern& pattern, ValueId transposed) {
  const Node* swap = pattern.take(takeReshapes(pattern, transposed), "Transpose");
  if (swap == nullptr) return {};
  const Dims order = swap->attributes.integers("perm", Dims{});
  const Dims &before = pattern.graph().dims(swap->inputs[0]),
             &after = pattern.graph().dims(transposed);
  const bool matches = (order == Dims{0, 2, 1} || order == Dims{0, 1, 3, 2}) &&
                       std::equal(before.end() - 2, before.end(), after.rbegin());
  return matches ? std::optional(takeReshapes(pattern, swap->inputs[0])) : std::nullopt;
}

/// The heads that are each repeated, as for grouped queries, to give `heads`.
std::optional<Heads> takeRepetition(Pattern& pattern, const Heads& heads) {
  const Node* expand = pattern.take(takeReshapes(pattern, heads.value), "Expand");
  if (expand == nullptr) return {};
  const Dims& wide = pattern.graph().dims(expand->outputs[0]);
  if (wide.size() != 5 || heads.dims != Dims{wide[0], wide[1] * wide[2], wide[3], wide[4]} ||
      pattern.graph().dims(expand->inputs[0]) != Dims{wide[0], wide[1], 1, wide[3], wide[4]})
    return {};
  return Heads{expand->inputs[0], {wide[0], wide[1], wide[3], wide[4]}};
}

/// Reads the keys from before their transposition, and both keys and values from before their heads
/// were repeated. Either may have been a copy.
void takeOriginalKeys(Pattern& pattern, ValueId root, Parts& parts) {
  Pattern trial = pattern;
  if (parts.keysAreTransposed) {
    const std::optional<ValueId> keys = takeTransposition(trial, parts.k.value);
    if (!keys || !trial.isClosed(root)) return;
    pattern = trial;
    parts.k.value = *keys;
    std::swap(parts.k.dims[2], parts.k.dims[3]);
    parts.keysAreTransposed = false;
  }
  const std::optional<Heads> k = takeRepetition(trial, parts.k), v = takeRepetition(trial, parts.v);
  if (!k || !v || k->dims[1] != v->dims[1] || !trial.isClosed(root)) return;
  pattern = trial;
  parts.k = *k;
  parts.v = *v;
}

/// One mask for all of `masks`: boolean if that says the same, else additive.
ValueId emitMask(Emitter& emitter, Rewriter& rewriter, const std::vector<Mask>& masks,
                 const Dims& scores, DType dtype) {
  ValueId total = kAbsent;
  for (const Mask& mask : masks) {
    ValueId value = rewriter[mask.value];
    if (!mask.reshapedTo.empty()) {
      value = emitter.add("Expand", {value}, {{"shape", mask.reshapedTo}});
      value = emitter.add("Reshape", {value}, {{"shape", scores}});
    }
    if (mask.fill == -INFINITY && masks.size() == 1)
      return mask.keepsIfTrue ? value : emitter.add("Not", {value});
    if (mask.fill) {
      std::vector operands = {value, emitter.scalar(0, dtype), emitter.scalar(*mask.fill, dtype)};
      if (!mask.keepsIfTrue) std::swap(operands[1], operands[2]);
      value = emitter.add("Where", operands);
    } else if (masks.size() > 1) {
      value = emitter.cast(value, dtype);
    }
    total = total == kAbsent ? value : emitter.add("Add", {total, value});
  }
  return total;
}

ValueId emitAttention(Emitter& emitter, Rewriter& rewriter, const Parts& parts, const Dims& dims) {
  const auto byHeads = [&](const Heads& heads) {
    return emitter.reshape(rewriter[heads.value], heads.dims);
  };
  const ValueId q = byHeads(parts.q), v = byHeads(parts.v);
  ValueId k = byHeads(parts.k);
  if (parts.keysAreTransposed) k = emitter.add("Transpose", {k}, {{"perm", Dims{0, 1, 3, 2}}});
  const ValueId mask =
      emitMask(emitter, rewriter, parts.masks, parts.scores, laneOf(emitter.graph.type(q).dtype));
  return emitter.reshape(emitter.add("Attention", {q, k, v, mask}, {{"scale", parts.scale}}), dims);
}

}  // namespace

Match matchAttention(Pattern& pattern, ValueId root) {
  const Graph& graph = pattern.graph();
  const Node* context = pattern.take(root, "MatMul");
  if (!isPlainProduct(context) || context->attributes.flag("trans_b")) return {};
  const ValueId shares = takeCast(pattern, takeNanGuard(pattern, context->inputs[0]));
  const Node* softmax = pattern.take(shares, "Softmax");
  const int rank = graph.type(shares).shape.rank();
  if (softmax == nullptr || rank < 2 || rank > 4 || graph.type(root).shape.size() == 0 ||
      normalizeAxis(softmax->attributes.integer("axis", -1), rank) != rank - 1)
    return {};

  Parts parts;
  parts.v = asHeads(pattern, context->inputs[1]);
  parts.scores = graph.dims(shares);
  if (!takeScores(pattern, softmax->inputs[0], parts)) return {};
  const auto fits = [&](const Heads& heads) {
    const TensorType& type = graph.type(heads.value);
    return type.shape.rank() == rank && type.shape.size() > 0 &&
           type.dtype == graph.type(root).dtype;
  };
  // All three have the same batch and heads, or keys and values have one head.
  const Dims &q = parts.q.dims, &k = parts.k.dims, &v = parts.v.dims;
  if (!fits(parts.q) || !fits(parts.k) || !fits(parts.v) || q[0] != k[0] || k[0] != v[0] ||
      q[1] < k[1] || k[1] != v[1] || graph.dims(context->inputs[0]) != parts.scores)
    return {};
  takeOriginalKeys(pattern, root, parts);
  const auto emit = [parts, dims = graph.dims(root)](Emitter& emitter, Rewriter& rewriter) {
    return emitAttention(emitter, rewriter, parts, dims);
  };
  return Replacement{"Attention", emit};
}

}  // namespace smaug
