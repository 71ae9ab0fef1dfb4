// An operator: the Manhattan distance between each row of one matrix and each row of another.

#include <cmath>

#include "core/operator.h"

namespace {

using namespace smaug;

void addDistances(const Tile& tile) {
  const Block &a = tile.operands[0], &b = tile.operands[1];
  float* sum = tile.operands[2].as<float>();
  for (int64_t m = 0; m < a.dims[0]; ++m) {
    for (int64_t n = 0; n < b.dims[0]; ++n, ++sum) {
      if (tile.first) *sum = 0;
      for (int64_t k = 0; k < a.dims[1]; ++k)
        *sum += std::abs(a.as<float>()[m * a.strides[0] + k * a.strides[1]] -
                         b.as<float>()[n * b.strides[0] + k * b.strides[1]]);
    }
  }
}

std::vector<View> lowerDistance(Lowering& lowering) {
  const View &a = lowering.input(0), &b = lowering.input(1);
  for (const View& matrix : {a, b})
    require(matrix.rank() == 2 && matrix.dtype == DType::Float32,
            "found {}, expected an fp32 matrix", toString(matrix.type()));
  require(a.dims[1] == b.dims[1], "the rows have {} and {} elements", a.dims[1], b.dims[1]);

  Nest nest;
  const int m = nest.parallel("m", a.dims[0]), n = nest.parallel("n", b.dims[0]);
  const int k = nest.reduction("k", a.dims[1]);
  nest.read("a", a, {m, k});
  nest.read("b", b, {n, k}, Role::Weight);
  const int sums = nest.accumulate("sums", DType::Float32, {m, n});
  nest.kernel = addDistances;
  nest.vectorWork = {{axisSet({m, n, k}), {VectorOp::Add, 3}, DType::Float32}};
  return {lowering.emit(std::move(nest), sums)};
}

const RegisterOperators kDistance{{
    {"Distance", "a, b: the Manhattan distance between their rows", {}, 2, 2, lowerDistance},
}};

}  // namespace
