#include "operators/quantized/requantize.h"

#include "operators/operands.h"
#include "operators/quantized/fixed_point.h"

namespace smaug {
namespace {

using namespace quantized;

constexpr VectorCost kCost{VectorOp::Multiply, 1};

struct Step {
  Lowering& lowering;
  const View& sums;
  const std::vector<double>& factors;
  int channelDim;
  const Codes& codes;

  View apply(Function function, const std::vector<View>& operands) const {
    return codes.map(lowering, std::move(function), operands);
  }

  template <class T>
  View perChannel(const std::vector<T>& values) const {
    return alongDim(lowering.constant(Tensor::of({std::ssize(values)}, values)), channelDim,
                    sums.rank());
  }

  template <class Sum, class Scale>
  View inFixedPoint(int maxExponent, Scale scale) const {
    std::vector<int32_t> mantissas;
    std::vector<int8_t> exponents;
    for (const double factor : factors) {
      const Multiplier by = Multiplier::of(factor);
      require(by.exponent <= maxExponent, "the scales give a factor of {}; expected less than 2^{}",
              factor, maxExponent);
      mantissas.push_back(by.mantissa);
      exponents.push_back(static_cast<int8_t>(by.exponent));
    }
    const Coder code = codes.coder();
    if (factors.size() == 1) {
      const Multiplier by{mantissas[0], exponents[0]};
      return apply(elementwise<int32_t, Sum>(kCost, [=](Sum x) { return code(scale(x, by)); }),
                   {sums});
    }
    const auto each = [=](Sum x, int32_t mantissa, int32_t exponent) {
      return code(scale(x, {mantissa, exponent}));
    };
    return apply(elementwise<int32_t, Sum, int32_t, int32_t>(kCost, each),
                 {sums, perChannel(mantissas), perChannel(exponents)});
  }

  template <class Sum, class Real>
  View inFloats() const {
    const auto each = [code = codes.coder()](Sum x, Real factor) {
      const Real scaled = static_cast<Real>(x) * factor;
      if constexpr (std::is_same_v<Real, float>)
        return roundEven(scaled, code.low, code.high) + code.zeroPoint;
      else
        return roundAway(scaled, code.low, code.high) + code.zeroPoint;
    };
    const std::vector<Real> reals(factors.begin(), factors.end());
    if (reals.size() > 1)
      return apply(elementwise<int32_t, Sum, Real>(kCost, each), {sums, perChannel(reals)});
    return apply(
        elementwise<int32_t, Sum>(kCost, [each, by = reals[0]](Sum x) { return each(x, by); }),
        {sums});
  }

