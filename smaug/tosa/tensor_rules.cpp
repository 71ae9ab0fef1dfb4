#include "smaug/tosa/translation.h"

// Convolutions, matrix products, pools, reductions and resize.
namespace smaug::tosa {
namespace {

using format::Op;
using List = flatbuffers::Vector<int32_t>;

Dims checkedList(const List* stored, std::string_view name, size_t count, int64_t least) {
  const Dims list = listOf(stored);
  require(list.size() == count, "{} has {} entries, but must have {}", name, list.size(), count);
  return atLeast(least, name, list);
}

/// The attributes of windows over the first input. Their last step must end at its padded edge.
Attributes windows(const Translation& t, const Dims& kernel, const List* stride, const List* pad,
                   const Dims& dilations) {
  const Dims strides = checkedList(stride, "stride", kernel.size(), 1);
  const Dims pads = checkedList(pad, "pad", 2 * kernel.size(), 0);
  for (size_t i = 0; i < kernel.size(); ++i) {
    const int64_t padded = t.dims()[i + 1] + pads[2 * i] + pads[2 * i + 1];
    const int64_t span = (kernel[i] - 1) * dilations[i] + 1;
    require(padded >= span && (padded - span) % strides[i] == 0,
            "a window of {} with stride {} does not cover the {} padded elements of dimension {} "
            "exactly",
            span, strides[i], padded, i + 1);
  }
  return {{"strides", strides},
          {"pads", beginningsFirst(pads)},
          {"dilations", dilations},
          {"channels_last", 1}};
}

/// `forIntegers` is the accumulator of integer inputs. Floats are always summed in fp32, which
/// TOSA permits.
void checkAccumulator(const Translation& t, format::Type type, DType forIntegers) {
  const std::optional<DType> given = dtypeFor(type);
  const DType usual = isFloat(t.dtype()) ? DType::Float32 : forIntegers;
  require(given == usual || (given == DType::Float16 && t.dtype() == DType::Float16),
          "acc_type is {}, but must be {} for {}", given ? nameOf(*given) : "unknown",
          nameOf(usual), nameOf(t.dtype()));
}

/// Adds a product of the first input and `weights`. The zero points are the last two inputs.
ValueId addProduct(Translation& t, const char* op, ValueId weights, ValueId bias,
                   Attributes attributes) {
  const int last = static_cast<int>(t.inputs.size()) - 1;
  const int64_t input = t.zeroPoint(last - 1, "the input's zero point");
  const int64_t weight = t.zeroPoint(last, "the weights' zero point");
  if (input != 0) attributes["x_zero_point"] = input;
  if (weight != 0) attributes["w_zero_point"] = weight;
  std::vector<ValueId> operands{t.inputs[0], weights};
  if (bias != kAbsent) operands.push_back(bias);
  const DType result = t.result().dtype;
  const bool usual = result == (isFloat(result) ? t.dtype() : DType::Int32);
  return t.add(op, std::move(operands), std::move(attributes),
               usual ? std::nullopt : std::optional(Element{result}));
}

ValueId convolution(Translation& t) {
  const auto& settings = t.settings<format::Conv>();
  checkAccumulator(t, settings.accumulator(), t.result().dtype);
  const bool depthwise = t.operation.op() == Op::DEPTHWISE_CONV2D;
  const Dims w = t.dims(1);
  const Dims kernel = depthwise ? Dims{w[0], w[1]} : Dims(w.begin() + 1, w.end() - 1);
  Attributes attributes = windows(t, kernel, settings.stride(), settings.pad(),
                                  checkedList(settings.dilation(), "dilation", kernel.size(), 1));
  ValueId weights = t.inputs[1];
  if (depthwise) {
    require(w[2] == t.dims()[3], "the weights have {} channels, but the input has {}", w[2],
            t.dims()[3]);
    attributes["group"] = w[2];
    weights = t.add("Reshape", {weights}, {{"shape", Dims{w[0], w[1], w[2] * w[3], 1}}});
    weights = t.add("Transpose", {weights}, {{"perm", Dims{2, 0, 1, 3}}});
  }
  return addProduct(t, "Conv", weights, t.inputs[2], std::move(attributes));
}

ValueId transposedConvolution(Translation& t) {
  const auto& settings = t.settings<format::TransposedConv>();
  checkAccumulator(t, settings.accumulator(), t.result().dtype);
  Dims pads = checkedList(settings.out_pad(), "out_pad", 4, INT32_MIN);
  for (int i = 0; i < 4; ++i) {
    const int64_t kernel = t.dims(1)[1 + i / 2];
    require(pads[i] > -kernel, "out_pad holds {}, which crops a whole kernel of {}", pads[i],
            kernel);
    pads[i] = -pads[i];
  }
  return addProduct(t, "ConvTranspose", t.inputs[1], t.inputs[2],
                    {{"strides", checkedList(settings.stride(), "stride", 2, 1)},
                     {"pads", beginningsFirst(pads)},
                     {"channels_last", 1}});
}

ValueId matrixProduct(Translation& t) {
  require(t.dims(0)[0] == t.dims(1)[0], "the batches of {} and {} differ", toString(t.dims(0)),
          toString(t.dims(1)));
  return addProduct(t, "MatMul", t.inputs[1], kAbsent, {});
}

template <class Settings>
Attributes poolWindows(const Translation& t, const Settings& settings) {
  const Dims kernel = checkedList(settings.kernel(), "kernel", 2, 1);
  const Dims pads = checkedList(settings.pad(), "pad", 4, 0);
  for (int i = 0; i < 4; ++i)
    require(pads[i] < kernel[i / 2], "pad holds {}, but must be less than the kernel's {}", pads[i],
            kernel[i / 2]);
  Attributes attributes = windows(t, kernel, settings.stride(), settings.pad(), {1, 1});
  attributes["kernel_shape"] = kernel;
  return attributes;
}

ValueId maxPool(Translation& t) {
  const auto& settings = t.settings<format::MaxPool>();
  const auto pool = [&t, attributes = poolWindows(t, settings)](ValueId x, bool largest) {
    return t.add(largest ? "MaxPool" : "MinPool", {x}, attributes);
  };
  return t.ignoresNan(settings.nan_mode()) ? t.skippingNan(true, pool) : pool(t.inputs[0], true);
}

ValueId averagePool(Translation& t) {
  const auto& settings = t.settings<format::AveragePool>();
  checkAccumulator(t, settings.accumulator(), DType::Int32);
  Attributes attributes = poolWindows(t, settings);
  const int64_t input = t.zeroPoint(1, "the input's zero point");
  const int64_t output = t.zeroPoint(2, "the output's zero point");
  if (isFloat(t.dtype())) return t.add("AveragePool", {t.inputs[0]}, attributes);
  attributes.insert({{"x_zero_point", input}, {"y_zero_point", output}});
  return t.add("IntegerAveragePool", {t.inputs[0]}, attributes);
}

ValueId argMax(Translation& t) {
  const bool ignoresNan = t.ignoresNan(t.settings<format::AlongAxis>().nan_mode());
  const Attributes attributes{{"axis", t.axis()}, {"keepdims", 0}, {"ignore_nan", ignoresNan}};
  return t.cast(t.add("ArgMax", {t.inputs[0]}, attributes), DType::Int32);
}

ValueId reduce(Translation& t, const char* op, ValueId x) {
  return t.add(op, {x}, {{"axes", Dims{t.axis()}}});
}

template <bool kLargest>
ValueId reduceExtreme(Translation& t) {
  const auto extreme = [&](ValueId x, bool largest) {
    return reduce(t, largest ? "ReduceMax" : "ReduceMin", x);
  };
  return t.ignoresNan(t.settings<format::AlongAxis>().nan_mode()) ? t.skippingNan(kLargest, extreme)
                                                                  : extreme(t.inputs[0], kLargest);
}

ValueId resize(Translation& t) {
  const format::ResizeMode mode = t.settings<format::Resize>().mode();
  const bool linear = mode == format::ResizeMode::Bilinear;
  require(linear || mode == format::ResizeMode::Nearest, "mode must be NEAREST or BILINEAR");
  const Dims scale = t.integers(1, "scale", 4), offset = t.integers(2, "offset", 2);
  const Dims border = t.integers(3, "border", 2);
  const auto requireWithin = [](std::string_view name, int64_t value, int64_t begin, int64_t end) {
    require(value >= begin && value < end, "{} is {}, but must be from {} to {}", name, value,
            begin, end - 1);
  };
  constexpr int64_t kSizeLimit = 16384, kLargestNumerator = 2048;
  Dims sizes;
  for (const size_t i : {0, 1}) {
    const int64_t up = scale[2 * i], down = scale[2 * i + 1];
    requireWithin("a size of the input", t.dims()[i + 1], 1, kSizeLimit);
    requireWithin("a numerator of scale", up, 1, kLargestNumerator + 1);
    requireWithin("a denominator of scale", down, 1, 16 * up);
    requireWithin("offset", offset[i], -up, 16 * up);
    requireWithin("border", border[i], -16 * up, up);
    const int64_t span = (t.dims()[i + 1] - 1) * up - offset[i] + border[i];
    require(span % down == 0, "steps of {} do not cover the scaled length {} exactly", down, span);
    sizes.push_back(span / down + 1);
    requireWithin("a size of the output", sizes.back(), 1, kSizeLimit);
  }
  return t.add("RationalResize", {t.inputs[0]},
               {{"sizes", sizes},
                {"scale", scale},
                {"offset", offset},
                {"mode", linear ? "linear" : "nearest"}});
}

constexpr const char* kConvTypes =
    "int8 int8 int32 int8 int8 -> int32 | int8 int4 int32 int8 int4 -> int32 | "
    "int16 int8 int48 int16 int8 -> int48 | F F F F F -> F";

constexpr Rule kRules[] = {
    {Op::CONV2D, kConvTypes, "441cc", convolution},
    {Op::CONV3D, kConvTypes, "551cc", convolution},
    {Op::DEPTHWISE_CONV2D, kConvTypes, "441cc", convolution},
    {Op::TRANSPOSE_CONV2D, kConvTypes, "441cc", transposedConvolution},
    {Op::MATMUL,
     "int8 int8 int8 int8 -> int32 | int16 int16 int16 int16 -> int48 | F F F F -> fp32 | "
     "fp16 fp16 fp16 fp16 -> fp16",
     "33cc", matrixProduct},
    {Op::MAX_POOL2D, "int8 -> int8 | int16 -> int16 | F -> F", "4", maxPool},
    {Op::AVG_POOL2D, "int8 int8 int8 -> int8 | int16 int16 int16 -> int16 | F F F -> F", "4cc",
     averagePool},
    {Op::ARGMAX, "int8 -> int32 | int16 -> int32 | F -> int32", "+", argMax},
    {Op::REDUCE_ALL, "bool -> bool", "+",
     [](Translation& t) { return reduce(t, "ReduceMin", t.inputs[0]); }},
    {Op::REDUCE_ANY, "bool -> bool", "+",
     [](Translation& t) { return reduce(t, "ReduceMax", t.inputs[0]); }},
    {Op::REDUCE_MAX, "N -> N", "+", reduceExtreme<true>},
    {Op::REDUCE_MIN, "N -> N", "+", reduceExtreme<false>},
    {Op::REDUCE_PRODUCT, "F -> F", "+",
     [](Translation& t) { return reduce(t, "ReduceProd", t.inputs[0]); }},
    {Op::REDUCE_SUM, "int32 -> int32 | F -> F", "+",
     [](Translation& t) { return reduce(t, "ReduceSum", t.inputs[0]); }},
    {Op::RESIZE,
     "int8 shape shape shape -> int8 | int8 shape shape shape -> int32 | "
     "int16 shape shape shape -> int16 | int16 shape shape shape -> int48 | "
     "F shape shape shape -> F",
     "4ccc", resize},
};

}  // namespace

std::span<const Rule> tensorRules() { return kRules; }

}  // namespace smaug::tosa
