#include "core/operator.h"
#include "operators/kernels/functions.h"

namespace smaug {
namespace {

constexpr VectorCost kCost{VectorOp::Move};

/// `function`, with its fp32 results rounded to `dtype`. Stages do not round by themselves, and a
/// cast must lose its bits even if another stage follows.
Function rounding(Function function, DType dtype) {
  function.apply = [dtype, inner = std::move(function.apply)](void* out, const void* const* in,
                                                              int64_t count) {
    inner(out, in, count);
    std::array<uint16_t, 512> halves;
    for (int64_t done = 0; done < count; done += halves.size()) {
      const int64_t part = std::min<int64_t>(halves.size(), count - done);
      narrow(halves.data(), dtype, static_cast<float*>(out) + done, part);
      widen(static_cast<float*>(out) + done, halves.data(), dtype, part);
    }
  };
  return function;
}

template <class From>
Function conversion(DType to) {
  if (to == DType::Bool) return lanewise<int32_t, From>(kCost, [](From x) { return x != 0; });
  const auto same = [](From x) { return x; };
  if (isFloat(to)) {
    const Function plain =
        visitFloat(to, [&]<class To>() { return lanewise<To, From>(kCost, same); });
    return bitsOf(to) == 16 ? rounding(plain, to) : plain;
  }
  if constexpr (std::is_floating_point_v<From>) {
    return visitInteger(to, [&]<class To>() {
      return lanewise<To, From>(
          kCost, [limits = limitsOf<To>(to)](From x) { return saturated(x, limits); });
    });
  } else {
    return wrapping(visitBits(to, [&]<class To>() { return lanewise<To, From>(kCost, same); }), to);
  }
}

std::vector<View> lowerCast(Lowering& lowering) {
  const View& x = lowering.input(0);
  const DType to = parseDType(lowering.attributes.text("to"));
  if (to == x.dtype) return {x};
  return {
      lowering.map(visitNumber(x.dtype, [&]<class T>() { return conversion<T>(to); }), {x}, to)};
}

const RegisterOperators kCast{{
    {"Cast",
     "x: in the type `to`. Integers keep their low bits; floats become integers by cutting towards "
     "zero and saturating",
     {"to"},
     1,
     1,
     lowerCast},
}};

}  // namespace
}  // namespace smaug
