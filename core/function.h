#pragma once

#include <functional>
#include <utility>

#include "core/dtype.h"
#include "core/vector.h"

namespace smaug {

/// The kinds of element-wise operation that hardware prices apart.
enum class VectorOp : uint8_t {
  Move,      ///< copy, cast, select
  Add,       ///< add, compare, clamp, shift, logic
  Multiply,  ///< multiply, multiply-add, requantise
  Divide,    ///< divide, square root
  Special,   ///< exponential, logarithm, tanh, table look-up
};
constexpr int kVectorOps = 5;

/// What a function costs for each element: `count` operations of one kind.
struct VectorCost {
  VectorOp op = VectorOp::Add;
  int count = 1;
};

/// An element-wise function on consecutive lanes (see laneOf). `out` overlaps no input.
/// An integer result must lie in the range of the type that it is declared with.
struct Function {
  using Apply = std::function<void(void* out, const void* const* in, int64_t count)>;

  Apply apply;
  VectorCost cost;
  /// The lanes of each input, then of the result. Checked against the operands where given.
  std::vector<DType> lanes;
  /// Optional: the same on stored elements, where the inputs and the result have one type of a
  /// byte.
  Apply applyToBytes;
};

/// A vectorised Function from a scalar one: `elementwise<float, float, float>(cost, std::plus{})`.
template <class Out, class... In, class Scalar>
Function elementwise(VectorCost cost, Scalar scalar) {
  auto apply = [scalar](void* out, const void* const* in, int64_t count) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      vectorised([&] {
        [](Scalar f, int64_t n, Out* __restrict y, const In* __restrict... x) {
#ifndef __clang__
// Otherwise GCC fears that `y` overlaps a table that `f` holds.
#pragma GCC ivdep
#endif
          for (int64_t i = 0; i < n; ++i) y[i] = static_cast<Out>(f(x[i]...));
        }(scalar, count, static_cast<Out*>(out), static_cast<const In*>(in[I])...);
      });
    }
    (std::index_sequence_for<In...>{});
  };
  return {apply, cost, {dtypeOf<In>()..., dtypeOf<Out>()}};
}

}  // namespace smaug
