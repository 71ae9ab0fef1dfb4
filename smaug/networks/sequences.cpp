#include <cmath>

#include "smaug/networks/families.h"

namespace smaug::networks {
namespace {

ValueId sliceOf(Builder& b, ValueId x, int64_t axis, Interval range, std::string name) {
  return b.op("Slice", {x},
              {{"starts", Dims{range.begin}}, {"ends", Dims{range.end}}, {"axes", Dims{axis}}},
              std::move(name));
}

/// The sizes that encoders and decoders share.
struct Transformer {
  int64_t batch, tokens, layers, hidden, heads, intermediate, vocabulary, headSize;

  explicit Transformer(const NetworkSizes& sizes)
      : batch(sizes.at("batch")),
        tokens(sizes.at("tokens")),
        layers(sizes.at("layers")),
        hidden(sizes.at("hidden")),
        heads(sizes.at("heads")),
        intermediate(sizes.at("intermediate")),
        vocabulary(sizes.at("vocabulary")),
        headSize(hidden / heads) {
    require(hidden % heads == 0, "hidden ({}) is not a multiple of heads ({})", hidden, heads);
  }

  /// Adds the input of token numbers, and gives [batch, tokens, hidden].
  ValueId embed(Builder& b, DType dtype) const {
    const ValueId ids = b.input("input_ids", {batch, tokens}, DType::Int64);
    const ValueId table = b.random({{vocabulary, hidden}, dtype}, -1, 1, "embedding.weight");
    return b.op("Gather", {table, ids}, {}, "embedding");
  }

  /// Gives [batch, count, tokens, headSize].
  ValueId projectToHeads(Builder& b, ValueId x, int64_t count, bool bias,
                         const std::string& name) const {
    x = b.denseLayer(x, count * headSize, bias, name);
    x = b.reshape(x, {batch, tokens, count, headSize}, name + ".split");
    return b.transpose(x, {0, 2, 1, 3}, name + ".heads");
  }

  ValueId projectFromHeads(Builder& b, ValueId x, bool bias, const std::string& name) const {
    x = b.transpose(x, {0, 2, 1, 3}, name + ".tokens");
    return b.denseLayer(b.reshape(x, {batch, tokens, hidden}, name + ".join"), hidden, bias, name);
  }
};

ValueId layerNorm(Builder& b, ValueId x, const std::string& name) {
  const TensorType type{{b.dims(x).back()}, b.dtype(x)};
  return b.op(
      "LayerNormalization",
      {x, b.random(type, 0.8, 1.2, name + ".gamma"), b.random(type, -0.1, 0.1, name + ".beta")},
      {{"epsilon", 1e-12}}, name);
}

ValueId rmsNorm(Builder& b, ValueId x, const std::string& name) {
  const ValueId gamma = b.random({{b.dims(x).back()}, b.dtype(x)}, 0.8, 1.2, name + ".gamma");
  return b.op("RMSNormalization", {x, gamma}, {}, name);
}

ValueId encoderLayer(Builder& b, const Transformer& t, ValueId x, const std::string& name) {
  const ValueId q = t.projectToHeads(b, x, t.heads, true, name + ".query");
  const ValueId k = t.projectToHeads(b, x, t.heads, true, name + ".key");
  const ValueId v = t.projectToHeads(b, x, t.heads, true, name + ".value");
  ValueId y = b.op("Attention", {q, k, v}, {}, name + ".attention");
  y = t.projectFromHeads(b, y, true, name + ".output");
  x = layerNorm(b, b.add(y, x, name + ".add1"), name + ".norm1");
  y = b.op("Gelu", {b.denseLayer(x, t.intermediate, true, name + ".up")}, {}, name + ".gelu");
  y = b.denseLayer(y, t.hidden, true, name + ".down");
  return layerNorm(b, b.add(y, x, name + ".add2"), name + ".norm2");
}

class Decoder : Transformer {
 public:
  explicit Decoder(const NetworkSizes& sizes)
      : Transformer(sizes),
        past_(sizes.at("past")),
        kvHeads_(sizes.at("kv_heads") == 0 ? heads : sizes.at("kv_heads")) {
    require(heads % kvHeads_ == 0, "heads ({}) is not a multiple of kv_heads ({})", heads,
            kvHeads_);
    require(headSize % 2 == 0, "hidden / heads is {}; rotary embedding needs it even", headSize);
  }

