#include "operators/reduce.h"

#include "operators/kernels/functions.h"
#include "operators/kernels/math.h"
#include "operators/operands.h"

namespace smaug {
namespace {

/// What a reduction's kernel must know of its nest. Operand 0 is the input.
struct Geometry {
  /// The input's dimensions follow the nest's axes from this one on.
  int firstAxis = 0;
  /// A bit for each of the input's dimensions that is reduced.
  AxisSet reduced = 0;
  Extents extents{};

  /// Dense lanes at `data`, one for each row of `x`, in the form that foldBlock takes.
  Block totals(void* data, const Block& x) const {
    Block block{static_cast<std::byte*>(data), laneOf(x.dtype), x.rank, x.dims};
    int64_t stride = 1;
    for (int dim = x.rank - 1; dim >= 0; --dim) {
      if (contains(reduced, dim)) continue;
      block.strides[dim] = stride;
      stride *= x.dims[dim];
    }
    return block;
  }

  bool isLast(const Tile& tile) const {
    for (int dim = 0; dim < tile.operands[0].rank; ++dim) {
      if (contains(reduced, dim) && tile.axes[firstAxis + dim].end != extents[dim]) return false;
    }
    return true;
  }
};

/// A nest that reads `x` in storage order, and yields one number or a pair for each row.
struct RowNest {
  Nest nest;
  Geometry geometry;
  /// The axes of the rows, those of the elements, and those of the output.
  std::vector<int> rows, all, along;
  View output;
  /// The output's one or two parts, with the rank of `x`.
  std::array<View, 2> results;

  RowNest(Lowering& lowering, const View& x, const Dims& axes, bool pair) {
    const Dims order = x.storageOrder();
    Dims stored;
    View input{x.buffer, x.dtype, {}, {}, x.offset};
    if (pair) along.push_back(nest.whole("statistic", 2));
    geometry.firstAxis = nest.rank();
    for (const int64_t dim : order) {
      const bool reduced = std::ranges::count(axes, dim) > 0;
      stored.push_back(reduced ? 1 : x.dims[dim]);
      if (x.dims[dim] != 1) append(input, dim, x.dims[dim], x.strides[dim], reduced);
    }
    if (all.empty()) append(input, 0, 1, 1, true);
    std::ranges::copy(input.dims, geometry.extents.begin());
    nest.read("x", input, {all.begin(), all.end()});

    along.insert(along.end(), rows.begin(), rows.end());
    Dims dims;
    for (const int axis : along) dims.push_back(nest.axes[axis].extent);
    output = lowering.allocate(dims, laneOf(x.dtype));
    for (int i = 0; i < (pair ? 2 : 1); ++i)
      results[i] = lowering.reshape(pair ? output.select(0, i) : output, stored)
                       .permute(inverseOrder(order));
  }

  void charge(const std::vector<int>& axes, const std::vector<VectorCost>& costs) {
    for (const VectorCost& cost : costs)
      nest.vectorWork.push_back({axisSet(axes), cost, nest.operands[0].view.dtype});
  }

  /// The output is operand 1, the first accumulator.
  void emit(Lowering& lowering) {
    nest.write(output, along, {false, 1});
    lowering.emit(std::move(nest));
  }

