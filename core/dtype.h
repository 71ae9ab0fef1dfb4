#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

namespace smaug {

/// In host memory Bool and Int4 take a byte each, and Int48 takes eight.
enum class DType : uint8_t {
  Bool,
  Int4,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int48,
  Int64,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
};

/// Width in the modelled machine.
int bitsOf(DType dtype);
/// Width in host memory.
int bytesOf(DType dtype);
constexpr bool isFloat(DType dtype) { return dtype >= DType::Float16; }

/// "int8", "fp16", "bf16", "fp32", ...
std::string_view nameOf(DType dtype);
/// Accepts the names above and NumPy's ("float32").
DType parseDType(std::string_view name);

struct IntegerRange {
  int64_t min, max;
};
/// The values of an integer type. UInt64 is reported up to the largest int64.
IntegerRange rangeOf(DType dtype);

/// The type in which arithmetic on `dtype` is done: Float32, Float64, Int32 or Int64.
/// UInt64 travels in Int64 lanes, bit for bit.
constexpr DType laneOf(DType dtype) {
  if (isFloat(dtype)) return dtype == DType::Float64 ? dtype : DType::Float32;
  return dtype <= DType::Int32 ? DType::Int32 : DType::Int64;
}

/// The type that holds sums of products of `dtype`.
constexpr DType accumulatorFor(DType dtype) {
  return dtype == DType::Int16 || dtype == DType::UInt16 ? DType::Int64 : laneOf(dtype);
}

template <class T>
constexpr DType dtypeOf() {
  if constexpr (std::is_same_v<T, bool>) return DType::Bool;
  if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? DType::Float32 : DType::Float64;
  constexpr bool kSigned = std::is_signed_v<T>;
  if constexpr (sizeof(T) == 1) return kSigned ? DType::Int8 : DType::UInt8;
  if constexpr (sizeof(T) == 2) return kSigned ? DType::Int16 : DType::UInt16;
  if constexpr (sizeof(T) == 4) return kSigned ? DType::Int32 : DType::UInt32;
  return kSigned ? DType::Int64 : DType::UInt64;
}

/// Calls `body.operator()<T>()` with the C++ type of `dtype`'s lanes.
template <class Body>
decltype(auto) visitLane(DType dtype, Body&& body) {
  switch (laneOf(dtype)) {
    case DType::Float32: return body.template operator()<float>();
    case DType::Float64: return body.template operator()<double>();
    case DType::Int32: return body.template operator()<int32_t>();
    default: return body.template operator()<int64_t>();
  }
}

/// Converts `count` elements, `stride` elements apart, to consecutive lanes.
void widen(void* lanes, const void* source, DType dtype, int64_t count, int64_t stride = 1);
/// The reverse: floats round to nearest even, and integers keep their low bits.
void narrow(void* target, DType dtype, const void* lanes, int64_t count, int64_t stride = 1);

}  // namespace smaug
