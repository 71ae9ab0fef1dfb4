// The original SMAUG's tiler, as a baseline. It cuts each tensor along as few dimensions as it can,
// then takes the tiles that fill the scratchpads best; traffic plays no part. A nest that it cannot
// tile goes to the search.

#include <algorithm>
#include <bit>
#include <numeric>

#include "backends/scratchpad/strategy.h"

namespace smaug {
namespace {

/// SMV's vector width, to which channels are padded; its PEs; and the channels that a PE takes.
constexpr int64_t kLanes = 8, kKernelStep = 8, kChannelStep = 32;

enum Dim { N, H, W, C };
using Sizes = std::array<int64_t, 4>;

/// The dimensions along which a tensor is cut, a bit for each.
using Mode = unsigned;
constexpr Mode kN = 1 << N, kH = 1 << H, kW = 1 << W, kC = 1 << C;
constexpr Mode kModes[] = {0,       kN,           kN | kC,      kN | kH,
                           kN | kW, kN | kH | kW, kN | kC | kH, kN | kC | kW};

/// The first mode whose smallest tile fits. As in SMAUG, only mode N counts the least batch.
std::optional<Mode> firstMode(const Sizes& full, const Sizes& least, int64_t capacity) {
  const auto share = [&](int dim) {
    return static_cast<double>(std::min(least[dim], full[dim])) / static_cast<double>(full[dim]);
  };
  for (const Mode mode : kModes) {
    auto size = static_cast<double>(full[H] * full[W] * roundUp(full[C], kLanes));
    if (mode <= kN) size *= static_cast<double>(full[N]) * (mode == kN ? share(N) : 1);
    for (const Dim dim : {H, W, C}) size *= contains(mode, dim) ? share(dim) : 1;
    if (size <= static_cast<double>(capacity)) return mode;
  }
  return {};
}

/// Offers `from`, `from + step`, ... up to `full` while they fit; just `full` if it is not cut.
/// Returns whether any did.
template <class Fits>
bool eachSize(bool isCut, int64_t from, int64_t step, int64_t full, Fits fits) {
  const int64_t first = isCut ? std::min(from, full) : full;
  int64_t size = first;
  while (size <= full && fits(size)) size += step;
  return size > first;
}

/// A convolution as SMAUG sees it. An inner product is one on images of a single pixel.
struct Layer {
  Sizes input{1, 1, 1, 1}, weights{1, 1, 1, 1}, output{1, 1, 1, 1};
  int64_t stride = 1, topPad = 0;
  int inputOperand = 0, weightOperand = 0;
  /// `rowAxis` is -1 in an inner product.
  int batchAxis = -1, rowAxis = -1, kernelAxis = -1, channelAxis = -1;

