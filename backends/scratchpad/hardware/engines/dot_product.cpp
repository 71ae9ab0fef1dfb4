// A dot-product array, as in NVDLA and SMV. In each step, one vector of `rows` inputs is broadcast
// to `cols` adder trees. Nothing fills or drains, so the dataflow changes only scratchpad traffic.

#include "backends/scratchpad/hardware/engine.h"

namespace smaug {
namespace {

EngineWork work(const proto::Array& array, const MatrixShape& shape) {
  const int64_t rowFolds = reductionFolds(shape, array.rows());
  const auto across = static_cast<double>(columnFolds(array, shape.groups, shape.n));
  return {.steps = static_cast<double>(rowFolds) * across * static_cast<double>(shape.m),
          .inputPasses = array.dataflow() == proto::Array::is ? 1 : ceilDiv(shape.n, array.cols()),
          .weightPasses = array.dataflow() == proto::Array::ws ? 1 : shape.m,
          .sumPasses = array.dataflow() == proto::Array::os ? 1 : rowFolds};
}

Granules granules(const proto::Array& array) {
  return {.groups = groupGranule(array), .n = array.cols(), .k = array.rows()};
}

const RegisterEngine kDotProduct("dot-product", {work, granules});

}  // namespace
}  // namespace smaug
