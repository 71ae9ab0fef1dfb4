#include "operators/conv.h"

#include "core/operator.h"

namespace smaug {
namespace {

/// Operands: the input, the weights and the sums.
struct ConvKernel {
  /// Of the input's batch and spatial dimensions.
  std::vector<Index> index;
  ZeroPoints zeroPoints;
  int64_t columnsPerGroup;

  void operator()(const Tile& tile) const {
    const Block &x = tile.operands[0], &w = tile.operands[1], &sums = tile.operands[2];
    const int spatial = w.rank - 3, c = spatial, g = c + 1, k = c + 2;
    Windows input = Windows::of(x, index, tile.axes);
    input.channels[1] = {w.dims[g], x.strides[x.rank - 2]};
    input.channels[2] = {w.dims[c], x.strides[x.rank - 1]};
    Filters filters{w.data, w.dtype, w.dims[k], w.strides[k], w.strides[c], w.strides[g]};
    std::copy_n(w.strides.begin(), spatial, filters.tapStrides.end() - spatial);
    zeroPoints.applyTo(filters, w.origin[g] * columnsPerGroup + w.origin[k], columnsPerGroup);
    convolve(input, zeroPoints.input, filters,
             {sums.data, sums.dtype, w.dims[g] * w.dims[k], tile.first});
  }
};

std::vector<View> lowerConv(Lowering& lowering) {
  Convolution conv = Convolution::of(lowering, false);
  for (Slide& slide : conv.slides) slide.countOutputs();
  const Product product(lowering, conv.groups() * conv.columns());
  const View sums = product.allocate(conv.outputDims());
  conv.emit(product, sums);
  return {inNodeLayout(lowering, product.finish(sums))};
}

const RegisterOperators kConv{{
    {"Conv",
     "x, w, [bias]: convolution in one to three dimensions. w is [outputs, channels of a group, "
     "taps...]; with channels_last, x and w both end in their channels.",
     Product::withAttributes({"strides", "pads", "dilations", "group", "channels_last"}), 2, 3,
     lowerConv},
}};

}  // namespace

Convolution Convolution::of(Lowering& lowering, bool transposed) {
  const View x = channelsLastInput(lowering);
  const View& given = lowering.input(1);
  const int rank = x.rank();
  require(given.rank() == rank, "the weights are {}, expected {} dimensions as in the input",
          toString(given.type()), rank);
  const bool channelsLast = lowering.attributes.flag("channels_last");
  const int64_t groups = lowering.attributes.integer("group", 1), channels = x.dims.back();
  require(groups >= 1 && channels % groups == 0 && given.dims[0] % groups == 0,
          "group is {}, which must divide the input's {} channels and the first dimension of the "
          "weights {}",
          groups, channels, toString(given.dims));

  // [group, column, taps..., channel]; but ONNX's transposed weights start with the input channels.
  View w = splitGroups(channelsLast ? given : given.moveDim(1, -1), 0, groups);
  if (transposed && !channelsLast) w = w.moveDim(-1, 1).moveDim(2, -1);
  require(w.dims.back() == channels / groups,
          "the weights {} take {} channels in each of {} groups, but the input has {}",
          toString(given.dims), w.dims.back(), groups, channels);
  Convolution conv{splitGroups(x, rank - 1, groups), w.moveDim(0, -1).moveDim(0, -1)};
  conv.slides = slidesOf(lowering.attributes, x, {conv.w.dims.begin(), conv.w.dims.end() - 3});

  if (lowering.has(2)) {
    const View& bias = lowering.input(2);
    const int64_t outputs = groups * conv.columns();
    require(bias.rank() <= 1 && (bias.size() == outputs || bias.size() == 1),
            "the bias is {}, expected one value for each of {} output channels",
            toString(bias.type()), outputs);
    conv.bias = splitGroups(bias.withQuantization(nullptr).broadcast({outputs}), 0, groups);
  }
  return conv;
}

Dims Convolution::outputDims() const {
  Dims dims{x.dims[0]};
  for (const Slide& slide : slides) dims.push_back(slide.outputs);
  dims.push_back(groups() * columns());
  return dims;
}

void Convolution::emit(const Product& product, const View& target, int64_t macs) const {
  const View split = splitGroups(target, target.rank() - 1, groups());
  if (w.size() == 0 || target.size() == 0) return product.emitEmpty(bias, split);

  Nest nest;
  const std::vector<int> positions = addPositionAxes(nest, x.dims[0], slides);
  const int g = nest.parallel("g", groups()), k = nest.parallel("k", columns());
  const int c = nest.reduction("c", x.dims.back());
  const std::vector<int> taps = addTapAxes(nest, slides);

  View input = x;
  const std::vector<Index> windows = windowIndex(input, slides, positions, taps);
  std::vector<Index> inputIndex = windows, weightIndex(taps.begin(), taps.end());
  inputIndex.insert(inputIndex.end(), {g, c});
  weightIndex.insert(weightIndex.end(), {c, g, k});
  std::vector<int> along = positions;
  along.insert(along.end(), {g, k});

  nest.read("input", input, inputIndex);
  nest.read("weights", product.repacked(w), weightIndex, Role::Weight);
  const int sums = nest.accumulate("sums", product.sumType(), along);
  nest.kernel = ConvKernel{windows, product.zeroPoints(), columns()};
  nest.matrixWork = {product.describe({.groups = axisSet({g}),
                                       .m = axisSet(positions),
                                       .n = axisSet({k}),
                                       .k = axisSet({c}),
                                       .taps = axisSet(taps)})};
  nest.macs = macs;
  product.emit(std::move(nest), sums, bias, split, along);
}

}  // namespace smaug
