// A matrix engine: a dot-product array that takes its inputs one bit at a time.

#include "backends/scratchpad/hardware/engine.h"

namespace {

using namespace smaug;

EngineWork work(const proto::Array& array, const MatrixShape& shape) {
  const int64_t down = reductionFolds(shape, array.rows());
  const int64_t across = columnFolds(array, shape.groups, shape.n);
  return {.steps = 1.0 * bitsOf(shape.inputType) * down * across * shape.m,
          .inputPasses = ceilDiv(shape.n, array.cols()),
          .sumPasses = down};
}

Granules granules(const proto::Array& array) { return {.n = array.cols(), .k = array.rows()}; }

const RegisterEngine kBitSerial("bit-serial", {work, granules});

}  // namespace
