#include "smaug/tflite/translation.h"

namespace smaug::tflite {

ValueId Translation::input(int position) const {
  require(optional(position) != kAbsent, "input {} is missing", position);
  return inputs[position];
}

Dims Translation::dims(int position, int rank) const {
  require(type(position).shape.rank() == rank, "input {} is {}; expected rank {}", position,
          toString(type(position)), rank);
  return dims(position);
}

Dims Translation::integers(int position, int64_t count) const {
  const Value& value = graph.value(input(position));
  require(value.isConstant, "input {} is known only at run time; expected a constant", position);
  const int64_t size = value.type.shape.size();
  constexpr int64_t kMaxCount = 1 << 16;
  require(!isFloat(value.type.dtype) && (count < 0 ? size <= kMaxCount : size == count),
          "input {} is {}; expected {} integers", position, toString(value.type),
          count < 0 ? "a short list of" : std::to_string(count));
  Dims values = evaluator.setting(input(position)).toIntegers();
  // Far beyond any size, yet safe to add.
  for (int64_t& each : values) each = std::clamp(each, -2 * kMaxElements, 2 * kMaxElements);
  return values;
}

Element Translation::result() const {
  require(countOf(op.outputs()) > 0, "it has no output");
  return file.elementOf(op.outputs()->Get(0));
}

ValueId Translation::assume(ValueId x, const Element& element) {
  const TensorType& own = graph.type(x);
  require(own.dtype == element.dtype, "a tensor is {}, but the file expects {}", nameOf(own.dtype),
          nameOf(element.dtype));
  const bool isSame = own.quantization && element.quantization
                          ? *own.quantization == *element.quantization
                          : own.quantization == element.quantization;
  if (isSame) return x;
  return add("AssumeQuantization", {x}, {}, element);
}

ValueId Translation::activate(ValueId x, fb::Activation activation) {
  if (activation == fb::Activation::None) return x;
  if (result().quantization)
    return add("Requantize", {assume(x, result())}, withBounds({}, activation), result());
  if (activation == fb::Activation::Relu) return add("Relu", {x});
  if (activation == fb::Activation::Tanh) return add("Tanh", {x});
  return add("Clip", {x}, withBounds({}, activation));
}

Attributes withBounds(Attributes attributes, fb::Activation activation) {
  switch (activation) {
    case fb::Activation::None: break;
    case fb::Activation::Relu: attributes["min"] = 0.0; break;
    case fb::Activation::Relu1: attributes.insert({{"min", -1.0}, {"max", 1.0}}); break;
    case fb::Activation::Relu6: attributes.insert({{"min", 0.0}, {"max", 6.0}}); break;
    default:
      fail("the fused activation {} ({}) is not supported here", int(activation),
           fb::EnumNameActivation(activation));
  }
  return attributes;
}

}  // namespace smaug::tflite
