#include "operators/operands.h"
#include "operators/resample.h"

namespace smaug {
namespace {

/// New position i lies at (i x down + offset) / up in the input.
struct Steps {
  int64_t count, up, down, offset;

  int64_t remainder(int64_t i) const { return ((i * down + offset) % up + up) % up; }
  int64_t before(int64_t i) const { return (i * down + offset - remainder(i)) / up; }

  Filter nearest() const {
    return {count, 1,
            [*this](int64_t i, int64_t) { return before(i) + (2 * remainder(i) >= up ? 1 : 0); }};
  }

  /// The two weights add up to `total`.
  Filter linear(int64_t total) const {
    return {count, 2, [*this](int64_t i, int64_t tap) { return before(i) + tap; },
            [*this, unit = double(up) / double(total)](int64_t i, int64_t tap) {
              return double(tap == 1 ? remainder(i) : up - remainder(i)) / unit;
            }};
  }
};

std::vector<View> lowerRationalResize(Lowering& lowering) {
  const Attributes& attributes = lowering.attributes;
  const View& x = lowering.input(0);
  require(x.rank() == 4 && x.size() > 0, "the input is {}, but must be a batch of NHWC images",
          toString(x.dims));
  const auto listed = [&](std::string_view key, size_t count, int64_t least) {
    const Dims list = attributes.integers(key);
    require(list.size() == count, "{} has {} entries, but must have {}", key, list.size(), count);
    for (const int64_t entry : list)
      require(entry >= least && entry <= INT32_MAX, "{} holds {}, which is out of range", key,
              entry);
    return list;
  };
  const Dims sizes = listed("sizes", 2, 1), scale = listed("scale", 4, 1),
             offset = listed("offset", 2, INT32_MIN);
  const bool linear = attributes.choice("mode", {"nearest", "linear"}) == 1;
  if (linear) requireKind(x, kNumbers);
  const DType sums = !linear                   ? x.dtype
                     : x.dtype == DType::Int16 ? DType::Int48
                                               : accumulatorFor(x.dtype);
  View y = laneOf(sums) == laneOf(x.dtype) ? x : castTo(lowering, x, sums);
  for (const size_t i : {1, 0}) {
    const Steps steps{sizes[i], scale[2 * i], scale[2 * i + 1], offset[i]};
    const Filter filter = linear ? steps.linear(isFloat(sums) ? 1 : steps.up) : steps.nearest();
    y = resample(lowering, y, i + 1, filter, sums);
  }
  return {isFloat(x.dtype) ? lowering.storeAs(y, x.dtype) : y};
}

const RegisterOperators kRationalResize{{
    {"RationalResize",
     "x: NHWC images resampled at (i x denominator + offset) / numerator; scale lists both numbers "
     "for rows, then for columns. Linear integer results stay multiplied by the numerators",
     {"sizes", "scale", "offset", "mode"},
     1,
     1,
     lowerRationalResize},
}};

}  // namespace
}  // namespace smaug
