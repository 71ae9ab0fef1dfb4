#include <cctype>

#include <boost/algorithm/string/split.hpp>

#include "core/operator.h"

namespace smaug {
namespace {

/// A view with a label for each dimension. Labels are the equation's letters; the dimensions under
/// an ellipsis get the characters below kMaxRank, counted from the last.
struct Term {
  View view;
  std::string labels;

  int64_t extent(char label) const { return view.dims[labels.find(label)]; }
};

bool has(std::string_view labels, char label) { return labels.find(label) != labels.npos; }

template <class Predicate>
std::string those(std::string labels, Predicate keep) {
  std::erase_if(labels, [&](char label) { return !keep(label); });
  return labels;
}

/// The labels of one side of a comma, with `hidden` dimensions under its ellipsis, if it has one.
std::string expand(std::string text, int hidden) {
  const size_t ellipsis = text.find("...");
  if (ellipsis != text.npos) text.erase(ellipsis, 3);
  for (const unsigned char label : text)
    require(std::isalpha(label) != 0, "'{}' is not a letter", char(label));
  if (ellipsis != text.npos)
    for (int i = 0; i < hidden; ++i) text.insert(ellipsis, 1, char(i));
  return text;
}

/// Takes the diagonal where a label repeats, and drops dimensions of size one, which broadcast.
Term makeTerm(const View& view, const std::string& labels) {
  Term term{view.withQuantization(nullptr), ""};
  term.view.dims.clear();
  term.view.strides.clear();
  for (int dim = 0; dim < view.rank(); ++dim) {
    if (view.dims[dim] == 1) continue;
    if (has(term.labels, labels[dim])) {
      term.view.strides[term.labels.find(labels[dim])] += view.strides[dim];
      continue;
    }
    term.labels += labels[dim];
    term.view.dims.push_back(view.dims[dim]);
    term.view.strides.push_back(view.strides[dim]);
  }
  return term;
}

/// The term's dimensions in the order of `labels`, with size one for those that it lacks.
View arranged(const Term& term, const std::string& labels) {
  Dims order;
  for (const char label : labels)
    if (has(term.labels, label)) order.push_back(int64_t(term.labels.find(label)));
  View view = term.view.permute(order);
  for (int dim = 0; dim < std::ssize(labels); ++dim)
    if (!has(term.labels, labels[dim])) view = view.unsqueeze(dim);
  return view;
}

Dims extents(const Term& term, const std::string& labels) {
  Dims dims;
  for (const char label : labels) dims.push_back(term.extent(label));
  return dims;
}

Term sumAllBut(Lowering& lowering, const Term& term, const std::string& kept) {
  Dims axes;
  for (int dim = 0; dim < term.view.rank(); ++dim)
    if (!has(kept, term.labels[dim])) axes.push_back(dim);
  if (axes.empty()) return term;
  return {lowering.call("ReduceSum", {term.view}, {{"axes", axes}, {"keepdims", 0}}),
          those(term.labels, [&](char label) { return has(kept, label); })};
}

/// The product of two terms, summed over the labels that are not `kept`.
Term contract(Lowering& lowering, Term a, Term b, const std::string& kept) {
  a = sumAllBut(lowering, a, kept + b.labels);
  b = sumAllBut(lowering, b, kept + a.labels);
  const std::string batch =
      those(a.labels, [&](char c) { return has(b.labels, c) && has(kept, c); });
  const std::string m = those(a.labels, [&](char c) { return !has(b.labels, c); });
  const std::string n = those(b.labels, [&](char c) { return !has(a.labels, c); });
  const std::string k = those(a.labels, [&](char c) { return !has(kept, c); });
  if (k.empty() || !isFloat(a.view.dtype)) {
    const std::string all = batch + m + n + k;
    return sumAllBut(lowering, {lowering.call("Mul", {arranged(a, all), arranged(b, all)}), all},
                     kept);
  }
  const auto matrices = [&](const Term& term, const std::string& rows, const std::string& columns) {
    Dims dims = extents(term, batch);
    dims.insert(dims.end(), {product(extents(term, rows)), product(extents(term, columns))});
    return lowering.reshape(arranged(term, batch + rows + columns), dims);
  };
  Dims dims = extents(a, batch + m);
  for (const char label : n) dims.push_back(b.extent(label));
  const View result = lowering.call("MatMul", {matrices(a, m, k), matrices(b, k, n)});
  return {lowering.reshape(result, dims), batch + m + n};
}

/// The labels of each input, then of the output.
std::vector<std::string> parseEquation(std::string equation, const std::vector<View>& inputs) {
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow);
  std::vector<std::string> sides;
  boost::split(sides, left, [](char c) { return c == ','; });
  require(sides.size() == inputs.size(), "{} terms for {} inputs", sides.size(), inputs.size());

  int mostHidden = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int hidden = inputs[i].rank() - int(expand(sides[i], 0).size());
    const std::string labels = expand(sides[i], hidden);
    require(std::ssize(labels) == inputs[i].rank(), "'{}' does not fit an input of {}", sides[i],
            toString(inputs[i].dims));
    sides[i] = labels;
    mostHidden = std::max(mostHidden, hidden);
  }
  std::string output = "...";
  if (arrow != equation.npos) {
    output = equation.substr(arrow + 2);
  } else {
    for (char label = 'A'; label <= 'z'; ++label)
      if (std::ranges::count(left, label) == 1) output += label;
  }
  sides.push_back(expand(output, mostHidden));
  return sides;
}

std::vector<View> lowerEinsum(Lowering& lowering) {
  std::vector<View> inputs;
  for (int i = 0; i < std::ssize(lowering.inputs); ++i) inputs.push_back(lowering.input(i));
  const std::string equation = lowering.attributes.text("equation");
  const std::vector<std::string> sides = within(fmt::format("equation '{}'", equation),
                                                [&] { return parseEquation(equation, inputs); });
  std::map<char, int64_t> sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    require(inputs[i].dtype == inputs[0].dtype, "the inputs are {} and {}; expected one type",
            nameOf(inputs[0].dtype), nameOf(inputs[i].dtype));
    for (int dim = 0; dim < inputs[i].rank(); ++dim) {
      int64_t& size = sizes.try_emplace(sides[i][dim], 1).first->second;
      size = broadcastDims({size}, {inputs[i].dims[dim]})[0];
    }
  }
  const std::string& output = sides.back();
  require(output.size() <= kMaxRank, "the output has more than {} dimensions", kMaxRank);
  for (const char label : output)
    require(sizes.contains(label) && std::ranges::count(output, label) == 1,
            "the output's label '{}' must appear once there, and in an input", label);

  Term result = makeTerm(inputs[0], sides[0]);
  for (size_t i = 1; i < inputs.size(); ++i) {
    std::string kept;
    for (size_t later = i + 1; later < sides.size(); ++later) kept += sides[later];
    result = contract(lowering, result, makeTerm(inputs[i], sides[i]), kept);
  }
  return {arranged(sumAllBut(lowering, result, output), output)};
}

const RegisterOperators kEinsum{{
    {"Einsum",
     "x...: sums of products in Einstein's notation, as matrix products from left to right",
     {"equation"},
     1,
     64,
     lowerEinsum},
}};

}  // namespace
}  // namespace smaug
