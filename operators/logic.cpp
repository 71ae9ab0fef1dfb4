#include "operators/elementwise.h"

namespace smaug {
namespace {

using enum VectorOp;
using Settings = const Attributes&;

template <class Relation>
Function compare(DType dtype, Settings) {
  return visitNumber(dtype, []<class T>() { return lanewise<int32_t, T, T>({Add}, Relation{}); });
}

template <class Operation>
Function bitwise(DType dtype, Settings) {
  return onBits<2>(dtype, {Add}, Operation{});
}

/// Zeros are shifted in, also for signed types. A shift by the type's width or more gives zero.
Function shift(DType dtype, Settings settings) {
  require(settings.contains("direction"), "the attribute direction is missing: LEFT or RIGHT");
  const bool left = settings.choice("direction", {"LEFT", "RIGHT"}) == 0;
  const unsigned bits = bitsOf(dtype);
  return onBits<2>(dtype, {Add}, [=]<class T>(T x, T amount) {
    const T own = x & (~T(0) >> (8 * sizeof(T) - bits));
    const T by = amount % (8 * sizeof(T));
    return amount >= bits ? T(0) : left ? own << by : own >> by;
  });
}

std::vector<View> lowerWhere(Lowering& lowering) {
  const View &condition = lowering.input(0), &a = lowering.input(1), &b = lowering.input(2);
  requireKind(condition, kBools, "the condition");
  requireOneType({a, b});
  const Function select = visitLane(a.dtype, []<class T>() {
    return lanewise<T, int32_t, T, T>({Move}, [](int32_t c, T x, T y) { return c != 0 ? x : y; });
  });
  return {lowering.map(select, {condition, a, b}, a.dtype)};
}

constexpr ElementwiseOperator kComparisons[] = {
    {"Equal", "a, b: a = b", kAnyKind, compare<std::equal_to<>>},
    {"Less", "a, b: a < b", kNumbers, compare<std::less<>>},
    {"LessOrEqual", "a, b: a <= b", kNumbers, compare<std::less_equal<>>},
    {"Greater", "a, b: a > b", kNumbers, compare<std::greater<>>},
    {"GreaterOrEqual", "a, b: a >= b", kNumbers, compare<std::greater_equal<>>},
};

constexpr ElementwiseOperator kBinary[] = {
    {"And", "a, b: true where both are", kBools, bitwise<std::bit_and<>>},
    {"Or", "a, b: true where either is", kBools, bitwise<std::bit_or<>>},
    {"Xor", "a, b: true where just one is", kBools, bitwise<std::bit_xor<>>},
    {"BitwiseAnd", "a, b: the bits set in both", kIntegers, bitwise<std::bit_and<>>},
    {"BitwiseOr", "a, b: the bits set in either", kIntegers, bitwise<std::bit_or<>>},
    {"BitwiseXor", "a, b: the bits set in just one", kIntegers, bitwise<std::bit_xor<>>},
    {"BitShift",
     "x, amount: shifted LEFT or RIGHT, with zeros coming in",
     kIntegers,
     shift,
     {"direction"}},
};

const RegisterOperators kRegisterComparisons{
    elementwiseOperators(Signature::Comparison, kComparisons)};
const RegisterOperators kRegisterBinary{elementwiseOperators(Signature::Binary, kBinary)};
const RegisterOperators kWhere{{
    {"Where", "condition, a, b: a where the condition holds, else b", {}, 3, 3, lowerWhere},
}};

}  // namespace
}  // namespace smaug
