#include "operators/pool.h"

#include "operators/kernels/channelwise.h"
#include "operators/kernels/functions.h"
#include "operators/operands.h"
#include "operators/sliding.h"

namespace smaug {
namespace {

/// Padding costs host memory like any other tap, and no tensor's size bounds it.
constexpr int64_t kMaxPaddingTaps = 1 << 20;

std::vector<Slide> poolSlides(const Lowering& lowering, const View& x) {
  const Attributes& attributes = lowering.attributes;
  std::vector<Slide> slides = slidesOf(attributes, x, attributes.integers("kernel_shape"));
  double taps = 1, positions = 1;
  for (Slide& slide : slides) {
    slide.countOutputs(attributes.flag("ceil_mode"));
    taps *= static_cast<double>(slide.kernel);
    positions *= static_cast<double>(slide.size);
  }
  require(taps <= positions + kMaxPaddingTaps,
          "kernel_shape has {} taps, which exceeds the input's {} positions by more than {}", taps,
          positions, kMaxPaddingTaps);
  return slides;
}

/// The taps of window `position` that lie in `counted`.
int64_t tapsWithin(const Slide& slide, int64_t position, Interval counted) {
  const int64_t first = position * slide.stride - slide.before;
  const auto tapsBefore = [&](int64_t end) {
    return std::min(slide.kernel, ceilDiv(std::max<int64_t>(end - first, 0), slide.dilation));
  };
  return std::max<int64_t>(tapsBefore(counted.end) - tapsBefore(counted.begin), 0);
}

/// The windows of the node's first input, folded and stored as `dtype`.
View emitPool(Lowering& lowering, Fold fold, DType dtype) {
  View x = channelsLastInput(lowering).withQuantization(nullptr);
  require(x.dtype != DType::UInt64, "cannot pool {}", nameOf(x.dtype));
  const std::vector<Slide> slides = poolSlides(lowering, x);

  Nest nest;
  std::vector<int> along = addPositionAxes(nest, x.dims[0], slides);
  const int c = nest.parallel("c", x.dims.back());
  const std::vector<int> taps = addTapAxes(nest, slides);
  const std::vector<Index> windows = windowIndex(x, slides, along, taps);
  std::vector<Index> index = windows;
  index.emplace_back(c);
  along.push_back(c);

  nest.read("input", x, index);
  const int sums = nest.accumulate("sums", laneOf(dtype), along);
  nest.kernel = [windows, fold, c](const Tile& tile) {
    const Block &x = tile.operands[0], &sums = tile.operands[1];
    Windows input = Windows::of(x, windows, tile.axes);
    input.channels.back() = {tile.axes[c].size(), x.strides[x.rank - 1]};
    pool(input, fold, {sums.data, sums.dtype, tile.axes[c].size(), tile.first});
  };
  nest.vectorWork = {{axisSet(along) | axisSet(taps), {VectorOp::Add}, x.dtype}};

  Dims dims;
  for (const int axis : along) dims.push_back(nest.axes[axis].extent);
  const View result = lowering.allocate(dims, dtype);
  nest.write(result, along, {.id = sums});
  lowering.emit(std::move(nest));
  return inNodeLayout(lowering, result);
}

template <Fold kFold>
std::vector<View> lowerExtreme(Lowering& lowering) {
  const View& x = lowering.input(0);
  return {quantizedLike(emitPool(lowering, kFold, x.dtype), x)};
}

std::vector<View> lowerSumPool(Lowering& lowering) {
  return {emitPool(lowering, Fold::Sum, accumulatorFor(lowering.input(0).dtype))};
}

bool coversInput(const Slide& slide) {
  return slide.kernel == slide.size && slide.before == 0 && slide.after == 0 && slide.dilation == 1;
}

std::vector<View> lowerAveragePool(Lowering& lowering) {
  const DType dtype = lowering.input(0).dtype, lane = laneOf(dtype);
  require(isFloat(dtype), "the input is {}, expected floats", nameOf(dtype));
  // A mean of whole planes reads them as they lie, where a pool would bring their channels inside.
  const View x = channelsLastInput(lowering);
  if (x.strides.back() != 1 && std::ranges::all_of(poolSlides(lowering, x), coversInput)) {
    const Dims axes = countFrom(1, x.rank() - 1);
    return {inNodeLayout(lowering, lowering.call("ReduceMean", {x}, {{"axes", axes}}))};
  }
  constexpr VectorCost kCost{VectorOp::Multiply};  // by a stored reciprocal, in hardware
  const auto average = [](auto sum, auto count) { return count > 0 ? sum / count : 0; };
  return {lowering.map(onFloats<2>(lane, kCost, average),
                       {emitPool(lowering, Fold::Sum, lane), windowCounts(lowering, lane)}, dtype)};
}

const RegisterOperators kPools{{
    {"MaxPool", "x: the largest element of each window, in one to three dimensions.",
     withPoolAttributes(), 1, 1, lowerExtreme<Fold::Max>},
    {"MinPool", "x: the smallest element of each window.", withPoolAttributes(), 1, 1,
     lowerExtreme<Fold::Min>},
    {"SumPool", "x: the sum of each window, in the accumulator's type.", withPoolAttributes(), 1, 1,
     lowerSumPool},
    {"AveragePool", "x: the mean of each window.", withPoolAttributes(), 1, 1, lowerAveragePool},
}};

}  // namespace

std::vector<std::string> withPoolAttributes(std::vector<std::string> names) {
  names.insert(names.end(), {"kernel_shape", "strides", "pads", "dilations", "ceil_mode",
                             "count_include_pad", "channels_last"});
  return names;
}

View windowCounts(Lowering& lowering, DType dtype) {
  const std::vector<Slide> slides = poolSlides(lowering, channelsLastInput(lowering));
  const bool countPadding = lowering.attributes.flag("count_include_pad");
  const auto taps = [countPadding](const Slide& slide, int64_t position) {
    return tapsWithin(
        slide, position,
        countPadding ? Interval{-slide.before, slide.size + slide.after} : Interval{0, slide.size});
  };
  // One count serves a dimension whose windows are all whole.
  Dims dims{1};
  for (const Slide& slide : slides) {
    const bool whole = std::min(taps(slide, 0), taps(slide, slide.outputs - 1)) == slide.kernel;
    dims.push_back(whole ? 1 : slide.outputs);
  }
  dims.push_back(1);
  const View counts = tabulate(lowering, product(dims), dtype, [=](int64_t rest) {
    double count = 1;
    for (size_t dim = slides.size(); dim > 0; rest /= dims[dim--])
      count *= static_cast<double>(taps(slides[dim - 1], rest % dims[dim]));
    return count;
  });
  return inNodeLayout(lowering, lowering.reshape(counts, dims));
}

}  // namespace smaug