  /// The low half of 64-bit sums, for the rules that are defined on 32 bits.
  View narrowSums() const {
    return lowering.map(elementwise<int32_t, int64_t>({VectorOp::Move, 0}, std::identity{}), {sums},
                        DType::Int32);
  }
};

}  // namespace

Codes Codes::of(const Element& element) {
  const DType dtype = element.dtype;
  require(dtype >= DType::Int4 && dtype <= DType::Int32,
          "found {}; expected a quantised integer of up to 32 bits", nameOf(dtype));
  require(element.quantization && !element.quantization->perChannel(),
          "an {} tensor has {}; expected one scale and one zero point", nameOf(dtype),
          element.quantization ? "a scale for each channel" : "no scale");
  const IntegerRange range = rangeOf(dtype);
  const int64_t zeroPoint = element.quantization->zeroPoints[0];
  require(dtype == DType::Int32 ? zeroPoint == 0 : range.min <= zeroPoint && zeroPoint <= range.max,
          "the zero point {} does not suit {}", zeroPoint, nameOf(dtype));
  return {element, element.quantization->scales[0], static_cast<int32_t>(zeroPoint),
          static_cast<int32_t>(range.min), static_cast<int32_t>(range.max)};
}

Codes Codes::ofNarrow(const View& view) {
  require(bitsOf(view.dtype) <= 16, "found {}; expected a quantised integer of up to 16 bits",
          nameOf(view.dtype));
  return of(view);
}

Codes Codes::ofResult(const Lowering& lowering) {
  require(lowering.result.has_value(), "the node has no result type; expected a quantised one");
  Codes codes = of(*lowering.result);
  const Coder all = codes.coder();
  const auto bound = [&](std::string_view key, int32_t fallback) {
    if (!lowering.attributes.contains(key)) return fallback;
    const float steps = float(lowering.attributes.real(key)) / float(codes.scale);
    return roundAway<double>(steps, all.low, all.high) + all.zeroPoint;
  };
  codes.min = bound("min", codes.min);
  codes.max = bound("max", codes.max);
  require(codes.min <= codes.max, "min is above max");
  return codes;
}

View Codes::map(Lowering& lowering, Function function, const std::vector<View>& operands) const {
  return lowering.map(std::move(function), operands, element.dtype)
      .withQuantization(element.quantization);
}

View requantize(Lowering& lowering, const View& sums, const std::vector<double>& factors,
                int channelDim, Rounding rounding, const Codes& codes) {
  require(!isFloat(sums.dtype), "found {}; expected integers", nameOf(sums.dtype));
  if (factors.size() != 1) {
    channelDim = normalizeAxis(channelDim, sums.rank());
    require(std::ssize(factors) == sums.dims[channelDim], "{} scales given for {} channels",
            factors.size(), sums.dims[channelDim]);
  }
  const Step step{lowering, sums, factors, channelDim, codes};
  const bool wide = laneOf(sums.dtype) == DType::Int64;
  const auto scaleAsWide = [](int64_t x, Multiplier by) { return scaleWide(x, by); };
  if (rounding == Rounding::Wide)
    return wide ? step.inFixedPoint<int64_t>(14, scaleAsWide)
                : step.inFixedPoint<int32_t>(14, scaleAsWide);
  if (rounding == Rounding::Float64)
    return wide ? step.inFloats<int64_t, double>() : step.inFloats<int32_t, double>();
  if (wide) return requantize(lowering, step.narrowSums(), factors, channelDim, rounding, codes);
  if (rounding == Rounding::Float32) {
    require(codes.element.dtype != DType::Int32, "the float32 rule gives at most 16 bits");
    return step.inFloats<int32_t, float>();
  }
  if (rounding == Rounding::Single)
    return step.inFixedPoint<int32_t>(30,
                                      [](int32_t x, Multiplier by) { return scaleSingle(x, by); });
  return step.inFixedPoint<int32_t>(30,
                                    [](int32_t x, Multiplier by) { return scaleDouble(x, by); });
}

View requantize(Lowering& lowering, const View& sums, const View& x, const View& w,
                int channelDim) {
  require(w.quantization != nullptr, "the weights have no scale");
  const Codes codes = Codes::ofResult(lowering);
  const bool wide = laneOf(sums.dtype) == DType::Int64;
  const Rounding rounding =
      roundingOf(lowering.attributes, wide ? Rounding::Wide : Rounding::Double);
  const bool fp32Product = lowering.attributes.flag("fp32_scale_product");
  const auto xScale = static_cast<float>(Codes::of(x).scale);
  std::vector<double> factors;
  for (const float wScale : w.quantization->scales) {
    if (rounding == Rounding::Float32)
      factors.push_back(xScale * wScale / static_cast<float>(codes.scale));
    else
      factors.push_back((fp32Product ? xScale * wScale : double{xScale} * wScale) / codes.scale);
  }
  return requantize(lowering, sums, factors, channelDim, rounding, codes);
}

std::vector<std::string> withRequantizeAttributes(std::vector<std::string> names) {
  names.insert(names.end(), {"rounding", "fp32_scale_product", "min", "max"});
  return names;
}

Rounding roundingOf(const Attributes& attributes, Rounding fallback) {
  if (!attributes.contains("rounding")) return fallback;
  return static_cast<Rounding>(
      attributes.choice("rounding", {"double", "single", "wide", "float64", "float32"}));
}

View centred(Lowering& lowering, const View& x) {
  const auto less = [zero = Codes::of(x).zeroPoint](int32_t code) { return code - zero; };
  return lowering.map(elementwise<int32_t, int32_t>({VectorOp::Add}, less), {x}, DType::Int32);
}

}  // namespace smaug
