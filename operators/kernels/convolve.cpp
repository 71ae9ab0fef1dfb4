#include "operators/kernels/convolve.h"

#include <functional>

#include "core/parallel.h"
#include "operators/kernels/channelwise.h"
#include "operators/kernels/panel.h"

namespace smaug {
namespace {

/// With fewer columns than this, a group leaves most of a vector idle.
constexpr int64_t kNarrowGroup = 4;
/// Threads that shared fewer rows than this would mostly load the same weights.
constexpr int64_t kFewRows = 64;
constexpr double kNanosecondsPerProduct = 0.02;

/// The reduction over the taps and channels of staged windows, in steps of a panel's depth.
class Reduction {
 public:
  Reduction(const Windows& input, const Filters& filters, int granule, Scratch& scratch)
      : length_(input.channels[2].size), weightStride_(filters.channelStride), granule_(granule) {
    std::array<Steps, kWindowDims> inputs, weights;
    bool joining = true;
    for (int dim = kWindowDims - 1; dim >= 0; --dim) {
      const Window& window = input.along[dim];
      if (window.taps == 1) continue;
      const int64_t inputStride = window.dilation * window.stride;
      if (length_ == 1) weightStride_ = filters.tapStrides[dim];
      joining &= inputStride == length_ && filters.tapStrides[dim] == length_ * weightStride_;
      if (joining) {
        length_ *= window.taps;
      } else {
        inputs[dim] = {window.taps, inputStride};
        weights[dim] = {window.taps, filters.tapStrides[dim]};
      }
    }
    inputs_ = gridOffsets(inputs, scratch);
    weights_ = gridOffsets(weights, scratch);
    runs_ = scratch.take<Run>(kPanelDepth);
  }

  int64_t weightStride() const { return weightStride_; }

  /// The next panel's runs; none after the last.
  std::span<const Run> next() {
    Run* end = runs_;
    for (int64_t room = kPanelDepth; room > 0 && tap_ < inputs_.size();) {
      const int64_t length = std::min(room, length_ - done_);
      *end++ = {inputs_[tap_] + done_, weights_[tap_] + done_ * weightStride_, length};
      room -= roundUp(length, granule_);
      done_ += length;
      if (done_ == length_) done_ = 0, ++tap_;
    }
    return {runs_, end};
  }

 private:
  /// Where each run starts. Taps that follow each other in both operands make one run.
  std::span<const int64_t> inputs_, weights_;
  int64_t length_, weightStride_;
  int granule_;
  Run* runs_ = nullptr;
  size_t tap_ = 0;
  int64_t done_ = 0;
};

/// `panel` with a copy of its weights, whose columns were `columnStride` apart.
Panel withConsecutiveColumns(Panel panel, int64_t columnStride, Scratch& scratch) {
  const int bytes = bytesOf(panel.weightType);
  std::byte* const copy = scratch.take(int64_t{kPanelDepth} * kPanelColumns * bytes);
  Run* const runs = scratch.take<Run>(kPanelDepth);
  Block target{copy, panel.weightType, 2, {0, panel.columns}, {kPanelColumns, 1}};
  Block source = target;
  source.strides = {panel.weightStride, columnStride};
  int64_t offset = 0;
  for (size_t i = 0; i < panel.runs.size(); ++i) {
    const Run& run = panel.runs[i];
    target.dims[0] = source.dims[0] = run.length;
    target.data = copy + offset * bytes;
    source.data = const_cast<std::byte*>(panel.weights) + run.weight * bytes;
    copyBlock(target, source);
    runs[i] = {run.input, offset, run.length};
    offset += run.length * kPanelColumns;
  }
  panel.runs = {runs, panel.runs.size()};
  panel.weights = copy;
  panel.weightStride = kPanelColumns;
  return panel;
}

/// One call of convolve, cut into tasks that share no sums.
struct Product {
  int64_t zeroPoint;
  const Filters& filters;
  const Sums& sums;
  Multiplier multiplier;

