// A weight-stationary systolic array that is driven by instructions, as Gemmini is. Each streams a
// block of at most `rows` neighbouring positions, so an image is streamed row by row. Only a few
// blocks may be in the array at once, which makes short ones wait for its latency.

#include "backends/scratchpad/hardware/engine.h"

namespace smaug {
namespace {

/// The steps in which `length` neighbouring positions pass one set of weights.
double runSteps(const proto::Array& array, int64_t length) {
  const proto::Blocks& blocks = array.blocks();
  const auto count = static_cast<double>(ceilDiv(length, array.rows()));
  const double latency = static_cast<double>(array.rows() + array.cols()) + blocks.latency_cycles();
  const auto positions = static_cast<double>(length);
  return std::max({positions, count * static_cast<double>(blocks.least_cycles()),
                   (positions + count * latency) / static_cast<double>(blocks.in_flight())});
}

EngineWork work(const proto::Array& array, const MatrixShape& shape) {
  const int64_t run = shape.mRun > 0 ? shape.mRun : shape.m;
  const double stream = static_cast<double>(ceilDiv(shape.m, run)) * runSteps(array, run);
  const double shift = array.shift_cycles() * static_cast<double>(array.rows());
  const int64_t rowFolds = reductionFolds(shape, array.rows());
  const auto across = static_cast<double>(columnFolds(array, shape.groups, shape.n));
  return {.steps = static_cast<double>(rowFolds) * across * std::max(stream, shift),
          .inputPasses = ceilDiv(shape.n, array.cols()),
          .sumPasses = rowFolds};
}

Granules granules(const proto::Array& array) {
  return {.groups = groupGranule(array), .n = array.cols(), .k = array.rows()};
}

const RegisterEngine kBlockSystolic("block-systolic", {work, granules});

}  // namespace
}  // namespace smaug