  int64_t outputRows(int64_t inputRows, int64_t pad) const {
    return (inputRows + pad - weights[H]) / stride + 1;
  }
};

/// A strided 1x1 convolution reads a view that skips pixels, but SMAUG's tiles hold them too.
void restoreSkippedPixels(Layer& layer, const View& view, const Buffer& buffer) {
  const int64_t pixel = view.strides[W] / layer.input[C], row = view.strides[H] / layer.input[C];
  if (pixel <= 1 || row <= 0 || layer.weights[H] * layer.weights[W] > 1) return;
  const int64_t width = row / pixel;
  const int64_t height = width > 0 ? buffer.size / (layer.input[N] * width * layer.input[C]) : 0;
  if (ceilDiv(width, pixel) != layer.input[W] || ceilDiv(height, pixel) != layer.input[H]) return;
  layer.input[H] = height;
  layer.input[W] = width;
  layer.stride = pixel;
}

/// Nothing unless the nest is an inner product, or a 2-D convolution without groups or dilation.
std::optional<Layer> layerOf(const TilingProblem& problem) {
  const Nest& nest = problem.nest;
  if (nest.matrixWork.size() != 1) return {};
  const MatrixWork& work = nest.matrixWork.front();
  if (!std::has_single_bit(work.n) || !std::has_single_bit(work.k) || work.m == 0) return {};
  const auto extent = [&](int axis) { return axis < 0 ? 1 : nest.axes[axis].extent; };
  const auto factor = [&](AxisSet follows) {
    const auto found = std::ranges::find_if(nest.operands, [&](const Operand& operand) {
      return operand.isRead() && !operand.finishOnly && (operand.axes() & follows) == follows;
    });
    return static_cast<int>(found - nest.operands.begin());
  };
  Layer layer{.inputOperand = factor(work.m | work.k),
              .weightOperand = factor(work.n | work.k),
              .batchAxis = std::countr_zero(work.m),
              .kernelAxis = std::countr_zero(work.n),
              .channelAxis = std::countr_zero(work.k)};
  if (std::max(layer.inputOperand, layer.weightOperand) == std::ssize(nest.operands)) return {};
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (contains(work.groups, axis) && extent(axis) > 1) return {};
  }
  layer.input[N] = layer.output[N] = extent(layer.batchAxis);
  layer.input[C] = layer.weights[C] = extent(layer.channelAxis);
  layer.output[C] = layer.weights[N] = extent(layer.kernelAxis);
  if (std::has_single_bit(work.m) && work.taps == 0) return layer;
  if (std::popcount(work.m) != 3 || std::popcount(work.taps) != 2) return {};

