#include <cmath>

#include "operators/kernels/attend.h"
#include "operators/kernels/functions.h"
#include "operators/kernels/math.h"
#include "operators/operands.h"
#include "operators/product.h"
#include "operators/reduce.h"

namespace smaug {
namespace {

/// The node's inputs, with the query heads split by the head of keys that they share.
struct Attention {
  /// [batch, head, group, query, size]
  View q;
  /// [batch, head, key, size]
  View k, v;
  /// [batch, head, group, query, key], with size one where it repeats.
  View mask;
  Attend settings;

  explicit Attention(const Lowering& lowering);
  /// Both give [batch, head, group, query, size].
  void emitFused(Lowering& lowering, const View& target) const;
  View emitPlain(Lowering& lowering) const;
};

Attention::Attention(const Lowering& lowering)
    : q(lowering.input(0)), k(lowering.input(1)), v(lowering.input(2)) {
  const auto shown = [&] {
    return fmt::format("q, k and v are {}, {} and {}", toString(q.type()), toString(k.type()),
                       toString(v.type()));
  };
  for (const View* view : {&q, &k, &v}) {
    if (view->rank() != 4 || !isFloat(view->dtype) || laneOf(view->dtype) != laneOf(q.dtype))
      fail("{}, expected floats of [batch, heads, length, size]", shown());
  }
  const int64_t heads = k.dims[1];
  if (!std::equal(k.dims.begin(), k.dims.end() - 1, v.dims.begin()) || q.dims[0] != k.dims[0] ||
      q.dims[3] != k.dims[3] || k.dims[3] == 0 || heads == 0 || q.dims[1] % heads != 0) {
    fail(
        "{}: k and v must differ only in size, and q must have k's batch and size and a multiple "
        "of its heads",
        shown());
  }

  if (lowering.has(3)) {
    mask = lowering.input(3);
    const Dims scores{q.dims[0], q.dims[1], q.dims[2], k.dims[2]};
    require(mask.dtype == DType::Bool || laneOf(mask.dtype) == laneOf(q.dtype),
            "the mask is {}, expected bool or {}", nameOf(mask.dtype), nameOf(q.dtype));
    require(broadcastDims(mask.dims, scores) == scores, "the mask {} does not broadcast to {}",
            toString(mask.dims), toString(scores));
    while (mask.rank() < 4) mask = mask.unsqueeze(0);
    for (int dim = 0; dim < 4; ++dim)
      if (mask.strides[dim] == 0 && mask.dims[dim] > 1) mask = mask.slice(dim, 0, 1);
    mask = splitGroups(mask, 1, mask.dims[1] == 1 ? 1 : heads);
  }
  q = splitGroups(q, 1, heads);

  const Attributes& attributes = lowering.attributes;
  settings.scale = attributes.real("scale", 1 / std::sqrt(static_cast<double>(k.dims[3])));
  settings.softcap = attributes.real("softcap", 0);
  settings.hasMask = static_cast<bool>(mask);
  if (attributes.flag("is_causal"))
    settings.causalOffset =
        std::clamp(attributes.integer("causal_offset", 0), -q.dims[3], k.dims[2]);
}

void Attention::emitFused(Lowering& lowering, const View& target) const {
  Nest nest;
  const int b = nest.parallel("b", q.dims[0]), h = nest.parallel("h", q.dims[1]);
  const int g = nest.parallel("g", q.dims[2]), query = nest.parallel("q", q.dims[3]);
  const int key = nest.reduction("kv", k.dims[2]);
  const int d = nest.whole("d", k.dims[3]), e = nest.whole("e", v.dims[3]);

  const DType lane = laneOf(q.dtype);
  nest.read("queries", q, {b, h, g, query, d});
  nest.read("keys", k, {b, h, key, d}, Role::Weight);
  nest.read("values", v, {b, h, key, e}, Role::Weight);
  nest.accumulate("sums", lane, {b, h, g, query, e});
  nest.accumulate("peaks", lane, {b, h, g, query});
  nest.accumulate("totals", lane, {b, h, g, query});
  nest.scratch("scores", lane, {g, query, key});
  if (mask) {
    std::vector<Index> index{b, h, g, query, key};
    for (int dim = 0; dim < mask.rank(); ++dim)
      if (mask.dims[dim] == 1) index[dim] = Index();
    nest.read("mask", mask, index);
  }
  nest.kernel = settings;

  const AxisSet heads = axisSet({b, h}), rows = axisSet({g, query}), keys = axisSet({key});
  nest.matrixWork = {{heads, rows, keys, axisSet({d}), 0, q.dtype, k.dtype},
                     {heads, rows, axisSet({e}), keys, 0, q.dtype, v.dtype}};
  // For each score: a scaling, a maximum, a difference, an exponential and a sum; then the options.
  const AxisSet scores = heads | rows | keys;
  const int capped = settings.softcap > 0 ? 1 : 0;
  const int masks = (mask ? 1 : 0) + (settings.causalOffset ? 1 : 0);
  nest.vectorWork = {{scores, {VectorOp::Multiply, 1 + capped}, lane},
                     {scores, {VectorOp::Add, 3 + masks}, lane},
                     {scores, {VectorOp::Special, 1 + capped}, lane},
                     {heads | rows | axisSet({e}), {VectorOp::Multiply}, lane}};

  const auto normalise = [](auto sum, auto total) { return total == 0 ? 0 : sum / total; };
  const Source result = nest.stage(onFloats<2>(lane, {VectorOp::Divide}, normalise),
                                   {{.id = Attend::Outputs}, {.id = Attend::Totals}}, lane);
  nest.write(target, {b, h, g, query, e}, result);
  lowering.emit(std::move(nest));
}

/// Softmax over the keys, but zeros for a query that sees none.
View weightsOf(Lowering& lowering, const View& scores) {
  const auto [peak, share] =
      exponentialSums(lowering, scores, {scores.rank() - 1}, SumForm::Reciprocal);
  const auto weigh = [](auto score, auto top, auto factor) {
    return math::exp(score - top) * (factor == INFINITY ? 0 : factor);
  };
  return lowering.map(onFloats<3>(scores.dtype, {VectorOp::Special, 2}, weigh),
                      {scores, peak, share}, scores.dtype);
}

View Attention::emitPlain(Lowering& lowering) const {
  const auto number = [&](double value) {
    return lowering.constant(Tensor::fromValues({Shape(), q.dtype}, std::span(&value, 1)));
  };
  const View hidden = number(-std::numeric_limits<double>::infinity());
  const bool capped = settings.softcap > 0;
  View scores = lowering.call("MatMul", {q, k.unsqueeze(2)}, {{"trans_b", 1}});
  scores = lowering.call("Mul", {scores, number(settings.scale / (capped ? settings.softcap : 1))});
  if (capped)
    scores = lowering.call("Mul", {lowering.call("Tanh", {scores}), number(settings.softcap)});
  if (mask) {
    scores = mask.dtype == DType::Bool
                 ? lowering.call("Where", {mask, scores, hidden})
                 : lowering.call("Add", {scores, lowering.storeAs(mask, q.dtype)});
  }
  if (settings.causalOffset) {
    const auto from = [&](int64_t first, int64_t count) {
      return tabulate(lowering, count, DType::Int64, [=](int64_t i) { return double(first + i); });
    };
    const View last = from(*settings.causalOffset, q.dims[3]).unsqueeze(1);
    const View seen = lowering.call("LessOrEqual", {from(0, k.dims[2]), last});
    scores = lowering.call("Where", {seen, scores, hidden});
  }
  return lowering.call("MatMul", {weightsOf(lowering, scores), v.unsqueeze(2)});
}

std::vector<View> lowerAttention(Lowering& lowering) {
  const Attention attention(lowering);
  const View& q = lowering.input(0);
  const Dims dims{q.dims[0], q.dims[1], q.dims[2], attention.v.dims[3]};
  if (attention.k.dims[2] == 0 || !lowering.attributes.flag("fused", true))
    return {lowering.reshape(attention.emitPlain(lowering), dims)};
  // Stored as the queries are, so that joining the heads again is a view.
  const View result = q.strides[3] == 1 ? lowering.allocateLike(q, dims, q.dtype)
                                        : lowering.allocate(dims, q.dtype);
  attention.emitFused(lowering, splitGroups(result, 1, attention.q.dims[1]));
  return {result};
}

const RegisterOperators kAttention{{
    {"Attention",
     "q, k, v, [mask]: softmax(scale x q x k' + mask) x v on [batch, heads, length, size]. With "
     "fused = 0 the scores are a tensor of their own.",
     {"scale", "is_causal", "causal_offset", "softcap", "fused"},
     3,
     4,
     lowerAttention},
}};

}  // namespace
}  // namespace smaug
