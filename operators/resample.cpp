#include "operators/resample.h"

#include <numeric>

#include "core/parallel.h"
#include "operators/kernels/lanes.h"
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

  /// Where each neighbour lies in the tile of x, or -1 if another part of the window has it.
  std::vector<int64_t> placesOf(const Tile& tile) const {
    const Block& neighbours = tile.operands[2];
    std::vector<std::byte> spare;
    std::vector<int64_t> places(neighbours.size());
    visitInteger(neighbours.dtype, [&]<class T>() {
      std::copy_n(static_cast<const T*>(denseLanes(neighbours, spare)), places.size(),
                  places.begin());
    });
    const Interval part = tile.axes[windowAxis];
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      const int64_t period = neighbours.origin[1] + i / neighbours.dims[2] % neighbours.dims[1];
      const int64_t at = places[i] - period * periods.step - periods.window.begin;
      places[i] = at >= part.begin && at < part.end ? places[i] - tile.operands[0].origin[dim] : -1;
    }
    return places;
  }

  template <class T>
  void add(const Tile& tile) const {
    const Block &x = tile.operands[0], &sums = tile.operands[1];
    std::vector<std::byte> spareInput, spareWeights;
    const T* input = static_cast<const T*>(denseLanes(x, spareInput));
    const T* weights =
        weighs ? static_cast<const T*>(denseLanes(tile.operands[3], spareWeights)) : nullptr;
    const std::vector<int64_t> places = placesOf(tile);
    const int64_t inner = sums.strides[dim + 1], count = sums.dims[dim] * sums.dims[dim + 1];
    const int64_t taps = tile.operands[2].dims[0], lines = sums.size() / (count * inner);
    parallelFor(lines, 0.5 * double(count * taps * inner), [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        addLine(sums.as<T>() + line * count * inner, input + line * x.dims[dim] * inner,
                places.data(), weights, count, taps, inner);
      }
    });
  }

  /// Each position is a run of `inner` elements.
  template <class T>
  static void addLine(T* __restrict y, const T* __restrict x, const int64_t* places,
                      const T* weights, int64_t count, int64_t taps, int64_t inner) {
    const auto each = [=](auto length) {
      for (int64_t i = 0; i < count; ++i) {
        for (int64_t entry = i; entry < taps * count; entry += count) {
          if (places[entry] < 0) continue;
          T* to = y + i * length;
          const T* from = x + places[entry] * length;
          const T weight = weights ? weights[entry] : T(1);
          for (int64_t j = 0; j < length; ++j) to[j] = weights ? to[j] + weight * from[j] : from[j];
        }
      }
    };
    inner == 1 ? each(std::integral_constant<int64_t, 1>{}) : each(inner);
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
