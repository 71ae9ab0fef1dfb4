#include "smaug/passes/pattern.h"

#include <cmath>

#include "smaug/passes/evaluator.h"

namespace smaug {
namespace {

/// No pattern has longer chains of products.
constexpr int kMaxDepth = 4;

}  // namespace

const Node* Pattern::peek(ValueId value, std::string_view op) const {
  const int producer = graph_->value(value).producer;
  if (producer < 0) return nullptr;
  const Node& node = graph_->nodes()[producer];
  return node.op == op && !node.result && node.outputs[0] == value ? &node : nullptr;
}

const Node* Pattern::take(ValueId value, std::string_view op) {
  const Node* node = peek(value, op);
  const int producer = graph_->value(value).producer;
  if (node != nullptr && std::ranges::count(taken_, producer) == 0) taken_.push_back(producer);
  return node;
}

std::optional<double> Pattern::scalar(ValueId value) const {
  const std::optional<Tensor> stored = storedValues(graph_->value(value), 1);
  return stored && stored->size() == 1 ? std::optional(stored->toDoubles()[0]) : std::nullopt;
}

bool Pattern::isNear(double number, double expected, ValueId like) const {
  const DType dtype = graph_->type(like).dtype;
  const double tolerance = bitsOf(dtype) == 16 ? 4e-3 : dtype == DType::Float32 ? 1e-6 : 1e-12;
  return std::abs(number - expected) <= tolerance * std::abs(expected);
}

void Pattern::expand(ValueId value, Product& product, int depth, bool isRoot) {
  if (const auto number = scalar(value)) {
    product.coefficient *= *number;
    return;
  }
  if (depth > 0 && (isRoot || isReadOnce(value))) {
    const Node *quotient = peek(value, "Div"), *power = peek(value, "Pow");
    const double exponent = power != nullptr ? scalar(power->inputs[1]).value_or(0) : 0;
    if (const Node* both = take(value, "Mul")) {
      for (const ValueId input : both->inputs) expand(input, product, depth - 1, false);
      return;
    }
    if (quotient != nullptr && scalar(quotient->inputs[1])) {
      product.coefficient /= *scalar(take(value, "Div")->inputs[1]);
      return expand(quotient->inputs[0], product, depth - 1, false);
    }
    if (exponent == 2 || exponent == 3) {
      product.factors.insert(product.factors.end(), size_t(exponent),
                             take(value, "Pow")->inputs[0]);
      return;
    }
  }
  product.factors.push_back(value);
}

Pattern::Product Pattern::takeProduct(ValueId value, bool isRoot) {
  Product product;
  expand(value, product, kMaxDepth, isRoot);
  return product;
}

std::pair<double, ValueId> Pattern::takeScale(ValueId value) {
  Pattern trial = *this;
  const Product product = trial.takeProduct(value);
  if (product.factors.size() != 1 || graph_->dims(product.factors[0]) != graph_->dims(value))
    return {1, value};
  *this = std::move(trial);
  return {product.coefficient, product.factors[0]};
}

std::optional<std::pair<ValueId, double>> Pattern::takeOffset(ValueId value) {
  if (const Node* sum = peek(value, "Add"))
    for (const int side : {0, 1})
      if (const auto offset = scalar(sum->inputs[side]))
        return {{take(value, "Add")->inputs[1 - side], *offset}};
  return {};
}

bool Pattern::isClosed(ValueId root) const {
  return std::ranges::all_of(taken_, [&](int index) {
    const ValueId value = graph_->nodes()[index].outputs[0];
    int64_t inside = 0;
    for (const int reader : taken_)
      inside += std::ranges::count(graph_->nodes()[reader].inputs, value);
    return value == root || inside == (*uses_)[value];
  });
}

Replacement replaceBy(const std::string& op, ValueId x, const Attributes& attributes) {
  return {op, [=](Emitter& emitter, Rewriter& rewriter) {
            return emitter.add(op, {rewriter[x]}, attributes);
          }};
}

}  // namespace smaug