 private:
  /// Adds an axis, or extends the last one if both are reduced and their strides allow.
  void append(View& input, int64_t dim, int64_t size, int64_t stride, bool reduced) {
    if (reduced && !all.empty() && contains(geometry.reduced, input.rank() - 1) &&
        input.strides.back() == stride * size) {
      nest.axes.back().extent = input.dims.back() *= size;
      input.strides.back() = stride;
      return;
    }
    const std::string name = fmt::format("{}{}", reduced ? "r" : "d", dim);
    all.push_back(reduced ? nest.reduction(name, size) : nest.parallel(name, size));
    if (reduced) {
      geometry.reduced |= AxisSet(1) << input.rank();
    } else {
      rows.push_back(all.back());
    }
    input.dims.push_back(size);
    input.strides.push_back(stride);
  }
};

/// The total of no elements, for each row of `x`.
View emptyTotals(Lowering& lowering, const View& x, const Dims& axes, Reduction fold) {
  const Tensor none(TensorType{Shape{}, x.dtype == DType::UInt64 ? x.dtype : laneOf(x.dtype)});
  startFold(fold, x.dtype, none.data(), 1);
  Dims dims = x.dims;
  for (const int64_t axis : axes) dims[axis] = 1;
  return lowering.constant(none).broadcast(dims);
}

/// Operands: x, the pair (mean, squared deviations), the elements seen, and this tile's sums.
template <class T>
void updateMoments(const Geometry& geometry, const Tile& tile, T epsilon) {
  const Block& x = tile.operands[0];
  const int64_t rows = tile.operands[3].size();
  T *mean = tile.operands[1].as<T>(), *squares = mean + rows;
  T *seen = tile.operands[2].as<T>(), *sum = tile.operands[3].as<T>();
  if (tile.first) {
    std::fill_n(mean, 2 * rows, T(0));
    std::fill_n(seen, rows, T(0));
  }
  std::fill_n(sum, rows, T(0));
  foldBlock(Reduction::Sum, geometry.totals(sum, x), x);
  // Earlier deviations move to the new mean; no large sums of squares are ever subtracted.
  const int64_t rowLength = x.size() / rows;
  const T added = T(rowLength);
  for (int64_t i = 0; i < rows; ++i) {
    const T shift = (sum[i] - added * mean[i]) / (seen[i] + added);
    squares[i] += seen[i] * shift * shift;
    mean[i] += shift;
    seen[i] += added;
  }
  foldBlock(Reduction::SumOfDeviations, geometry.totals(squares, x), x, tile.operands[1].data);
  if (!geometry.isLast(tile)) return;
  for (int64_t i = 0; i < rows; ++i) squares[i] = 1 / std::sqrt(squares[i] / seen[i] + epsilon);
}

/// Operands: x, the pair (maximum, sum), and the maximum before this tile.
template <class T>
void updateExponentialSums(const Geometry& geometry, const Tile& tile, SumForm form) {
  const Block& x = tile.operands[0];
  const int64_t rows = tile.operands[2].size();
  T *peak = tile.operands[1].as<T>(), *sum = peak + rows, *earlier = tile.operands[2].as<T>();
  if (tile.first) {
    // A finite start lets a tile hold nothing but minus infinity.
    std::fill_n(peak, rows, std::numeric_limits<T>::lowest());
    std::fill_n(sum, rows, T(0));
  }
  std::copy_n(peak, rows, earlier);
  foldBlock(Reduction::Max, geometry.totals(peak, x), x);
  if (!tile.first) {
    vectorised([=] {
      for (int64_t i = 0; i < rows; ++i) sum[i] *= math::exp(earlier[i] - peak[i]);
    });
  }
  foldBlock(Reduction::SumOfExponentials, geometry.totals(sum, x), x, tile.operands[1].data);
  if (!geometry.isLast(tile)) return;
  for (int64_t i = 0; i < rows; ++i)
    sum[i] = form == SumForm::Reciprocal ? 1 / sum[i] : std::log(sum[i]);
}

}  // namespace

int64_t reducedCount(const View& x, const Dims& axes) {
  Dims sizes;
  for (const int64_t axis : axes) sizes.push_back(x.dims[axis]);
  return product(sizes);
}

View reduce(Lowering& lowering, const View& x, const Dims& axes, Reduction fold) {
  if (x.size() == 0) return emptyTotals(lowering, x, axes, fold);
  RowNest rows(lowering, x, axes, false);
  rows.nest.accumulate("total", laneOf(x.dtype), rows.along);
  rows.charge(rows.all, costOf(fold));
  rows.nest.kernel = [fold, geometry = rows.geometry](const Tile& tile) {
    const Block &input = tile.operands[0], &totals = tile.operands[1];
    if (tile.first) startFold(fold, input.dtype, totals.data, totals.size());
    foldBlock(fold, geometry.totals(totals.data, input), input);
  };
  rows.emit(lowering);
  return rows.results[0];
}

RowStatistics moments(Lowering& lowering, const View& x, const Dims& axes, double epsilon) {
  if (x.size() == 0) {
    const View zeros = emptyTotals(lowering, x, axes, Reduction::Sum);
    return {zeros, zeros};
  }
  const DType lanes = laneOf(x.dtype);
  RowNest rows(lowering, x, axes, true);
  rows.nest.accumulate("moments", lanes, rows.along);
  rows.nest.accumulate("seen", lanes, rows.rows);
  rows.nest.scratch("sum", lanes, rows.rows);
  rows.charge(rows.all, costOf(Reduction::Sum));
  rows.charge(rows.all, costOf(Reduction::SumOfDeviations));
  rows.charge(rows.rows, {{VectorOp::Multiply, 4}, {VectorOp::Divide, 3}});
  rows.nest.kernel = [lanes, epsilon, geometry = rows.geometry](const Tile& tile) {
    visitFloat(lanes, [&]<class T>() { updateMoments(geometry, tile, T(epsilon)); });
  };
  rows.emit(lowering);
  return {rows.results[0], rows.results[1]};
}

RowStatistics exponentialSums(Lowering& lowering, const View& x, const Dims& axes, SumForm form) {
  if (x.size() == 0)
    return {emptyTotals(lowering, x, axes, Reduction::Sum),
            emptyTotals(lowering, x, axes, Reduction::Max)};
  const DType lanes = laneOf(x.dtype);
  RowNest rows(lowering, x, axes, true);
  rows.nest.accumulate("sums", lanes, rows.along);
  rows.nest.scratch("earlier", lanes, rows.rows);
  rows.charge(rows.all, costOf(Reduction::Max));
  rows.charge(rows.all, costOf(Reduction::SumOfExponentials));
  rows.charge(rows.rows, {{VectorOp::Multiply, 2}, {VectorOp::Special, 2}});
  rows.nest.kernel = [lanes, form, geometry = rows.geometry](const Tile& tile) {
    visitFloat(lanes, [&]<class T>() { updateExponentialSums<T>(geometry, tile, form); });
  };
  rows.emit(lowering);
  return {rows.results[0], rows.results[1]};
}

}  // namespace smaug
