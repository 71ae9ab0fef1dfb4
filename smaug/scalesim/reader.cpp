#include "smaug/scalesim/reader.h"

#include <bit>
#include <cmath>

#include "core/error.h"
#include "smaug/reading.h"
#include "smaug/report/text.h"

namespace smaug {
namespace scalesim {
namespace {

constexpr int kLargestWeight = 127;

TensorType int8Type(Dims dims) {
  product(dims);  // refuses sizes past the limits
  return {std::move(dims), DType::Int8, makeQuantization({1.0F / kLargestWeight}, {0})};
}

/// Seeded weights. Along the reduction, whose elements lie `step` apart, each block starts with
/// those that are kept. A sparse one is stored with its position in its block.
ValueId addWeights(Graph& graph, const Row& row, const TensorType& type, int64_t depth,
                   int64_t step) {
  const auto draw = [=, seed = graph.values().size()] {
    Tensor weights = randomTensor(type, seed, -kLargestWeight, kLargestWeight);
    for (int64_t i = 0; row.kept < row.block && i < weights.size(); ++i) {
      if (i / step % depth % row.block >= row.kept) weights.data<int8_t>()[i] = 0;
    }
    return weights;
  };
  std::optional<Sparsity> sparsity;
  if (row.kept < row.block) {
    const int64_t kept = depth / row.block * row.kept + std::min(depth % row.block, row.kept);
    const int64_t bits = 8 + std::bit_width(static_cast<uint64_t>(row.block - 1));
    sparsity = {ceilDiv(type.shape.size() / depth * kept * bits, 8),
                static_cast<double>(kept) / static_cast<double>(depth)};
  }
  return graph.addConstant(printable(row.name) + "/weights", type, draw, sparsity);
}

}  // namespace

void addLayer(Graph& graph, const Row& row, std::array<int64_t, 2> pads) {
  Node node{.name = printable(row.name)};
  const auto addInput = [&](Dims dims) {
    const auto name = fmt::format("{}/input{}", node.name, graph.inputs().size());
    return graph.addInput(name, int8Type(std::move(dims)));
  };
  const int64_t groups = row.isDepthwise() ? row.channels : 1;
  const int64_t depth = product({row.filterHeight, row.filterWidth, row.channels / groups});
  if (row.form == Form::Gemm) {
    node.op = "MatMul";
    node.inputs = {addInput({product({row.batch, row.height}), depth}),
                   addWeights(graph, row, int8Type({depth, row.filters}), depth, row.filters)};
  } else {
    const TensorType filters = int8Type(
        {product({groups, row.filters}), row.filterHeight, row.filterWidth, row.channels / groups});
    node.op = "Conv";
    node.inputs = {addInput({row.batch, row.height, row.width, row.channels}),
                   addWeights(graph, row, filters, depth, 1)};
    node.attributes = {{"strides", Dims{row.stride, row.stride}},
                       {"pads", Dims{0, 0, pads[0], pads[1]}},
                       {"group", groups},
                       {"channels_last", 1}};
  }
  // Sums of random products grow with the root of their number; this keeps them in range.
  const auto scale = static_cast<float>(std::sqrt(depth) / kLargestWeight);
  node.result = {DType::Int8, makeQuantization({scale}, {0})};
  graph.addOutput(graph.addNode(std::move(node)).front());
}

}  // namespace scalesim

Graph readScalesim(const std::filesystem::path& path, const LoadOptions& options) {
  within(path.string(), [&] { requireKnownDims(options.dims, {}); });
  Graph graph;
  for (const scalesim::Row& row : scalesim::readTable(path)) {
    within(fmt::format("{}: line {}", path.string(), row.line),
           [&] { scalesim::addLayer(graph, row); });
  }
  return graph;
}

}  // namespace smaug
