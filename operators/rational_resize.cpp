#include "operators/operands.h"

namespace smaug {
namespace {

/// New position i lies at (i x down + offset) / up in the input.
struct Steps {
  int64_t in, out, up, down, offset;

  int64_t remainder(int64_t i) const { return ((i * down + offset) % up + up) % up; }
  /// Tap 0 is the neighbour before the position, and tap 1 the one after it.
  int64_t neighbour(int64_t i, int tap) const {
    return std::clamp<int64_t>((i * down + offset - remainder(i)) / up + tap, 0, in - 1);
  }
};

/// Without a type for the `sums`, the nearer neighbour is taken.
View resampleAlong(Lowering& lowering, const View& x, int dim, Steps steps,
                   std::optional<DType> sums) {
  const auto table = [&](DType dtype, std::function<double(int64_t)> entry) {
    return alongDim(tabulate(lowering, steps.out, dtype, std::move(entry)), dim, x.rank());
  };
  const auto gather = [&](std::function<double(int64_t)> position) {
    return lowering.gather(x, dim, table(indexType(steps.in), std::move(position)));
  };
  if (!sums)
    return gather(
        [=](int64_t i) { return steps.neighbour(i, 2 * steps.remainder(i) >= steps.up); });
  const double unit = isFloat(*sums) ? double(steps.up) : 1;
  const auto term = [&](int tap) {
    const View weights = table(*sums, [=](int64_t i) {
      return double(tap == 1 ? steps.remainder(i) : steps.up - steps.remainder(i)) / unit;
    });
    const View neighbours = gather([=](int64_t i) { return steps.neighbour(i, tap); });
    return lowering.call("Mul", {castTo(lowering, neighbours, *sums), weights});
  };
  return lowering.call("Add", {term(0), term(1)});
}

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
  std::optional<DType> sums;
  if (attributes.choice("mode", {"nearest", "linear"}) == 1) {
    requireKind(x, kNumbers);
    sums = x.dtype == DType::Int16 ? DType::Int48 : accumulatorFor(x.dtype);
  }
  View y = x;
  for (const int i : {1, 0}) {
    const Steps steps{x.dims[i + 1], sizes[i], scale[size_t{2} * i], scale[2 * i + 1], offset[i]};
    y = resampleAlong(lowering, y, i + 1, steps, sums);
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
