#include <bit>

#include "core/parallel.h"
#include "operators/kernels/lanes.h"
#include "operators/kernels/lines.h"
#include "operators/line_nest.h"

// Operators that pick the best elements of each line.
namespace smaug {
namespace {

using Views = std::vector<View>;

template <class T>
struct Candidate {
  T value;
  int64_t position;
};

/// Which of two elements comes first.
struct Ranking {
  bool largest = true;
  /// Of equal values, the later one wins.
  bool laterWins = false;
  bool nanWins = true;

  template <class T>
  bool laterComesFirst(T earlier, T later) const {
    const bool above = later > earlier, below = later < earlier;
    const bool laterIsNan = std::isnan(later), earlierIsNan = std::isnan(earlier);
    const bool tie = !(above | below) & (laterIsNan == earlierIsNan);
    return (above & largest) | (below & !largest) | (tie & laterWins) |
           ((laterIsNan != earlierIsNan) & (laterIsNan == nanWins));
  }

  template <class T>
  bool operator()(const Candidate<T>& a, const Candidate<T>& b) const {
    if (a.value < b.value || a.value > b.value) return (a.value > b.value) == largest;
    if (a.position > b.position) return laterComesFirst(b.value, a.value);
    return a.position < b.position && !laterComesFirst(a.value, b.value);
  }
};

/// As keepBest, below, for k = 1, on lines that lie side by side, so that the comparisons are
/// vectors.
template <class T>
void keepWinners(const Tile& tile, int dim, Ranking ranking) {
  const Block &x = tile.operands[0], &values = tile.operands[2];
  const int64_t inner = values.strides[dim];
  const Interval range = tile.axes[dim];
  std::vector<std::byte> spare;
  const T* next = static_cast<const T*>(denseLanes(x, spare));
  for (int64_t first = 0; first < values.size(); first += inner) {
    T* best = values.as<T>() + first;
    int64_t* position = tile.operands[1].as<int64_t>() + first;
    for (int64_t at = range.begin; at < range.end; ++at, next += inner) {
      vectorised([=] {
        for (int64_t i = 0; i < inner; ++i) {
          const bool wins = (at == 0) | ranking.laterComesFirst(best[i], next[i]);
          best[i] = wins ? next[i] : best[i];
          position[i] = wins ? at : position[i];
        }
      });
    }
  }
}

/// Operands: x, then the positions and the values of the best so far. They form a heap with the
/// worst on top, until the last tile sorts them.
template <class T>
void keepBest(const Tile& tile, int dim, int64_t extent, Ranking before) {
  const Block &x = tile.operands[0], &positions = tile.operands[1], &values = tile.operands[2];
  const Interval range = tile.axes[dim];
  const int64_t k = values.dims[dim], step = values.strides[dim];
  if (k == 1 && step >= 8) return keepWinners<T>(tile, dim, before);
  const Lines lines{x, dim};
  parallelFor(lines.count(), 2. * double(range.size()), [&](int64_t begin, int64_t end) {
    std::vector<T> spare;
    std::vector<Candidate<T>> best;
    for (int64_t line = begin; line < end; ++line) {
      T* value = values.as<T>() + lines.offset(values, line);
      int64_t* position = positions.as<int64_t>() + lines.offset(positions, line);
      best.clear();
      for (int64_t i = 0; i < std::min(k, range.begin); ++i)
        best.push_back({value[i * step], position[i * step]});
      const T* elements = lines.read(x, line, spare);
      for (int64_t at = range.begin; at < range.end; ++at) {
        const Candidate<T> next{elements[at - range.begin], at};
        if (at >= k) {
          if (!before(next, best.front())) continue;
          std::pop_heap(best.begin(), best.end(), before);
          best.pop_back();
        }
        best.push_back(next);
        std::push_heap(best.begin(), best.end(), before);
      }
      if (range.end == extent) std::sort_heap(best.begin(), best.end(), before);
      best.resize(k);
      for (int64_t i = 0; i < k; ++i) {
        value[i * step] = best[i].value;
        position[i * step] = best[i].position;
      }
    }
  });
}

/// The positions of the first `k` along `axis`. Lines may have any length, but `k` must fit on
/// chip.
View bestPositions(Lowering& lowering, const View& x, int axis, int64_t k, Ranking ranking) {
  requireKind(x, kNumbers);
  if (x.size() == 0 || k == 0) {
    Dims dims = x.dims;
    dims[axis] = k;
    return lowering.allocate(dims, DType::Int64);
  }
  LineNest lines(x, axis, AxisKind::Reduction);
  const std::vector<int> along = lines.axesWith(lines.nest.whole("k", k));
  const int positions = lines.nest.accumulate("positions", DType::Int64, along);
  lines.nest.accumulate("values", laneOf(x.dtype), along);
  // A comparison and two selections for each level of the heap.
  const VectorCost cost{VectorOp::Add, 3 * int(std::bit_width(uint64_t(k)))};
  lines.nest.vectorWork.push_back({axisSet(lines.axes), cost, x.dtype});
  lines.nest.kernel = [dim = lines.dim, extent = x.dims[axis], ranking](const Tile& tile) {
    visitNumber(tile.operands[0].dtype,
                [&]<class T>() { keepBest<T>(tile, dim, extent, ranking); });
  };
  return lines.emit(lowering, positions);
}

Views lowerArg(Lowering& lowering, bool largest) {
  const Attributes& attributes = lowering.attributes;
  const View& x = lowering.input(0);
  const int axis = axisOf(lowering, x.rank(), 0);
  require(x.dims[axis] > 0, "axis {} of {} is empty", axis, toString(x.dims));
  const Ranking ranking{largest, attributes.flag("select_last_index"),
                        !attributes.flag("ignore_nan")};
  const View y = bestPositions(lowering, x, axis, 1, ranking);
  return {attributes.flag("keepdims", true) ? y : y.select(axis, 0)};
}

Views lowerArgMax(Lowering& lowering) { return lowerArg(lowering, true); }
Views lowerArgMin(Lowering& lowering) { return lowerArg(lowering, false); }

Views lowerTopK(Lowering& lowering) {
  const View& x = lowering.input(0);
  const int axis = axisOf(lowering, x.rank(), -1);
  const int64_t k = lowering.attributes.integer("k");
  require(k >= 0 && k <= x.dims[axis], "k is {}, but axis {} has size {}", k, axis, x.dims[axis]);
  const bool largest = lowering.attributes.flag("largest", true);
  const View positions =
      bestPositions(lowering, x, axis, k, {.largest = largest, .nanWins = largest});
  return {lowering.call("GatherElements", {x, positions}, {{"axis", axis}}), positions};
}

const RegisterOperators kSelection{{
    {"ArgMax",
     "x: the position of the largest along axis, or of a NaN, as int64",
     {"axis", "keepdims", "select_last_index", "ignore_nan"},
     1,
     1,
     lowerArgMax},
    {"ArgMin",
     "x: the position of the smallest along axis, or of a NaN, as int64",
     {"axis", "keepdims", "select_last_index", "ignore_nan"},
     1,
     1,
     lowerArgMin},
    {"TopK",
     "x: the k largest or smallest along axis, always sorted; their positions",
     {"k", "axis", "largest", "sorted"},
     1,
     1,
     lowerTopK},
}};

}  // namespace
}  // namespace smaug
