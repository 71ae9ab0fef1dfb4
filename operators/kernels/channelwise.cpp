#include "operators/kernels/channelwise.h"

#include <functional>

#include "core/parallel.h"
#include "operators/kernels/targets.h"

#ifndef SMAUG_CHANNELWISE_ONCE
#define SMAUG_CHANNELWISE_ONCE
namespace smaug {
namespace {

/// Staged windows, and what to do with them. Everything has the type of the sums.
struct Job {
  const std::byte* input = nullptr;
  std::span<const int64_t> windows, taps;
  int64_t channels = 0;
  Fold fold = Fold::Sum;
  /// A row of channels for each tap, or null.
  const std::byte* weights = nullptr;
  Sums sums;
};

}  // namespace
}  // namespace smaug
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/kernels/channelwise.cpp"
#include <hwy/foreach_target.h>

#include "operators/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace smaug::HWY_NAMESPACE {
namespace {

template <Fold kFold, class V>
HWY_INLINE V combine(V soFar, V x) {
  if constexpr (kFold == Fold::Sum) {
    return hn::Add(soFar, x);
  } else {
    auto wins = kFold == Fold::Max ? hn::Gt(x, soFar) : hn::Lt(x, soFar);
    if constexpr (hwy::IsFloat<hn::TFromV<V>>()) wins = hn::Or(wins, hn::IsNaN(x));
    return hn::IfThenElse(wins, x, soFar);
  }
}

template <class V>
HWY_INLINE V multiplyAdd(V x, V w, V sum) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::MulAdd(x, w, sum);
  } else {
    return hn::Add(hn::Mul(x, w), sum);
  }
}

/// Several windows at once share each load of weights, and hide the latency of their sums.
template <class T, Fold kFold, bool kWeighted, int kWindows>
HWY_NOINLINE void foldBlock(const Job& job, int64_t window) {
  const hn::ScalableTag<T> d;
  const int64_t lanes = hn::Lanes(d), channels = job.channels, rowStride = job.sums.rowStride;
  const std::span<const int64_t> taps = job.taps;
  const bool first = job.sums.first;
  T* const out = reinterpret_cast<T*>(job.sums.data) + window * rowStride;
  const T* const weights = reinterpret_cast<const T*>(job.weights);
  const T* inputs[kWindows];
#pragma GCC unroll 4
  for (int i = 0; i < kWindows; ++i)
    inputs[i] = reinterpret_cast<const T*>(job.input) + job.windows[window + i];

  for (int64_t c = 0; c < channels; c += lanes) {
    const size_t count = std::min(lanes, channels - c);
    decltype(hn::Zero(d)) sums[kWindows];
#pragma GCC unroll 4
    for (int i = 0; i < kWindows; ++i) {
      sums[i] = !first               ? loadFirst(d, out + i * rowStride + c, count)
                : kFold == Fold::Sum ? hn::Zero(d)
                                     : loadFirst(d, inputs[i] + c, count);
    }
    size_t tap = 0;
    // A window by itself hides the latency by taking its taps four at a time. Sums keep their
    // order.
    if constexpr (kWindows == 1 && kFold != Fold::Sum) {
      const T* const input = inputs[0] + c;
      for (; tap + 4 <= taps.size(); tap += 4) {
        const auto front = combine<kFold>(loadFirst(d, input + taps[tap], count),
                                          loadFirst(d, input + taps[tap + 1], count));
        const auto back = combine<kFold>(loadFirst(d, input + taps[tap + 2], count),
                                         loadFirst(d, input + taps[tap + 3], count));
        sums[0] = combine<kFold>(sums[0], combine<kFold>(front, back));
      }
    }
    for (; tap < taps.size(); ++tap) {
      const auto w = kWeighted ? hn::LoadU(d, weights + tap * channels + c) : hn::Zero(d);
#pragma GCC unroll 4
      for (int i = 0; i < kWindows; ++i) {
        const auto x = loadFirst(d, inputs[i] + taps[tap] + c, count);
        sums[i] = kWeighted ? multiplyAdd(x, w, sums[i]) : combine<kFold>(sums[i], x);
      }
    }
#pragma GCC unroll 4
    for (int i = 0; i < kWindows; ++i) storeFirst(sums[i], d, out + i * rowStride + c, count);
  }
}

template <class T, Fold kFold, bool kWeighted = false>
void foldAll(const Job& job) {
  const int64_t count = std::ssize(job.windows);
  int64_t window = 0;
  for (; window + 4 <= count; window += 4) foldBlock<T, kFold, kWeighted, 4>(job, window);
  for (; window < count; ++window) foldBlock<T, kFold, kWeighted, 1>(job, window);
}

template <class T>
void foldAs(const Job& job) {
  if (job.weights) return foldAll<T, Fold::Sum, true>(job);
  if (job.fold == Fold::Sum) return foldAll<T, Fold::Sum>(job);
  if (job.fold == Fold::Max) return foldAll<T, Fold::Max>(job);
  foldAll<T, Fold::Min>(job);
}

