#pragma once

#include <cmath>

#include "core/function.h"

/// Makes a Function for an element type from generic scalar code.
namespace smaug {

/// As `elementwise`, in one version for all CPUs: for library calls and rarely used types.
template <class Out, class... In, class Scalar>
Function scalarwise(VectorCost cost, Scalar scalar) {
  auto apply = [scalar](void* out, const void* const* in, int64_t count) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      for (int64_t i = 0; i < count; ++i)
        static_cast<Out*>(out)[i] = static_cast<Out>(scalar(static_cast<const In*>(in[I])[i]...));
    }
    (std::index_sequence_for<In...>{});
  };
  return {apply, cost};
}

/// The lanes that hold a T. Unsigned numbers travel in the signed lanes of their size.
template <class T>
constexpr DType kLanesOf = std::is_floating_point_v<T> ? dtypeOf<T>()
                           : sizeof(T) == 4            ? DType::Int32
                                                       : DType::Int64;

/// Vectorised for each CPU if all lanes have 32 bits, which keeps the build short.
template <class Out, class... In, class Scalar>
Function lanewise(VectorCost cost, Scalar scalar) {
  Function function;
  if constexpr (sizeof(Out) == 4 && ((sizeof(In) == 4) && ...)) {
    function = elementwise<Out, In...>(cost, scalar);
  } else {
    function = scalarwise<Out, In...>(cost, scalar);
  }
  function.lanes = {kLanesOf<In>..., kLanesOf<Out>};
  return function;
}

/// From `Arity` values of T to one.
template <class T, int Arity, class Scalar>
Function closedOver(VectorCost cost, Scalar scalar) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return lanewise<T, decltype(I, T())...>(cost, scalar);
  }
  (std::make_index_sequence<Arity>{});
}

/// `function`, which is `scalar` in lanes of T, with its version for `dtype` if that is stored as
/// Byte.
template <class Byte, class T, int Arity, class Scalar>
Function withBytes(Function function, DType dtype, Scalar scalar) {
  if (bytesOf(dtype) != 1 || dtype == DType::Int4) return function;
  // Any byte but zero is a true bool.
  const Byte most = dtype == DType::Bool ? 1 : std::numeric_limits<Byte>::max();
  const auto inLanes = [scalar, most](auto... x) { return scalar(T(std::min(x, most))...); };
  [&]<size_t... I>(std::index_sequence<I...>) {
    function.applyToBytes = elementwise<Byte, decltype(I, Byte())...>({}, inLanes).apply;
  }
  (std::make_index_sequence<Arity>{});
  return function;
}

/// Like visitLane, for a floating-point type.
template <class Body>
decltype(auto) visitFloat(DType dtype, Body&& body) {
  if (dtype == DType::Float64) return body.template operator()<double>();
  return body.template operator()<float>();
}

/// Like visitLane, for an integer type, whose values keep their order: UInt64 is unsigned.
template <class Body>
decltype(auto) visitInteger(DType dtype, Body&& body) {
  if (dtype == DType::UInt64) return body.template operator()<uint64_t>();
  if (laneOf(dtype) == DType::Int64) return body.template operator()<int64_t>();
  return body.template operator()<int32_t>();
}

template <class Body>
decltype(auto) visitNumber(DType dtype, Body&& body) {
  return isFloat(dtype) ? visitFloat(dtype, body) : visitInteger(dtype, body);
}

/// Like visitLane, for an integer type, with unsigned lanes: their overflow is defined.
template <class Body>
decltype(auto) visitBits(DType dtype, Body&& body) {
  if (laneOf(dtype) == DType::Int64) return body.template operator()<uint64_t>();
  return body.template operator()<uint32_t>();
}

/// `function`, with results brought into the integer type `dtype` by dropping their high bits.
Function wrapping(Function function, DType dtype);

template <int Arity = 1, class Scalar>
Function onFloats(DType dtype, VectorCost cost, Scalar scalar) {
  return visitFloat(dtype, [&]<class T>() { return closedOver<T, Arity>(cost, scalar); });
}

/// For code that compares or divides. Results wrap.
template <int Arity = 1, class Scalar>
Function onIntegers(DType dtype, VectorCost cost, Scalar scalar) {
  return wrapping(
      visitInteger(dtype, [&]<class T>() { return closedOver<T, Arity>(cost, scalar); }), dtype);
}

/// For code in which the sign does not matter. Results wrap; a bool must stay 0 or 1.
template <int Arity = 1, class Scalar>
Function onBits(DType dtype, VectorCost cost, Scalar scalar) {
  const Function function =
      visitBits(dtype, [&]<class T>() { return closedOver<T, Arity>(cost, scalar); });
  return withBytes<uint8_t, uint32_t, Arity>(wrapping(function, dtype), dtype, scalar);
}

/// For code that compares; its results must lie in the range of `dtype`.
template <int Arity = 1, class Scalar>
Function onNumbers(DType dtype, VectorCost cost, Scalar scalar) {
  const Function function =
      visitNumber(dtype, [&]<class T>() { return closedOver<T, Arity>(cost, scalar); });
  return dtype == DType::Int8 ? withBytes<int8_t, int32_t, Arity>(function, dtype, scalar)
                              : withBytes<uint8_t, int32_t, Arity>(function, dtype, scalar);
}

/// For sums and products. Integer results wrap.
template <int Arity = 1, class Scalar>
Function onRing(DType dtype, VectorCost cost, Scalar scalar) {
  return isFloat(dtype) ? onFloats<Arity>(dtype, cost, scalar) : onBits<Arity>(dtype, cost, scalar);
}

/// -x, which wraps for the least integer.
template <class T>
T negated(T x) {
  if constexpr (std::is_integral_v<T>) {
    return T(-std::make_unsigned_t<T>(x));
  } else {
    return -x;
  }
}

/// The least and the greatest value of `dtype` in its lanes T; for floats, the infinities.
template <class T>
std::pair<T, T> limitsOf(DType dtype) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return {-Limits::infinity(), Limits::infinity()};
  } else {
    const IntegerRange range = rangeOf(dtype);
    return {T(range.min), dtype == DType::UInt64 ? Limits::max() : T(range.max)};
  }
}

/// `x` cut towards zero and kept within `limits`. NaN gives zero.
template <class T, class Real>
T saturated(Real x, std::pair<T, T> limits) {
  const bool low = x <= Real(limits.first), high = x >= Real(limits.second);
  const T inside = T((low | high | std::isnan(x)) ? Real(0) : x);
  return low ? limits.first : high ? limits.second : inside;
}

}  // namespace smaug
