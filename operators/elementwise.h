#pragma once

#include "operators/kernels/functions.h"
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

/// A function of fp32 that is `quick`, which vectorises, but `general` wherever that gives NaN.
template <int Arity, class Quick, class General>
Function withFallback(VectorCost cost, Quick quick, General general) {
  Function function = closedOver<float, Arity>(cost, quick);
  function.apply = [general, first = std::move(function.apply)](void* out, const void* const* in,
                                                                int64_t count) {
    first(out, in, count);
    auto* y = static_cast<float*>(out);
    int32_t missing = 0;
    vectorised([&missing, y, count] {
      for (int64_t i = 0; i < count; ++i) missing |= int32_t{std::isnan(y[i])};
    });
    if (missing == 0) return;
    [&]<size_t... I>(std::index_sequence<I...>) {
      for (int64_t i = 0; i < count; ++i)
        if (std::isnan(y[i])) y[i] = float(general(static_cast<const float*>(in[I])[i]...));
    }
    (std::make_index_sequence<Arity>{});
  };
  return function;
}

}  // namespace smaug
