#pragma once

#include "operators/kernels/lanes.h"
#include "operators/operands.h"

namespace smaug {

/// An operator that applies one Function to broadcast inputs of one type.
struct ElementwiseOperator {
  const char* name;
  const char* summary;
  Kinds kinds;
  Function (*function)(DType dtype, const Attributes& attributes);
  std::array<const char*, 2> attributes{};
};

enum class Signature : uint8_t {
  Unary,
  Binary,
  Variadic,    ///< a binary function, folded over one input or more
  Test,        ///< unary, giving bool
  Comparison,  ///< binary, giving bool
};

std::vector<Operator> elementwiseOperators(Signature signature,
                                           std::span<const ElementwiseOperator> table);

}  // namespace smaug
