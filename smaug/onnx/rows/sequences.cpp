// Sequences of tensors, which exporters use for chunks and lists. They exist only while the model
// is read, so their lengths and positions must be known then.

#include "smaug/onnx/translation.h"

namespace smaug::onnx {
namespace {

Values elementsOf(const Translation& node) {
  return node.target.elements(node.tensorOrSequence(0));
}

/// The position that an input gives among `count` elements, or the last. `extra` is 1 if the end
/// is a position too.
int64_t positionOf(const Translation& node, int input, int64_t count, int extra = 0) {
  const int64_t given = node.has(input) ? node.integer(input) : count + extra - 1;
  require(given >= -count && given < count + extra, "position {} is outside a sequence of {}",
          given, count);
  return given < 0 ? given + count : given;
}

Values construct(Translation& node) {
  Values elements;
  for (int i = 0; i < std::ssize(node.inputs); ++i) elements.push_back(node.input(i));
  return {node.target.addSequence(elements)};
}

Values at(Translation& node) {
  const Values elements = elementsOf(node);
  return {elements[positionOf(node, 1, std::ssize(elements))]};
}

Values insert(Translation& node) {
  Values elements = elementsOf(node);
  elements.insert(elements.begin() + positionOf(node, 2, std::ssize(elements), 1), node.input(1));
  return {node.target.addSequence(elements)};
}

Values erase(Translation& node) {
  Values elements = elementsOf(node);
  elements.erase(elements.begin() + positionOf(node, 1, std::ssize(elements)));
  return {node.target.addSequence(elements)};
}

Values length(Translation& node) {
  return {node.scalar(double(elementsOf(node).size()), DType::Int64)};
}

Values concat(Translation& node) {
  Values elements = elementsOf(node);
  const int64_t axis = node.attributes.integer("axis");
  if (node.attributes.flag("new_axis"))
    for (ValueId& element : elements) element = node.add("Unsqueeze", {element}, {{"axes", axis}});
  return {node.add("Concat", elements, {{"axis", axis}})};
}

Values split(Translation& node) {
  const ValueId x = node.input(0);
  const int axis = normalizeAxis(node.attributes.integer("axis", 0), node.rank(x));
  Dims sizes;
  if (node.has(1) && node.rank(node.input(1)) > 0) {
    sizes = node.integers(1);
  } else {
    const int64_t extent = node.dims(x)[axis], each = node.has(1) ? node.integer(1) : 1;
    require(each > 0 && extent / each <= kMaxSequence, "cannot cut {} into parts of {}", extent,
            each);
    for (int64_t left = extent; left > 0; left -= each) sizes.push_back(std::min(left, each));
  }
  Values parts = node.addAll("Split", {x}, {{"axis", axis}, {"split", sizes}});
  if (!node.has(1) && !node.attributes.flag("keepdims", true))
    for (ValueId& part : parts) part = node.add("Squeeze", {part}, {{"axes", axis}});
  return {node.target.addSequence(parts)};
}

constexpr Row kRows[] = {
    {"ConcatFromSequence", "axis new_axis", concat},
    {"SequenceAt", "", at},
    {"SequenceConstruct", "", construct},
    {"SequenceEmpty", "dtype", construct},
    {"SequenceErase", "", erase},
    {"SequenceInsert", "", insert},
    {"SequenceLength", "", length},
    {"SplitToSequence", "axis keepdims", split},
};

}  // namespace

Rows sequenceRows() { return kRows; }

}  // namespace smaug::onnx
