#include "operators/elementwise.h"
#include "operators/kernels/math.h"

namespace smaug {
namespace {

using enum VectorOp;
using Settings = const Attributes&;

constexpr ElementwiseOperator kUnary[] = {
    {"Abs", "x: its magnitude", kNumbers,
     [](DType dtype, Settings) {
       if (isFloat(dtype)) return onFloats(dtype, {Add}, [](auto x) { return std::fabs(x); });
       return onIntegers(dtype, {Add}, [](auto x) { return x > 0 ? x : negated(x); });
     }},
    {"Neg", "x: -x", kNumbers,
     [](DType dtype, Settings) { return onRing(dtype, {Add}, [](auto x) { return -x; }); }},
    {"Sign", "x: -1, 0 or 1", kNumbers,
     [](DType dtype, Settings) {
       return onNumbers(dtype, {Add, 2}, []<class T>(T x) {
         return x > 0 ? T(1) : x < T(0) ? T(-1) : x;
       });
     }},
    {"Ceil", "x: rounded up", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Add}, [](auto x) { return std::ceil(x); });
     }},
    {"Floor", "x: rounded down", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Add}, [](auto x) { return std::floor(x); });
     }},
    {"Round", "x: rounded to the nearest integer, ties to even", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Add}, [](auto x) { return std::nearbyint(x); });
     }},
    {"Sqrt", "x: its square root", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Divide}, [](auto x) { return std::sqrt(x); });
     }},
    {"Rsqrt", "x: 1 / sqrt(x)", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Divide, 2}, [](auto x) { return 1 / std::sqrt(x); });
     }},
    {"Reciprocal", "x: 1 / x", kFloats,
     [](DType dtype, Settings) { return onFloats(dtype, {Divide}, [](auto x) { return 1 / x; }); }},
    {"Exp", "x: e^x", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Special}, [](auto x) { return math::exp(x); });
     }},
    {"Log", "x: its natural logarithm", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Special}, [](auto x) { return math::log(x); });
     }},
    {"Erf", "x: the error function", kFloats,
     [](DType dtype, Settings) {
       return onFloats(dtype, {Special}, [](auto x) { return math::erf(x); });
     }},
    {"Not", "x: true where it is false", kBools,
     [](DType dtype, Settings) { return onBits(dtype, {Add}, [](auto x) { return x ^ 1; }); }},
    {"BitwiseNot", "x: each bit inverted", kIntegers,
     [](DType dtype, Settings) { return onBits(dtype, {Add}, [](auto x) { return ~x; }); }},
    {"CountLeadingZeros", "x: the zero bits above its highest one", kIntegers,
     [](DType dtype, Settings) {
       return onBits(dtype, {Add}, [bits = bitsOf(dtype)](auto x) {
         return std::max(0, bits - int(std::bit_width(x)));
       });
     }},
};

constexpr ElementwiseOperator kTests[] = {
    {"IsNaN", "x: true where it is not a number", kFloats,
     [](DType dtype, Settings) {
       return visitFloat(dtype, []<class T>() {
         return lanewise<int32_t, T>({Add}, [](T x) { return std::isnan(x); });
       });
     }},
    {"IsInf",
     "x: true where it is infinite",
     kFloats,
     [](DType dtype, Settings settings) {
       const int32_t negative = settings.flag("detect_negative", true);
       const int32_t positive = settings.flag("detect_positive", true);
       return visitFloat(dtype, [&]<class T>() {
         return lanewise<int32_t, T>({Add, 2}, [=](T x) {
           return (negative & (x == -T(INFINITY))) | (positive & (x == T(INFINITY)));
         });
       });
     },
     {"detect_negative", "detect_positive"}},
};

const RegisterOperators kRegisterUnary{elementwiseOperators(Signature::Unary, kUnary)};
const RegisterOperators kRegisterTests{elementwiseOperators(Signature::Test, kTests)};

}  // namespace
}  // namespace smaug
