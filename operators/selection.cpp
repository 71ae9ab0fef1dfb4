#include <bit>

#include "core/parallel.h"
#include "operators/kernels/functions.h"
#include "operators/kernels/scratch.h"
#include "operators/line_nest.h"

// Operators that pick the best elements of each line.
namespace smaug {
namespace {

using Views = std::vector<View>;

/// Which of two elements comes first.
struct Ranking {
  bool largest = true;
  /// Of equal values, the later one wins.
  bool laterWins = false;
  bool nanWins = true;

  /// An integer as wide as `x`, which is larger for an element that comes earlier.
  template <class Key, class T>
  Key keyOf(T x) const {
    using Limits = std::numeric_limits<Key>;
    const Key flip = largest ? 0 : -1;
    if constexpr (std::is_floating_point_v<T>) {
      const Key magnitude = std::bit_cast<Key>(x) & Limits::max();
      const Key nan = nanWins ? Limits::max() : Limits::min();
      return std::isnan(x) ? nan : (x < 0 ? -magnitude : magnitude) ^ flip;
    } else {
      return Key(x) ^ (std::is_signed_v<T> ? 0 : Limits::min()) ^ flip;
    }
  }

  template <class Key>
  bool replaces(Key later, Key earlier) const {
    return (later > earlier) | ((later == earlier) & laterWins);
  }
};

/// The keys of one tile, [outer, `range`, inner], and the best so far, [outer, k, inner].
template <class Key>
struct Contest {
  Ranking ranking;
  const Key* keys;
  Key* best;
  int64_t* positions;
  Interval range;
  int64_t outer, k, inner;

  /// For k = 1 and inner = 1. Vectors run along each line.
  void scanLines() const {
    vectorised([*this] {
      const int64_t length = range.size();
      for (int64_t line = 0; line < outer; ++line) {
        const Key* key = keys + line * length;
        Key top = key[0];
        for (int64_t i = 0; i < length; ++i) top = std::max(top, key[i]);
        if (range.begin > 0 && !ranking.replaces(top, best[line])) continue;
        int64_t first = length, last = 0;
        for (int64_t i = 0; i < length; ++i) {
          const int64_t hit = -int64_t{key[i] == top};
          first = std::min(first, (i & hit) | (length & ~hit));
          last = std::max(last, i & hit);
        }
        best[line] = top;
        positions[line] = range.begin + (ranking.laterWins ? last : first);
      }
    });
  }

  /// For k = 1. Vectors run across the lines.
  void scanSideBySide() const {
    vectorised([*this] {
      const Contest own = *this;
      const Key* next = own.keys;
      for (int64_t first = 0; first < own.outer * own.inner; first += own.inner) {
        Key* __restrict top = own.best + first;
        int64_t* __restrict position = own.positions + first;
        for (int64_t at = own.range.begin; at < own.range.end; ++at, next += own.inner) {
          for (int64_t i = 0; i < own.inner; ++i) {
            const Key wins = -Key((at == 0) | own.ranking.replaces(next[i], top[i]));
            top[i] = (next[i] & wins) | (top[i] & ~wins);
            position[i] = (at & wins) | (position[i] & ~wins);
          }
        }
      }
    });
  }

  /// The best form a heap with the worst on top, until the last tile sorts them. The earlier of
  /// equals wins.
  void keepHeaps(bool isLast) const {
    // A key's complement and a position: the best are the least.
    using Entry = std::pair<Key, int64_t>;
    parallelFor(outer * inner, 2. * double(range.size()), [&](int64_t begin, int64_t end) {
      std::vector<Entry> heap;
      for (int64_t line = begin; line < end; ++line) {
        const int64_t row = line / inner, column = line % inner, first = row * k * inner + column;
        heap.clear();
        for (int64_t i = 0; i < std::min(k, range.begin); ++i)
          heap.emplace_back(best[first + i * inner], positions[first + i * inner]);
        const Key* key = keys + row * range.size() * inner + column;
        for (int64_t at = range.begin; at < range.end; ++at) {
          const Key next = ~key[(at - range.begin) * inner];
          if (at >= k) {
            if (next >= heap.front().first) continue;
            std::pop_heap(heap.begin(), heap.end());
            heap.pop_back();
          }
          heap.emplace_back(next, at);
          std::push_heap(heap.begin(), heap.end());
        }
        if (isLast) std::sort(heap.begin(), heap.end());
        heap.resize(k);
        for (int64_t i = 0; i < k; ++i)
          std::tie(best[first + i * inner], positions[first + i * inner]) = heap[i];
      }
    });
  }
};

/// Operands: x, then the positions and the keys of the best so far.
template <class T>
void keepBest(const Tile& tile, int dim, int64_t extent, Ranking ranking) {
  using Key = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  const Block &x = tile.operands[0], &positions = tile.operands[1], &best = tile.operands[2];
  std::vector<std::byte> spare;
  const T* values = static_cast<const T*>(denseLanes(x, spare));
  Scratch scratch;
  Key* keys = scratch.take<Key>(x.size());
  vectorised([=, count = x.size()] {
    for (int64_t i = 0; i < count; ++i) keys[i] = ranking.keyOf<Key>(values[i]);
  });

  const int64_t k = best.dims[dim], inner = best.strides[dim];
  const Contest<Key> contest{ranking,
                             keys,
                             best.as<Key>(),
                             positions.as<int64_t>(),
                             tile.axes[dim],
                             best.size() / (k * inner),
                             k,
                             inner};
  if (k > 1) return contest.keepHeaps(tile.axes[dim].end == extent);
  inner == 1 ? contest.scanLines() : contest.scanSideBySide();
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
