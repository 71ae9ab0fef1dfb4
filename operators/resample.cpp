#include "operators/resample.h"

#include <numeric>

#include "core/parallel.h"
#include "operators/kernels/functions.h"
#include "operators/operands.h"

namespace smaug {
namespace {

/// Both lengths are cut into as many periods. The phases of a period read one window of the input.
struct Periods {
  int64_t count, phases, step;
  /// Counted from the period's first old position.
  Interval window;

  Periods(int64_t length, const Filter& filter) {
    *this = Periods(length, filter, std::gcd(length, filter.count));
    if (window.size() >= length) *this = Periods(length, filter, 1);
  }

 private:
  Periods(int64_t length, const Filter& filter, int64_t periods)
      : count(periods), phases(filter.count / count), step(length / count) {
    // Neighbours drift evenly, so they stray furthest at the ends. Rounding may add one.
    double low = 0, high = 0;
    for (const int64_t position :
         {int64_t{0}, phases - 1, filter.count - phases, filter.count - 1}) {
      const int64_t first = position / phases * step;
      low = std::min(low, filter.neighbour(position, 0) - double(first) - 1);
      high = std::max(high, filter.neighbour(position, filter.taps - 1) - double(first) + 1);
    }
    window = {int64_t(std::max<double>(low, step - length)),
              int64_t(std::min<double>(high + 1, length))};
  }
};

/// Operands: x [..., old, ...], the sums [..., period, phase, ...], the neighbours
/// [tap, period, phase], and their weights, if any.
struct ResampleKernel {
  int dim, windowAxis;
  Periods periods;
  bool weighs;

  void operator()(const Tile& tile) const {
    const Block& sums = tile.operands[1];
    if (tile.first) std::fill_n(sums.data, sums.size() * bytesOf(sums.dtype), std::byte{});
    if (tile.operands[0].size() == 0) return;
    const auto run = [&]<class T>() { add<T>(tile); };
    isFloat(sums.dtype) ? visitFloat(sums.dtype, run) : visitBits(sums.dtype, run);
  }

  /// A new position takes `weight` of an old one. Both count from the start of the tile.
  template <class T>
  struct Term {
    int64_t to, from;
    T weight;
  };

  /// Tap after tap, without the neighbours that another part of the window has.
  template <class T>
  std::vector<Term<T>> termsOf(const Tile& tile) const {
    const Block& neighbours = tile.operands[2];
    std::vector<std::byte> spareNeighbours, spareWeights;
    const void* places = denseLanes(neighbours, spareNeighbours);
    const T* weights =
        weighs ? static_cast<const T*>(denseLanes(tile.operands[3], spareWeights)) : nullptr;
    const Interval part = tile.axes[windowAxis];
    const int64_t phases = neighbours.dims[2], count = neighbours.dims[1] * phases;
    std::vector<Term<T>> terms;
    terms.reserve(neighbours.size());
    for (int64_t first = 0; first < neighbours.size(); first += phases) {
      const int64_t to = first % count, period = neighbours.origin[1] + to / phases;
      for (int64_t i = first; i < first + phases; ++i) {
        const int64_t place = neighbours.dtype == DType::Int32
                                  ? static_cast<const int32_t*>(places)[i]
                                  : static_cast<const int64_t*>(places)[i];
        const int64_t at = place - period * periods.step - periods.window.begin;
        if (at < part.begin || at >= part.end) continue;
        terms.push_back(
            {to + i - first, place - tile.operands[0].origin[dim], weighs ? weights[i] : T(1)});
      }
    }
    return terms;
  }

  template <class T>
  void add(const Tile& tile) const {
    const Block &x = tile.operands[0], &sums = tile.operands[1];
    std::vector<std::byte> spare;
    const T* input = static_cast<const T*>(denseLanes(x, spare));
    const std::vector<Term<T>> terms = termsOf<T>(tile);
    const int64_t inner = sums.strides[dim + 1];
    const int64_t newLine = sums.dims[dim] * sums.strides[dim], oldLine = x.dims[dim] * inner;
    const auto addLines = [&](int64_t line, int64_t end) {
      constexpr std::integral_constant<int64_t, 1> kOne;
      constexpr std::integral_constant<int64_t, 4> kFew;
      T* to = sums.as<T>();
      // Single elements are taken from a few lines at once, which share the reading of the terms.
      for (; inner == 1 && line + kFew <= end; line += kFew)
        addRuns(terms, to + line * newLine, input + line * oldLine, kOne, kFew, newLine, oldLine);
      vectorised([&] {
        for (; line < end; ++line)
          addRuns(terms, to + line * newLine, input + line * oldLine, inner, inner, kOne, kOne);
      });
    };
    parallelFor(sums.size() / newLine, 0.5 * double(std::ssize(terms) * inner), addLines);
  }

  /// Positions lie `pitch` apart, and each starts a run of `length` elements.
  template <class T>
  void addRuns(const std::vector<Term<T>>& terms, T* y, const T* x, auto pitch, auto length,
               auto yStride, auto xStride) const {
    for (const Term<T>& term : terms) {
      T* __restrict to = y + term.to * pitch;
      const T* __restrict from = x + term.from * pitch;
      const T weight = term.weight;
      if (weighs) {
        for (int64_t j = 0; j < length; ++j) to[j * yStride] += weight * from[j * xStride];
      } else {
        for (int64_t j = 0; j < length; ++j) to[j * yStride] = from[j * xStride];
      }
    }
  }
};

}  // namespace

View resample(Lowering& lowering, const View& x, int dim, const Filter& filter, DType dtype) {
  const int64_t length = x.dims[dim];
  const Periods periods(length, filter);
  Nest nest;
  std::vector<int> along;
  std::vector<Index> index;
  for (int d = 0; d < x.rank(); ++d) {
    along.push_back(d == dim ? nest.parallel("period", periods.count)
                             : nest.parallel(fmt::format("d{}", d), x.dims[d]));
    index.emplace_back(along.back());
    if (d == dim) along.push_back(nest.parallel("phase", periods.phases));
  }
  const int window = nest.reduction("window", periods.window.size());
  const int tap = nest.reduction("tap", filter.taps);
  index[dim] = Index::window(dim, periods.step, window, 1, -periods.window.begin);
  nest.read("x", x, index);
  const int sums = nest.accumulate("sums", laneOf(dtype), along);

  const auto readTable = [&](const char* name, DType type, auto entry) {
    const View table =
        tabulate(lowering, product({filter.taps, filter.count}), type,
                 [=, count = filter.count](int64_t i) { return entry(i % count, i / count); });
    nest.read(name, lowering.reshape(table, {filter.taps, periods.count, periods.phases}),
              {tap, dim, dim + 1}, Role::Weight);
  };
  readTable("neighbours", indexType(length), [length, at = filter.neighbour](int64_t i, int64_t t) {
    return std::clamp<double>(at(i, t), 0, length - 1);
  });
  if (filter.weight) readTable("weights", laneOf(dtype), filter.weight);
  nest.kernel = ResampleKernel{dim, window, periods, bool(filter.weight)};
  nest.vectorWork = {{axisSet(along) | axisSet({tap}),
                      {filter.weight ? VectorOp::Multiply : VectorOp::Move},
                      x.dtype}};

  Dims dims = x.dims;
  dims[dim] = filter.count;
  const View y = lowering.allocate(dims, dtype);
  nest.write(lowering.reshape(y, nest.operands[sums].view.dims), along, {false, sums});
  lowering.emit(std::move(nest));
  return y;
}

}  // namespace smaug