  const Operand& input = nest.operands[layer.inputOperand];
  for (const Dim dim : {H, W}) {
    if (input.index[dim].dilation != 1) return {};
    layer.input[dim] = input.view.dims[dim];
    layer.weights[dim] = extent(input.index[dim].tap);
    layer.output[dim] = extent(input.index[dim].axis);
  }
  layer.rowAxis = input.index[H].axis;
  layer.stride = input.index[H].step;
  layer.topPad = -input.index[H].offset;
  restoreSkippedPixels(layer, input.view, problem.workload.buffers[input.view.buffer]);
  return layer;
}

/// In elements.
struct Capacities {
  int64_t input, weights, output;
};

/// Operands that share a scratchpad get equal parts of it.
Capacities capacitiesOf(const TilingProblem& problem, const Layer& layer, double share) {
  const Machine& machine = problem.machine;
  const std::array homes{machine.inputScratchpad, machine.weightScratchpad,
                         machine.outputScratchpad};
  const auto elements = [&](int home, DType dtype) {
    const int64_t bytes = problem.capacity[home] / std::ranges::count(homes, home);
    const int64_t fitting = bytes * 8 / bitsOf(dtype);
    return static_cast<int64_t>(share * static_cast<double>(fitting));
  };
  const DType input = problem.nest.operands[layer.inputOperand].view.dtype;
  return {elements(homes[0], input),
          elements(homes[1], problem.nest.operands[layer.weightOperand].view.dtype),
          elements(homes[2], accumulatorFor(input))};
}

struct Tiles {
  int64_t batch = 0, inputChannels = 0, inputRows = 0;
  int64_t kernels = 0, weightChannels = 0, outputChannels = 0;
};

/// The tiles with the largest sum of sizes; the first of equals.
std::optional<Tiles> fullestTiles(const Layer& layer, const Capacities& room) {
  const Sizes &x = layer.input, &w = layer.weights, &y = layer.output;
  const auto inputMode = firstMode(x, {1, w[H], x[W], kChannelStep}, room.input);
  const auto weightMode = firstMode(w, {kKernelStep, w[H], w[W], kChannelStep}, room.weights);
  auto outputMode = firstMode(y, {1, 1, y[W], kKernelStep}, room.output);
  if (!inputMode || !weightMode || !outputMode) return {};
  if (*weightMode != 0) outputMode = kN | kC;
  if (contains(*inputMode, H)) *outputMode |= kN | kH;
  const bool cutsOnlyOutputs = *weightMode == 0 && *outputMode != 0 && !contains(*outputMode, H);

  // Weights and outputs are sized with the padding of the whole tensor, not that of the tile.
  const int64_t channelPad = roundUp(x[C], kLanes) - x[C], kernelPad = roundUp(y[C], kLanes) - y[C];
  std::optional<Tiles> best;
  Tiles tiles;
  int64_t bestSum = 0, inputSize = 0, weightSize = 0;
  const auto tryOutput = [&](int64_t channels) {
    tiles.outputChannels = channels;
    const bool cutsRows = contains(*outputMode, H);
    const int64_t rows = cutsRows ? layer.outputRows(tiles.inputRows, layer.topPad) : y[H];
    const int64_t size = tiles.batch * rows * y[W] * (channels + kernelPad);
    if (size > room.output) return false;
    // SMAUG keeps the whole output of an inner product, whatever the other tiles.
    const int64_t sum = inputSize + weightSize + (layer.rowAxis < 0 ? 0 : size);
    if (sum > bestSum) std::tie(best, bestSum) = std::pair(tiles, sum);
    return true;
  };
  const auto tryWeights = [&](int64_t channels) {
    tiles.weightChannels = channels;
    weightSize = tiles.kernels * w[H] * w[W] * (channels + channelPad);
    return weightSize <= room.weights &&
           eachSize(cutsOnlyOutputs, kKernelStep, kKernelStep, tiles.kernels, tryOutput);
  };
  const auto tryKernels = [&](int64_t kernels) {
    tiles.kernels = kernels;
    return eachSize(contains(*weightMode, C) && !contains(*inputMode, C), kChannelStep,
                    kChannelStep, tiles.inputChannels, tryWeights);
  };
  const auto tryRows = [&](int64_t rows) {
    tiles.inputRows = rows;
    inputSize = tiles.batch * rows * x[W] * roundUp(tiles.inputChannels, kLanes);
    return inputSize <= room.input &&
           eachSize(*weightMode != 0, kKernelStep, kKernelStep, w[N], tryKernels);
  };
  eachSize(*inputMode != 0, 1, 1, x[N], [&](int64_t batch) {
    tiles.batch = batch;
    return eachSize(contains(*inputMode, C), kChannelStep, kChannelStep, x[C], [&](int64_t count) {
      tiles.inputChannels = count;
      return eachSize(contains(*inputMode, H), w[H], layer.stride, x[H], tryRows);
    });
  });
  return best;
}

/// Tiles of equally many input rows give more output rows where padding adds to them.
void cutRows(Tiling& tiling, const Layer& layer, int64_t rows) {
  const auto valid = [&](int64_t count) { return std::clamp<int64_t>(count, 1, layer.output[H]); };
  const int64_t middle = valid(layer.outputRows(rows, 0));
  const int64_t lastStart = ceilDiv(layer.input[H] + layer.topPad - rows, layer.stride);
  tiling.tile[layer.rowAxis] = middle;
  tiling.firstTile = tiling.lastTile = tiling.tile;
  tiling.firstTile[layer.rowAxis] = valid(layer.outputRows(rows, layer.topPad));
  tiling.lastTile[layer.rowAxis] = std::max(middle, valid(layer.output[H] - lastStart));
}

Tiling tilingOf(const TilingProblem& problem, const Layer& layer, const Tiles& tiles) {
  Tiling tiling = wholeTiling(problem.nest);
  tiling.tile[layer.batchAxis] = tiles.batch;
  tiling.tile[layer.kernelAxis] = tiles.outputChannels;
  tiling.tile[layer.channelAxis] = tiles.weightChannels;
  if (tiles.inputRows < layer.input[H]) cutRows(tiling, layer, tiles.inputRows);

  for (const int axis : {layer.batchAxis, layer.rowAxis, layer.kernelAxis, layer.channelAxis}) {
    if (std::erase(tiling.order, axis) == 0) continue;
    tiling.order.push_back(axis);
    // Accelerators share out the kernels, or if those are not cut, the rows or the batch.
    const int64_t trips = ceilDiv(problem.nest.axes[axis].extent, tiling.tile[axis]);
    if (problem.machine.cores > 1 && trips > 1 && axis != layer.channelAxis) {
      tiling.splitAxis = axis;
      tiling.cores = static_cast<int>(std::min<int64_t>(problem.machine.cores, trips));
    }
  }
  if (tiles.weightChannels < tiles.inputChannels) tiling.buffering[layer.inputOperand].hold = 1;
  if (tiles.outputChannels < tiles.kernels && tiles.weightChannels == layer.weights[C]) {
    tiling.buffering[layer.weightOperand].hold = 2;
  }
  return tiling;
}

/// The operands of a fused finish need room too, so the tiles shrink until all fits.
std::optional<Tiling> tileProduct(const TilingProblem& problem, const Layer& layer) {
  for (int sixteenths = 16; sixteenths > 0; --sixteenths) {
    const auto tiles = fullestTiles(layer, capacitiesOf(problem, layer, sixteenths / 16.0));
    if (!tiles) break;
    Tiling tiling = tilingOf(problem, layer, *tiles);
    if (!whyInvalid(problem, tiling)) return tiling;
  }
  return {};
}

/// Tries all sizes of the axes but the last, which it makes as large as fits. Returns whether any
/// fit.
bool keepFullest(const TilingProblem& problem, Tiling tiling,
                 std::span<const std::pair<int, int64_t>> steps, std::optional<Tiling>& best) {
  const auto fits = [&] {
    return std::ranges::equal(footprint(problem, tiling), problem.capacity, std::less_equal{});
  };
  const auto [axis, step] = steps.front();
  const int64_t extent = problem.nest.axes[axis].extent;
  if (steps.size() > 1) {
    return eachSize(true, step, step, extent, [&, cut = axis](int64_t size) {
      tiling.tile[cut] = size;
      return keepFullest(problem, tiling, steps.subspan(1), best);
    });
  }
  int64_t fitting = 0, failing = ceilDiv(extent, step) + 1;
  while (failing - fitting > 1) {
    const int64_t count = std::midpoint(fitting, failing);
    tiling.tile[axis] = std::min(count * step, extent);
    (fits() ? fitting : failing) = count;
  }
  tiling.tile[axis] = std::min(fitting * step, extent);
  if (fitting > 0 && (!best || product(tiling.tile) > product(best->tile))) best = tiling;
  return fitting > 0;
}

/// Pooling, batch norm and element-wise work: the last parallel axis is C, after N, H and W.
std::optional<Tiling> tileVectorWork(const TilingProblem& problem) {
  const Nest& nest = problem.nest;
  std::array<int, 4> axes{-1, -1, -1, -1};
  int unnamed = std::popcount(nest.axesOfKind(AxisKind::Parallel));
  if (unnamed > std::ssize(axes)) return {};
  for (int axis = 0; axis < nest.rank(); ++axis) {
    if (nest.axes[axis].kind == AxisKind::Parallel) axes[axes.size() - unnamed--] = axis;
  }
  for (const Mode mode : kModes) {
    std::vector<std::pair<int, int64_t>> steps;
    for (const Dim dim : {N, C, H, W}) {
      if (contains(mode, dim) && axes[dim] >= 0)
        steps.emplace_back(axes[dim], dim == C ? kLanes : 1);
    }
    std::optional<Tiling> best;
    if (steps.empty()) {
      best = wholeTiling(nest);
    } else {
      keepFullest(problem, wholeTiling(nest), steps, best);
    }
    if (best && !whyInvalid(problem, *best)) return best;
  }
  return {};
}

std::vector<Tiling> smaugTilings(const TilingProblem& problem) {
  std::optional<Tiling> tiling;
  if (problem.nest.matrixWork.empty()) {
    tiling = tileVectorWork(problem);
  } else if (const std::optional<Layer> layer = layerOf(problem)) {
    tiling = tileProduct(problem, *layer);
  }
  return tiling ? std::vector{*tiling} : searchTilings(problem);
}

const RegisterStrategy kSmaug("smaug", smaugTilings);

}  // namespace
}  // namespace smaug
