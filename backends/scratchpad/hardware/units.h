#pragma once

#include "backends/scratchpad/hardware/machine.h"
#include "core/error.h"

namespace smaug {

/// The most cycles or bytes of one command, which leaves room to add many of them up.
constexpr double kMaxCommandCost = 0x1p56;

/// Rounds a count up, ignoring the last bits of floating-point error.
inline int64_t wholeCount(double count) {
  require(count <= kMaxCommandCost, "one command costs {:.3g} cycles or bytes; the limit is 2^56",
          count);
  const auto whole = static_cast<int64_t>(count);
  return count - static_cast<double>(whole) > 1e-9 ? whole + 1 : whole;
}

/// The entry for `dtype` in a table of the hardware description.
template <class Table>
double ofType(const Table& table, DType dtype) {
  switch (dtype) {
    case DType::Float16: return table.fp16();
    case DType::BFloat16: return table.bf16();
    case DType::Float32: return table.fp32();
    case DType::Float64: return table.fp64();
    case DType::Int4: return table.int4();
    case DType::Bool:
    case DType::Int8:
    case DType::UInt8: return table.int8();
    case DType::Int16:
    case DType::UInt16: return table.int16();
    default: return table.int32();
  }
}

/// The entry for `op` in a table of the hardware description.
template <class Table>
auto ofOperation(const Table& table, VectorOp op) {
  switch (op) {
    case VectorOp::Move: return table.move();
    case VectorOp::Add: return table.add();
    case VectorOp::Multiply: return table.multiply();
    case VectorOp::Divide: return table.divide();
    default: return table.special();
  }
}

/// The type that a multiplier must have to take both operands.
constexpr DType multiplierType(DType input, DType weight) { return std::max(input, weight); }

}  // namespace smaug
