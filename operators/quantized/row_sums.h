#pragma once

#include "core/lowering.h"

namespace smaug {

/// Advances one sum for each of `rows` rows of `length` consecutive lanes.
using RowKernel = std::function<void(void* sums, const void* const* in, int64_t rows,
                                     int64_t length, bool first)>;

View foldRows(Lowering& lowering, const std::vector<View>& operands, VectorCost cost, DType dtype,
              RowKernel kernel);

/// Adds up `term` of the operands, which broadcast, along the last dimension, which keeps size one.
/// Terms are added in their order, so that float sums too are the same under every tiling.
template <class Sum, class... In, class Term>
View sumRows(Lowering& lowering, const std::vector<View>& operands, VectorCost cost, Term term) {
  const auto kernel = [term](void* sums, const void* const* in, int64_t rows, int64_t length,
                             bool first) {
    using Total = typename std::conditional_t<std::is_integral_v<Sum>, std::make_unsigned<Sum>,
                                              std::type_identity<Sum>>::type;
    [&]<size_t... I>(std::index_sequence<I...>) {
      vectorised([=, out = static_cast<Sum*>(sums)] {
        for (int64_t row = 0; row < rows; ++row) {
          auto total = static_cast<Total>(first ? Sum{} : out[row]);
          for (int64_t i = row * length; i < (row + 1) * length; ++i)
            total += static_cast<Total>(term(static_cast<const In*>(in[I])[i]...));
          out[row] = static_cast<Sum>(total);
        }
      });
    }
    (std::index_sequence_for<In...>{});
  };
  SMAUG_CHECK(operands.size() == sizeof...(In));
  size_t position = 0;
  SMAUG_CHECK(((laneOf(operands[position++].dtype) == dtypeOf<In>()) && ...));
  return foldRows(lowering, operands, cost, dtypeOf<Sum>(), kernel);
}

}  // namespace smaug
