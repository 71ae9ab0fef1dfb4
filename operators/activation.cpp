#include "operators/elementwise.h"
#include "operators/kernels/math.h"

namespace smaug {
namespace {

using enum VectorOp;
using Settings = const Attributes&;

/// A bound of Clip within `limits`. An integer attribute keeps all of its bits.
template <class T>
T bound(Settings settings, std::string_view key, T fallback, std::pair<T, T> limits) {
  const auto found = settings.find(key);
  if (found == settings.end()) return fallback;
  if constexpr (std::is_floating_point_v<T>) {
    return T(settings.real(key));
  } else {
    const int64_t* exact = std::get_if<int64_t>(&found->second.value);
    if (!exact) return saturated(settings.real(key), limits);
    if (std::cmp_less(*exact, limits.first)) return limits.first;
    return std::cmp_greater(*exact, limits.second) ? limits.second : T(*exact);
  }
}

Function clip(DType dtype, Settings settings) {
  return visitNumber(dtype, [&]<class T>() {
    const auto limits = limitsOf<T>(dtype);
    const T low = bound(settings, "min", limits.first, limits);
    const T high = bound(settings, "max", limits.second, limits);
    return lanewise<T, T>({Add}, [=](T x) { return math::clamp(x, low, high); });
  });
}

/// `gain` x (x if it is positive, else `alpha` x (e^(x / `width`) - 1))
Function exponentialLinear(DType dtype, double alpha, double gain, double width) {
  return onFloats(dtype, {Special, 2}, [=, rate = 1 / width]<class T>(T x) {
    const T negative = T(alpha) * math::expm1(x * T(rate));
    return T(gain) * (x > 0 ? x : negative);
  });
}

Function gelu(DType dtype, Settings settings) {
  if (settings.choice("approximate", {"none", "tanh"}) == 0) {
    return onFloats(dtype, {Special, 2}, []<class T>(T x) {
      return T(0.5) * x * (1 + math::erf(x * T(0.7071067811865476)));
    });
  }
  // (1 + tanh(u)) / 2 is the sigmoid of 2u.
  return onFloats(dtype, {Special, 2}, []<class T>(T x) {
    return x * math::sigmoid(T(2 * 0.7978845608028654) * (x + T(0.044715) * x * x * x));
  });
}

constexpr ElementwiseOperator kActivations[] = {
    {"Relu", "x: max(x, 0)", kNumbers,
     [](DType dtype, Settings) {
       return onNumbers(dtype, {Add}, []<class T>(T x) { return x <= 0 ? T(0) : x; });
     }},
    {"LeakyRelu",
     "x: alpha x where it is negative",
     kFloats,
     [](DType dtype, Settings settings) {
       return onFloats(dtype, {Multiply, 2}, [alpha = settings.real("alpha", 0.01)]<class T>(T x) {
         return x * (x < 0 ? T(alpha) : T(1));
       });
     },
     {"alpha"}},
    {"ThresholdedRelu",
     "x: zero unless it exceeds alpha",
     kFloats,
     [](DType dtype, Settings settings) {
       return onFloats(dtype, {Add, 2}, [alpha = settings.real("alpha", 1)]<class T>(T x) {
         return x > T(alpha) ? x : T(0);
       });
     },
     {"alpha"}},
    {"Clip", "x: kept between min and max", kNumbers, clip, {"min", "max"}},
    {"Elu",
     "x: alpha (e^x - 1) where it is negative",
     kFloats,
     [](DType dtype, Settings settings) {
       return exponentialLinear(dtype, settings.real("alpha", 1), 1, 1);
     },
     {"alpha"}},
    {"Selu",
     "x: gamma Elu(x)",
     kFloats,
     [](DType dtype, Settings settings) {
       return exponentialLinear(dtype, settings.real("alpha", 1.6732632423543772),
                                settings.real("gamma", 1.0507009873554805), 1);
     },
     {"alpha", "gamma"}},
    {"Celu",
     "x: alpha (e^(x / alpha) - 1) where it is negative",
     kFloats,
     [](DType dtype, Settings settings) {
       const double alpha = settings.real("alpha", 1);
       require(alpha != 0, "alpha must not be zero");
       return exponentialLinear(dtype, alpha, 1, alpha);
     },
     {"alpha"}},
    {"Sigmoid", "x: 1 / (1 + e^-x)", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Special}, [](auto x) { return math::sigmoid(x); });
     }},
    {"Tanh", "x: its hyperbolic tangent", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Special}, [](auto x) { return math::tanh(x); });
     }},
    {"HardSigmoid",
     "x: alpha x + beta, kept between 0 and 1",
     kFloats,
     [](DType dtype, Settings settings) {
       const double alpha = settings.real("alpha", 0.2), beta = settings.real("beta", 0.5);
       return onFloats(dtype, {Multiply, 2},
                       [=]<class T>(T x) { return math::clamp<T>(T(alpha) * x + T(beta), 0, 1); });
     },
     {"alpha", "beta"}},
    {"HardSwish", "x: x times (x / 6 + 1/2, kept between 0 and 1)", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Multiply, 3}, []<class T>(T x) {
         return x * math::clamp<T>(x * T(1. / 6) + T(0.5), 0, 1);
       });
     }},
    {"Softplus", "x: log(1 + e^x)", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Special, 2}, [](auto x) { return math::softplus(x); });
     }},
    {"Softsign", "x: x / (1 + |x|)", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Divide, 2}, [](auto x) { return x / (1 + std::fabs(x)); });
     }},
    {"Gelu", "x: x times the normal distribution function of x", kFloats, gelu, {"approximate"}},
    {"Swish",
     "x: x Sigmoid(alpha x), also called SiLU",
     kFloats,
     [](DType dtype, Settings settings) {
       return onFloats(dtype, {Special, 2}, [alpha = settings.real("alpha", 1)]<class T>(T x) {
         return x * math::sigmoid(T(alpha) * x);
       });
     },
     {"alpha"}},
    {"Mish", "x: x Tanh(Softplus(x))", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Special, 3},
                       [](auto x) { return x * math::tanh(math::softplus(x)); });
     }},
};

