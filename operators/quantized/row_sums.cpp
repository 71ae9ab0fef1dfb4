#include "operators/quantized/row_sums.h"

namespace smaug {

View foldRows(Lowering& lowering, const std::vector<View>& operands, VectorCost cost, DType dtype,
              RowKernel kernel) {
  Dims dims{1};
  for (const View& operand : operands) dims = broadcastDims(dims, operand.dims);
  const int last = static_cast<int>(dims.size()) - 1;
  require(dims[last] > 0, "the last dimension is empty");

  Nest nest;
  std::vector<int> rowAxes;
  for (int dim = 0; dim < last; ++dim)
    rowAxes.push_back(nest.parallel(fmt::format("i{}", dim), dims[dim]));
  nest.reduction("k", dims[last]);
  for (View view : operands) {
    while (view.rank() <= last) view = view.unsqueeze(0);
    std::vector<Index> index(dims.size());
    for (int dim = 0; dim <= last; ++dim)
      if (view.dims[dim] == dims[dim]) index[dim] = dim;
    nest.read(fmt::format("x{}", nest.operands.size()), view, index);
  }
  const int sums = nest.accumulate("sum", dtype, rowAxes);
  nest.vectorWork = {{(AxisSet{2} << last) - 1, cost, laneOf(operands[0].dtype)}};
  nest.kernel = [kernel = std::move(kernel), sums, last](const Tile& tile) {
    std::vector<std::vector<std::byte>> spares(sums);
    std::vector<const void*> lanes;
    for (int i = 0; i < sums; ++i) {
      Block block = tile.operands[i];
      for (int dim = 0; dim <= last; ++dim) {
        if (block.dims[dim] != tile.axes[dim].size()) block.strides[dim] = 0;
        block.dims[dim] = tile.axes[dim].size();
      }
      lanes.push_back(denseLanes(block, spares[i]));
    }
    const Block& out = tile.operands[sums];
    kernel(out.data, lanes.data(), out.size(), tile.axes[last].size(), tile.first);
  };
  return lowering.emit(std::move(nest), sums).unsqueeze(last);
}

}  // namespace smaug