void run(const Job& job) {
  visitLane(job.sums.dtype, [&]<class T>() { foldAs<T>(job); });
}

}  // namespace
}  // namespace smaug::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smaug {
namespace {

void runWith([[maybe_unused]] Isa isa, const Job& job) {
#if HWY_ARCH_X86_64
  if (isa == Isa::Avx512) return N_AVX3::run(job);
  if (isa == Isa::Avx2) return N_AVX2::run(job);
#endif
  HWY_STATIC_DISPATCH(run)(job);
}

/// Runs a pool of few channels with vectors along its last dimension: each line is one wide window.
/// That also computes the positions between the windows, which are dropped.
void runAlongLines(Isa isa, Job job, Windows staged, Scratch& scratch) {
  const Window last = staged.along.back();
  const int64_t channels = job.channels, pitch = last.step * channels;
  staged.along.back().count = 1;
  job.windows = windowOffsets(staged, scratch);
  job.channels = (last.count - 1) * pitch + channels;

  const int64_t lines = std::ssize(job.windows), rowStride = job.sums.rowStride;
  const int64_t bytes = lines * job.channels * bytesOf(job.sums.dtype);
  const Extents dims{lines, last.count, channels};
  const Block sums{job.sums.data, job.sums.dtype, 3, dims, {last.count * rowStride, rowStride, 1}};
  const Block wide{scratch.take(bytes), job.sums.dtype, 3, dims, {job.channels, pitch, 1}};
  if (!job.sums.first) {
    std::memset(wide.data, 0, bytes);
    copyBlock(wide, sums);
  }
  job.sums.data = wide.data;
  job.sums.rowStride = job.channels;
  runWith(isa, job);
  copyBlock(sums, wide);
}

/// Stages `input` piece by piece, and runs `job` on each. The outermost of its channels are taps.
void foldPieces(const Windows& input, double fill, int64_t zeroPoint, const Job& job, Isa isa) {
  constexpr int64_t kPieceElements = 32768, kNarrowPool = 8;
  constexpr double kNanosecondsPerTap = 0.05;
  const int64_t depth = input.channels[0].size;
  const int64_t most = std::max<int64_t>(kPieceElements / input.channelCount(), 64);
  const Pieces pieces(input, most);
  const auto body = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Scratch scratch;
      auto [staged, first] = pieces[i];
      stage(staged, job.sums.dtype, fill, zeroPoint, scratch);
      Job part = job;
      part.input = staged.data;
      part.taps = tapOffsets(staged, scratch);
      if (depth > 1) {
        int64_t* const taps = scratch.take<int64_t>(std::ssize(part.taps) * depth);
        int64_t* next = taps;
        for (const int64_t tap : part.taps)
          for (int64_t c = 0; c < depth; ++c) *next++ = tap + c * job.channels;
        part.taps = {taps, next};
      }
      part.sums.data += first * job.sums.rowStride * bytesOf(job.sums.dtype);
      const Window& last = staged.along.back();
      if (!job.weights && last.stride == job.channels && last.step * job.channels <= kNarrowPool) {
        runAlongLines(isa, part, staged, scratch);
      } else {
        part.windows = windowOffsets(staged, scratch);
        runWith(isa, part);
      }
    }
  };
  const double work = static_cast<double>(input.count()) * input.taps() * input.channelCount();
  parallelFor(pieces.count(), work * kNanosecondsPerTap / pieces.count(), std::cref(body));
}

double identityOf(Fold fold, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (fold == Fold::Sum) return 0;
  if (isFloat(dtype)) return fold == Fold::Max ? -kInfinity : kInfinity;
  return static_cast<double>(fold == Fold::Max ? rangeOf(dtype).min : rangeOf(dtype).max);
}

/// The filters as row-major [tap, channel, group, column] of `dtype`, less their zero points.
const std::byte* denseFilters(const Windows& input, const Filters& filters, DType dtype,
                              Scratch& scratch) {
  const int64_t groups = input.channels[1].size, depth = input.channels[2].size;
  const int64_t columns = filters.columns, rows = input.taps() * depth;
  Windows all{filters.data, filters.dtype};
  for (int dim = 0; dim < kWindowDims; ++dim) {
    const int64_t taps = input.along[dim].taps;
    all.along[dim] = {.size = taps, .stride = filters.tapStrides[dim], .count = taps};
  }
  all.channels = {{{depth, filters.channelStride},
                   {groups, filters.groupStride},
                   {columns, filters.columnStride}}};
  stage(all, dtype, 0, 0, scratch, true);
  auto* const copy = const_cast<std::byte*>(all.data);
  if (!filters.zeroPoints) return copy;
  visitLane(dtype, [&]<class T>() {
    T* weight = reinterpret_cast<T*>(copy);
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t g = 0; g < groups; ++g)
        for (int64_t k = 0; k < columns; ++k) *weight++ -= static_cast<T>(filters.zeroPoint(g, k));
  });
  return copy;
}

}  // namespace

void pool(const Windows& input, Fold fold, const Sums& sums, Isa isa) {
  const Job job{.channels = input.channelCount(), .fold = fold, .sums = sums};
  foldPieces(input, identityOf(fold, input.dtype), 0, job, isa);
}

void convolveAcrossGroups(const Windows& input, int64_t zeroPoint, const Filters& filters,
                          const Sums& sums, Isa isa) {
  Scratch scratch;
  // Each input is repeated for the columns of its group, so that inputs, weights and sums line up.
  Windows repeated = input;
  repeated.channels = {input.channels[2], input.channels[1], {filters.columns, 0}};
  const Job job{.channels = input.channels[1].size * filters.columns,
                .weights = denseFilters(input, filters, sums.dtype, scratch),
                .sums = sums};
  foldPieces(repeated, static_cast<double>(zeroPoint), zeroPoint, job, isa);
}

}  // namespace smaug
#endif
