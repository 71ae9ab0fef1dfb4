#include "smaug/passes/recognize.h"

#include <cmath>
#include <numbers>

#include "smaug/passes/pattern.h"

namespace smaug {
namespace {

/// Whether `gate` is 1 + erf(x / sqrt 2), or 1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3)).
/// Returns the attribute `approximate`, or null.
const char* takeGeluGate(Pattern& pattern, ValueId gate, ValueId x) {
  const auto offset = pattern.takeOffset(gate);
  if (!offset || offset->second != 1) return nullptr;
  if (const Node* erf = pattern.take(offset->first, "Erf")) {
    const auto [scale, argument] = pattern.takeScale(erf->inputs[0]);
    return argument == x && pattern.isNear(scale, std::sqrt(0.5), x) ? "none" : nullptr;
  }
  const Node* tanh = pattern.take(offset->first, "Tanh");
  if (tanh == nullptr) return nullptr;
  const auto [scale, polynomial] = pattern.takeScale(tanh->inputs[0]);
  const Node* sum = pattern.take(polynomial, "Add");
  if (sum == nullptr || std::ranges::count(sum->inputs, x) != 1) return nullptr;
  const auto cube = pattern.takeProduct(sum->inputs[sum->inputs[0] == x ? 1 : 0]);
  const bool matches = cube.factors == std::vector{x, x, x} &&
                       pattern.isNear(cube.coefficient, 0.044715, x) &&
                       pattern.isNear(scale, std::sqrt(2 / std::numbers::pi), x);
  return matches ? "tanh" : nullptr;
}

/// coefficient x `x` x `gate`, where the gate is a function of `x`.
Match matchGated(Pattern& pattern, double coefficient, ValueId x, ValueId gate) {
  if (coefficient == 0.5) {
    const char* approximate = takeGeluGate(pattern, gate, x);
    return approximate != nullptr ? replaceBy("Gelu", x, {{"approximate", approximate}}) : Match();
  }
  if (coefficient != 1) return {};
  if (const Node* sigmoid = pattern.take(gate, "Sigmoid")) {
    const auto [alpha, argument] = pattern.takeScale(sigmoid->inputs[0]);
    return argument == x ? replaceBy("Swish", x, {{"alpha", alpha}}) : Match();
  }
  const Node* ramp = pattern.take(gate, "HardSigmoid");
  const bool isHardSwish = ramp != nullptr && ramp->inputs[0] == x &&
                           pattern.isNear(ramp->attributes.real("alpha", 0.2), 1.0 / 6, x) &&
                           ramp->attributes.real("beta", 0.5) == 0.5;
  return isHardSwish ? replaceBy("HardSwish", x) : Match();
}

/// If `value` is a mean over the last dimensions, which it keeps: the first of those.
std::optional<int> meanFrom(const Pattern& pattern, ValueId value) {
  const Node* mean = pattern.peek(value, "ReduceMean");
  if (mean == nullptr || !mean->attributes.flag("keepdims", true)) return {};
  const int rank = pattern.graph().type(value).shape.rank();
  const Dims axes = mean->attributes.integers("axes", Dims{});
  const int first = rank - static_cast<int>(axes.size());
  const auto isLast = [&](int64_t axis) { return normalizeAxis(axis, rank) >= first; };
  return !axes.empty() && std::ranges::all_of(axes, isLast) ? std::optional(first) : std::nullopt;
}

/// `x` / `root`, where that is sqrt(mean(x^2) + epsilon).
Match matchNormalized(Pattern& pattern, ValueId result, ValueId x, ValueId root) {
  const Node* sqrt = pattern.take(root, "Sqrt");
  const auto offset = sqrt != nullptr ? pattern.takeOffset(sqrt->inputs[0]) : std::nullopt;
  const std::optional<int> axis = offset ? meanFrom(pattern, offset->first) : std::nullopt;
  if (!axis || pattern.graph().dims(x) != pattern.graph().dims(result)) return {};
  const auto squares = pattern.takeProduct(pattern.take(offset->first, "ReduceMean")->inputs[0]);
  if (squares.coefficient != 1 || squares.factors != std::vector{x, x} ||
      pattern.graph().dims(x).size() != pattern.graph().dims(offset->first).size())
    return {};
  const Attributes settings{{"axis", *axis}, {"epsilon", offset->second}};

  Pattern centred = pattern;
  const Node* difference = centred.take(x, "Sub");
  if (difference != nullptr && meanFrom(centred, difference->inputs[1]) == axis &&
      centred.take(difference->inputs[1], "ReduceMean")->inputs[0] == difference->inputs[0] &&
      centred.isClosed(result)) {
    pattern = centred;
    return replaceBy("LayerNormalization", difference->inputs[0], settings);
  }
  return replaceBy("RMSNormalization", x, settings);
}

struct Found {
  Replacement replacement;
  std::vector<int> nodes;
};

std::optional<Found> matchAt(const Graph& graph, const std::vector<int>& uses, ValueId root) {
  for (const auto match : {matchAttention, matchActivation, matchNormalization}) {
    Pattern pattern(graph, uses);
    Match replacement = match(pattern, root);
    if (replacement && pattern.isClosed(root))
      return Found{*std::move(replacement), pattern.taken()};
  }
  return {};
}

}  // namespace

Match matchActivation(Pattern& pattern, ValueId root) {
  if (pattern.peek(root, "Mul") == nullptr && pattern.peek(root, "Div") == nullptr) return {};
  const auto [coefficient, factors] = pattern.takeProduct(root, true);
  if (factors.size() != 2) return {};
  // The gate is computed from x, so it comes later.
  const auto [x, gate] = std::ranges::minmax(factors);
  if (pattern.graph().dims(x) != pattern.graph().dims(root)) return {};
  return matchGated(pattern, coefficient, x, gate);
}

Match matchNormalization(Pattern& pattern, ValueId root) {
  if (const Node* quotient = pattern.take(root, "Div"))
    return matchNormalized(pattern, root, quotient->inputs[0], quotient->inputs[1]);
  const Node* product = pattern.take(root, "Mul");
  if (product == nullptr) return {};
  const auto [x, factor] = std::ranges::minmax(product->inputs);
  if (const Node* inverse = pattern.take(factor, "Reciprocal"))
    return matchNormalized(pattern, root, x, inverse->inputs[0]);
  const Node* inverse = pattern.take(factor, "Div");
  if (inverse == nullptr || pattern.scalar(inverse->inputs[0]) != 1) return {};
  return matchNormalized(pattern, root, x, inverse->inputs[1]);
}

Graph recognizeComposites(Graph graph) {
  const std::vector<Node>& nodes = graph.nodes();
  const std::vector<int> uses = countUses(graph);
  std::map<int, Found> matches;
  std::vector<bool> taken(nodes.size());
  for (int index = 0; index < std::ssize(nodes); ++index) {
    const ValueId root = nodes[index].outputs[0];
    if (uses[root] == 0 || !isFloat(graph.type(root).dtype)) continue;
    std::optional<Found> match = matchAt(graph, uses, root);
    if (!match || std::ranges::any_of(match->nodes, [&](int node) { return taken[node]; }))
      continue;
    std::ranges::sort(match->nodes);
    for (const int node : match->nodes) taken[node] = true;
    matches.emplace(index, *std::move(match));
  }
  if (matches.empty()) return graph;

  Rewriter rewriter(graph);
  for (int index = 0; index < std::ssize(nodes); ++index) {
    if (!taken[index] && isLive(nodes[index], uses)) rewriter.copy(nodes[index]);
    const auto match = matches.find(index);
    if (match == matches.end()) continue;
    std::vector<std::string> covers;
    for (const int node : match->second.nodes)
      std::ranges::copy(coveredBy(nodes[node]), std::back_inserter(covers));
    const Replacement& replacement = match->second.replacement;
    Emitter emitter(rewriter.target(), nodes[index].name, std::move(covers), replacement.op);
    rewriter.replace(nodes[index].outputs[0], replacement.emit(emitter, rewriter));
  }
  return rewriter.finish();
}

}  // namespace smaug