  void run(Pieces::Piece piece, int64_t group, Interval columns) const {
    Scratch scratch;
    Windows& input = piece.windows;
    input.data += group * input.channels[1].stride * bytesOf(input.dtype);
    input.channels[1].size = 1;
    // Unsigned inputs have no room for their zero point, so the multiplier takes it out.
    const int64_t shift =
        multiplier.inputType == DType::UInt8 ? rangeOf(input.dtype).min : zeroPoint;
    stage(input, multiplier.inputType, static_cast<double>(zeroPoint), shift, scratch,
          multiplier.granule > 1);
    Reduction reduction(input, filters, multiplier.granule, scratch);
    std::array<int64_t, kPanelColumns> zeroPoints;
    Panel panel{.input = input.data,
                .rows = windowOffsets(input, scratch),
                .inputZeroPoint = zeroPoint - shift,
                .weightType = filters.dtype,
                .weightStride = reduction.weightStride(),
                .weightZeroPoints = filters.zeroPoints ? zeroPoints.data() : nullptr,
                .sums = sums};
    const int64_t firstSum = piece.first * sums.rowStride + group * filters.columns;
    const int weightBytes = bytesOf(filters.dtype), sumBytes = bytesOf(sums.dtype);

    for (; !(panel.runs = reduction.next()).empty(); panel.sums.first = false) {
      for (int64_t column = columns.begin; column < columns.end; column += kPanelColumns) {
        panel.columns = static_cast<int>(std::min<int64_t>(kPanelColumns, columns.end - column));
        panel.weights = filters.data +
                        (group * filters.groupStride + column * filters.columnStride) * weightBytes;
        panel.sums.data = sums.data + (firstSum + column) * sumBytes;
        for (int j = 0; filters.zeroPoints && j < panel.columns; ++j)
          zeroPoints[j] = filters.zeroPoint(group, column + j);
        if (filters.columnStride == 1 || panel.columns == 1) {
          multiplier.multiply(panel);
        } else {
          Scratch copies;
          multiplier.multiply(withConsecutiveColumns(panel, filters.columnStride, copies));
        }
      }
    }
  }
};

}  // namespace

void convolve(const Windows& input, int64_t zeroPoint, const Filters& filters, const Sums& sums,
              Isa isa) {
  const int64_t groups = input.channels[1].size, rows = input.count();
  if (groups > 1 && filters.columns < kNarrowGroup)
    return convolveAcrossGroups(input, zeroPoint, filters, sums, isa);

  const ProductTypes types{
      input.dtype,         filters.dtype, sums.dtype, zeroPoint != 0, filters.zeroPoints != nullptr,
      filters.columns == 1};
  const Product product{zeroPoint, filters, sums,
                        vectorMultiplier(types, isa).value_or(generalMultiplier(sums.dtype))};

  const int64_t threads = availableThreads();
  if (groups == 1 && rows <= kPanelRows && threads == 1)
    return product.run({input}, 0, {0, filters.columns});

  // Threads take columns if those divide evenly, since each then packs its own weights alone.
  const int64_t panels = ceilDiv(filters.columns, kPanelColumns);
  const bool shareColumns = panels >= threads && rows <= kPanelRows * threads &&
                            (panels % threads == 0 || rows < kFewRows);
  const int64_t width = ceilDiv(panels, shareColumns ? threads : 1) * kPanelColumns;
  // Results must not depend on the number of threads.
  const bool shareRows = !shareColumns && !product.multiplier.roundsByShape;
  const int64_t rowParts = roundUp(ceilDiv(rows, kPanelRows), shareRows ? threads : 1);
  const Cut columns{{0, filters.columns}, width};
  // Pieces hold whole lines of windows; the slack keeps that from adding a piece.
  const Pieces pieces(input, std::min<int64_t>(kPanelRows, ceilDiv(rows, rowParts) * 5 / 4));

  const int64_t tasks = pieces.count() * groups * columns.count();
  const auto body = [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t outer = task / columns.count();
      product.run(pieces[outer / groups], outer % groups, columns[task % columns.count()]);
    }
  };
  // Loading the weights costs about as much as a few more rows.
  const double work = static_cast<double>(rows + 4) * input.taps() * input.channelCount() *
                      filters.columns * kNanosecondsPerProduct;
  parallelFor(tasks, work / tasks, std::cref(body));
}

}  // namespace smaug