constexpr ElementwiseOperator kParametric[] = {
    {"PRelu", "x, slope: slope x where x is negative", kNumbers, [](DType dtype, Settings) {
       if (isFloat(dtype)) {
         return onFloats<2>(dtype, {Multiply, 2},
                            []<class T>(T x, T slope) { return x * (x < 0 ? slope : T(1)); });
       }
       return onIntegers<2>(dtype, {Multiply, 2}, []<class T>(T x, T slope) {
         return x >= T(0) ? x : T(std::make_unsigned_t<T>(x) * slope);
       });
     }}};

std::vector<View> lowerShrink(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireKind(x, kNumbers);
  const double bias = lowering.attributes.real("bias", 0);
  const double lambda = lowering.attributes.real("lambd", 0.5);
  const DType real = isFloat(x.dtype) ? x.dtype : DType::Float64;
  const Function shrink = onFloats(real, {Add, 4}, [=]<class T>(T v) {
    return v < -T(lambda) ? v + T(bias) : v > T(lambda) ? v - T(bias) : T(0);
  });
  return {castTo(lowering, lowering.map(shrink, {castTo(lowering, x, real)}, real), x.dtype)};
}

const RegisterOperators kRegisterUnary{elementwiseOperators(Signature::Unary, kActivations)};
const RegisterOperators kRegisterBinary{elementwiseOperators(Signature::Binary, kParametric)};
const RegisterOperators kShrink{{
    {"Shrink",
     "x: zero within lambd of zero, else nearer by bias",
     {"bias", "lambd"},
     1,
     1,
     lowerShrink},
}};

}  // namespace
}  // namespace smaug
