#include "operators/kernels/functions.h"

namespace smaug {

Function wrapping(Function function, DType dtype) {
  if (isFloat(dtype) || bitsOf(dtype) == bitsOf(laneOf(dtype))) return function;
  const IntegerRange range = rangeOf(dtype);
  visitBits(dtype, [&]<class T>() {
    const T least = range.min, mask = range.max - range.min;
    function.apply = [=, inner = std::move(function.apply)](void* out, const void* const* in,
                                                            int64_t count) {
      inner(out, in, count);
      vectorised([=, y = static_cast<T*>(out)] {
        for (T* at = y; at != y + count; ++at) *at = ((*at - least) & mask) + least;
      });
    };
  });
  return function;
}

}  // namespace smaug