  Graph build() {
    ValueId x = embed(b_, kType);
    cos_ = rotaryTable([](double angle) { return std::cos(angle); }, "rotary.cos");
    sin_ = rotaryTable([](double angle) { return std::sin(angle); }, "rotary.sin");
    for (int64_t i = 0; i < layers; ++i) x = layer(x, fmt::format("layer{}", i));
    x = rmsNorm(b_, sliceOf(b_, x, 1, {tokens - 1, tokens}, "last_token"), "norm");
    b_.graph().addOutput(b_.denseLayer(x, vocabulary, false, "head"), "logits");
    for (const auto& [name, value] : newEntries_) b_.graph().addOutput(value, name);
    return b_.finish();
  }

 private:
  static constexpr DType kType = DType::Float16;

  ValueId rotaryTable(double (*wave)(double), std::string name) {
    const int64_t pairs = headSize / 2;
    const TensorType type{{batch, tokens, pairs}, kType};
    return b_.graph().addConstant(std::move(name), type, [=, past = past_, count = tokens] {
      std::vector<double> values(type.shape.size());
      for (int64_t i = 0; i < std::ssize(values); ++i) {
        const int64_t position = past + i / pairs % count;
        const double share = static_cast<double>(i % pairs) / static_cast<double>(pairs);
        values[i] = wave(static_cast<double>(position) * std::pow(10000.0, -share));
      }
      return Tensor::fromValues(type, values);
    });
  }

  ValueId rotatedHeads(ValueId x, int64_t count, const std::string& name) {
    return b_.op("RotaryEmbedding", {projectToHeads(b_, x, count, false, name), cos_, sin_}, {},
                 name + ".rotary");
  }

  ValueId layer(ValueId x, const std::string& name) {
    ValueId y = rmsNorm(b_, x, name + ".norm1");
    const ValueId q = rotatedHeads(y, heads, name + ".query");
    const ValueId k = rotatedHeads(y, kvHeads_, name + ".key");
    const ValueId v = projectToHeads(b_, y, kvHeads_, false, name + ".value");
    newEntries_.insert(newEntries_.end(), {{name + ".new_keys", k}, {name + ".new_values", v}});
    y = projectFromHeads(b_, attend(q, k, v, name), false, name + ".output");
    x = b_.add(y, x, name + ".add1");

    y = rmsNorm(b_, x, name + ".norm2");
    const ValueId gate =
        b_.op("Swish", {b_.denseLayer(y, intermediate, false, name + ".gate")}, {}, name + ".silu");
    y = b_.op("Mul", {b_.denseLayer(y, intermediate, false, name + ".up"), gate}, {},
              name + ".gated");
    return b_.add(b_.denseLayer(y, hidden, false, name + ".down"), x, name + ".add2");
  }

  ValueId attend(ValueId q, ValueId k, ValueId v, const std::string& layer) {
    const std::string name = layer + ".attention";
    if (past_ > 0) {
      const Dims cache{batch, kvHeads_, past_, headSize};
      const ValueId keys = b_.input(layer + ".past_keys", cache, kType);
      const ValueId values = b_.input(layer + ".past_values", cache, kType);
      if (tokens == 1) return decodeStep(q, {keys, k}, {values, v}, name);
      k = b_.op("Concat", {keys, k}, {{"axis", 2}}, name + ".keys");
      v = b_.op("Concat", {values, v}, {{"axis", 2}}, name + ".values");
    }
    return b_.op("Attention", {q, k, v}, {{"is_causal", 1}, {"causal_offset", past_}}, name);
  }

