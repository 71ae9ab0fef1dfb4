// A systolic array. One operand stays in the grid for a fold, while the others stream through it.

#include "backends/scratchpad/hardware/engine.h"

namespace smaug {
namespace {

/// The steps of `folds` folds, each of which streams `length` vectors.
double stepsOf(const proto::Array& array, double folds, double length) {
  const double shift = array.shift_cycles() * static_cast<double>(array.rows());
  const auto skew = static_cast<double>(array.rows() + array.cols() - 2);
  if (array.overlap() == proto::Array::none) return folds * (shift + length + skew);
  const double steady = folds * std::max(length, shift);
  if (array.overlap() == proto::Array::calls) return steady;
  return steady + std::min(length, shift) + skew;
}

EngineWork work(const proto::Array& array, const MatrixShape& shape) {
  const auto steps = [&](int64_t rowFolds, int64_t columns, int64_t length) {
    const auto across = static_cast<double>(columnFolds(array, shape.groups, columns));
    return stepsOf(array, static_cast<double>(rowFolds) * across, static_cast<double>(length));
  };
  if (array.dataflow() == proto::Array::os) {
    const int64_t rowFolds = ceilDiv(shape.m, array.rows());
    return {.steps = steps(rowFolds, shape.n, shape.k * shape.taps),
            .inputPasses = ceilDiv(shape.n, array.cols()),
            .weightPasses = rowFolds};
  }
  const int64_t rowFolds = reductionFolds(shape, array.rows());
  if (array.dataflow() == proto::Array::is) {
    return {.steps = steps(rowFolds, shape.m, shape.n),
            .weightPasses = ceilDiv(shape.m, array.cols()),
            .sumPasses = rowFolds};
  }
  return {.steps = steps(rowFolds, shape.n, shape.m),
          .inputPasses = ceilDiv(shape.n, array.cols()),
          .sumPasses = rowFolds};
}

Granules granules(const proto::Array& array) {
  const int64_t groups = groupGranule(array);
  switch (array.dataflow()) {
    case proto::Array::os: return {.groups = groups, .m = array.rows(), .n = array.cols()};
    case proto::Array::is: return {.groups = groups, .m = array.cols(), .k = array.rows()};
    default: return {.groups = groups, .n = array.cols(), .k = array.rows()};
  }
}

const RegisterEngine kSystolic("systolic", {work, granules});

}  // namespace
}  // namespace smaug