  struct Entries {
    ValueId cached, fresh;
  };

  /// One token's attention. It joins the scores, which are few, so the cache is read in place,
  /// once.
  ValueId decodeStep(ValueId q, Entries keys, Entries values, const std::string& name) {
    const ValueId scale = b_.scalar(1 / std::sqrt(static_cast<double>(headSize)), kType);
    q = b_.op("Mul", {q, scale}, {}, name + ".scale");
    q = b_.reshape(q, {batch, kvHeads_, heads / kvHeads_, headSize}, name + ".groups");
    const auto score = [&](ValueId k, const char* part) {
      return b_.op("MatMul", {q, k}, {{"trans_b", 1}}, name + part);
    };
    const ValueId scores =
        b_.op("Concat", {score(keys.cached, ".past_scores"), score(keys.fresh, ".new_score")},
              {{"axis", 3}}, name + ".scores");
    const ValueId shares = b_.op("Softmax", {scores}, {{"axis", -1}}, name + ".softmax");
    const ValueId cached =
        b_.op("MatMul", {sliceOf(b_, shares, 3, {0, past_}, name + ".past_shares"), values.cached},
              {}, name + ".context");
    const ValueId fresh = b_.op(
        "Mul", {sliceOf(b_, shares, 3, {past_, past_ + 1}, name + ".new_share"), values.fresh}, {},
        name + ".new_context");
    return b_.reshape(b_.add(cached, fresh, name + ".sum"), {batch, heads, 1, headSize},
                      name + ".heads");
  }

  Builder b_;
  int64_t past_, kvHeads_;
  ValueId cos_ = kAbsent, sin_ = kAbsent;
  /// What the caller appends to the cache.
  std::vector<std::pair<std::string, ValueId>> newEntries_;
};

}  // namespace

Graph lstm(const NetworkSizes& sizes) {
  const int64_t steps = sizes.at("steps"), batch = sizes.at("batch"), hidden = sizes.at("hidden");
  Builder b;
  ValueId x = b.input("sequence", {steps, batch, sizes.at("features")});
  for (int64_t i = 0; i < sizes.at("layers"); ++i) {
    const std::string name = fmt::format("lstm{}", i + 1);
    const auto weights = [&](int64_t inputs, const char* part) {
      const double bound = std::sqrt(3.0 / static_cast<double>(inputs));
      return b.random({{1, 4 * hidden, inputs}}, -bound, bound, name + part);
    };
    x = b.op("LSTM",
             {x, weights(b.dims(x)[2], ".weight"), weights(hidden, ".recurrence"),
              b.random({{1, 8 * hidden}}, -0.1, 0.1, name + ".bias")},
             {{"hidden_size", hidden}}, name);
    x = b.reshape(x, {steps, batch, hidden}, name + ".steps");
  }
  x = b.reshape(sliceOf(b, x, 0, {steps - 1, steps}, "last_step"), {batch, hidden}, "flatten");
  b.graph().addOutput(b.denseLayer(x, sizes.at("classes"), true, "classifier"), "logits");
  return b.finish();
}

Graph bert(const NetworkSizes& sizes) {
  const Transformer t(sizes);
  Builder b;
  ValueId x = t.embed(b, DType::Float32);
  x = b.add(x, b.random({{t.tokens, t.hidden}}, -1, 1, "positions.weight"), "positions");
  x = layerNorm(b, x, "embedding.norm");
  for (int64_t i = 0; i < t.layers; ++i) x = encoderLayer(b, t, x, fmt::format("layer{}", i));
  b.graph().addOutput(x, "last_hidden_state");
  return b.finish();
}

Graph llama(const NetworkSizes& sizes) { return Decoder(sizes).build(); }

}  // namespace smaug::networks
