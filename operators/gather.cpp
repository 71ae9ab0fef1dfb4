#include "operators/arithmetic.h"
#include "operators/kernels/functions.h"
#include "operators/operands.h"

// Gathers and scatters. Negative indices count from the end; a run refuses one out of range.
namespace smaug {
namespace {

using Views = std::vector<View>;

const View& indicesOf(const Lowering& lowering) {
  requireKind(lowering.input(1), kIntegers, "the tensor of indices");
  return lowering.input(1);
}

Dims part(const Dims& dims, int64_t begin, int64_t end) {
  return {dims.begin() + begin, dims.begin() + end};
}

Dims joined(Dims front, const Dims& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

int64_t checkedIndex(int64_t index, int64_t extent) {
  require(index >= -extent && index < extent, "index {} is outside a dimension of size {}", index,
          extent);
  return index < 0 ? index + extent : index;
}

void requireTargets(const View& table, int dim, const View& indices) {
  require(table.dims[dim] > 0 || indices.size() == 0, "no index can lie in an empty dimension");
}

View gatherAs(Lowering& lowering, const View& table, int dim, const View& indices,
              const Dims& dims) {
  requireTargets(table, dim, indices);
  const View y = product(dims) == 0 ? lowering.allocate(dims, table.dtype)
                                    : lowering.reshape(lowering.gather(table, dim, indices), dims);
  return quantizedLike(y, lowering.input(0));
}

Views lowerGather(Lowering& lowering) {
  const View &x = lowering.input(0), &indices = indicesOf(lowering);
  const int axis = axisOf(lowering, x.rank(), 0);
  const View list = alongDim(lowering.reshape(indices, {indices.size()}), axis, x.rank());
  const Dims dims =
      joined(joined(part(x.dims, 0, axis), indices.dims), part(x.dims, axis + 1, x.rank()));
  return {gatherAs(lowering, x, axis, list, dims)};
}

/// The part of `x` that element-wise `indices` reach: all of `axis`, and the start of the others.
View reachedPart(View x, int axis, const View& indices) {
  require(indices.rank() == x.rank(), "the indices have rank {}, but the data has rank {}",
          indices.rank(), x.rank());
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (dim == axis) continue;
    require(indices.dims[dim] <= x.dims[dim], "the indices are {}, but the data is only {}",
            toString(indices.dims), toString(x.dims));
    x = x.slice(dim, 0, indices.dims[dim]);
  }
  return x;
}

Views lowerGatherElements(Lowering& lowering) {
  const View &x = lowering.input(0), &indices = indicesOf(lowering);
  const int axis = axisOf(lowering, x.rank(), 0);
  return {gatherAs(lowering, reachedPart(x, axis, indices), axis, indices, indices.dims)};
}

/// Tuples of indices as single ones, into data that is seen as [batches, positions, elements].
struct Tuples {
  Dims tableDims;
  /// [batches, tuples, 1]
  View indices;
  /// The dimensions of what is gathered or scattered.
  Dims sliceDims;

  Tuples(Lowering& lowering, int64_t batchRank) {
    const Dims& dims = lowering.input(0).dims;
    const View& tuples = indicesOf(lowering);
    const int last = tuples.rank() - 1, rank = dims.size();
    require(last >= 0, "the indices must not be a scalar");
    require(batchRank >= 0 && batchRank <= last && batchRank < rank &&
                part(dims, 0, batchRank) == part(tuples.dims, 0, batchRank),
            "the data {} and the indices {} do not share {} batch dimensions", toString(dims),
            toString(tuples.dims), batchRank);
    const int64_t length = tuples.dims[last], end = batchRank + length;
    require(length >= 1 && end <= rank, "a tuple has {} indices, but must have from 1 to {}",
            length, rank - batchRank);
    tableDims = {product(part(dims, 0, batchRank)), product(part(dims, batchRank, end)),
                 product(part(dims, end, rank))};
    sliceDims = joined(part(tuples.dims, 0, last), part(dims, end, rank));
    indices = lowering.reshape(flatten(lowering, tuples, part(dims, batchRank, end)),
                               {tableDims[0], product(part(tuples.dims, batchRank, last)), 1});
  }

  static View flatten(Lowering& lowering, const View& tuples, const Dims& extents) {
    const auto column = [&](int i) { return tuples.select(tuples.rank() - 1, i); };
    if (extents.size() == 1) return column(0);
    const auto wide = [&](int i) { return castTo(lowering, column(i), DType::Int64); };
    View flat = wide(0);
    for (int i = 1; i < std::ssize(extents); ++i) {
      const auto append = [outer = product(part(extents, 0, i)), inner = extents[i]](int64_t a,
                                                                                     int64_t b) {
        return checkedIndex(a, outer) * inner + checkedIndex(b, inner);
      };
      flat = lowering.map(closedOver<int64_t, 2>({VectorOp::Multiply, 2}, append), {flat, wide(i)},
                          DType::Int64);
    }
    return flat;
  }
};

Views lowerGatherND(Lowering& lowering) {
  const Tuples tuples(lowering, lowering.attributes.integer("batch_dims", 0));
  const View table = lowering.reshape(lowering.input(0), tuples.tableDims);
  return {gatherAs(lowering, table, 1, tuples.indices, tuples.sliceDims)};
}

/// Operands: the data, the indices, the updates and the accumulator. `merge` joins two elements.
template <class T>
void mergeUpdates(const Tile& tile, int axis, int64_t extent, const Function& merge) {
  const Block& merged = tile.operands[3];
  if (tile.first) copyBlock(merged, tile.operands[0]);
  std::vector<std::byte> spareIndices, spareUpdates;
  const auto* index = static_cast<const int64_t*>(denseLanes(tile.operands[1], spareIndices));
  const T* update = static_cast<const T*>(denseLanes(tile.operands[2], spareUpdates));
  const Interval held = tile.axes[axis];
  const int64_t inner = merged.strides[axis], count = tile.operands[2].dims[axis];
  // The elements that share an index.
  const int64_t run = tile.operands[2].size() / tile.operands[1].size();
  std::vector<T> old(run);
  for (int64_t first = 0; first < merged.size(); first += held.size() * inner) {
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t column = 0; column < inner; column += run, update += run) {
        const int64_t at = checkedIndex(*index++, extent);
        if (at < held.begin || at >= held.end) continue;
        T* target = merged.as<T>() + first + (at - held.begin) * inner + column;
        std::copy_n(target, run, old.data());
        const void* pair[] = {old.data(), update};
        merge.apply(target, pair, run);
      }
    }
  }
}

/// Updates may collide, so DMA cannot apply them: each tile of the data sees them all go by.
View scatterMerging(Lowering& lowering, const View& x, int axis, const View& indices,
                    const View& updates, const Function& merge) {
  Nest nest;
  std::vector<int> along;
  for (int dim = 0; dim < x.rank(); ++dim)
    along.push_back(nest.parallel(fmt::format("d{}", dim), x.dims[dim]));
  std::vector<int> listed = along;
  listed[axis] = nest.reduction("update", updates.dims[axis]);
  nest.read("data", x, {along.begin(), along.end()});
  std::vector<Index> index(listed.begin(), listed.end());
  if (indices.dims != updates.dims) index.back() = {};
  nest.read("indices", castTo(lowering, indices, DType::Int64), index);
  nest.read("updates", updates, {listed.begin(), listed.end()});
  const int merged = nest.accumulate("merged", laneOf(x.dtype), along);
  nest.vectorWork = {{axisSet(listed), {VectorOp::Add, 2}, DType::Int64},
                     {axisSet(listed), merge.cost, x.dtype}};
  nest.kernel = [axis, extent = x.dims[axis], merge](const Tile& tile) {
    visitLane(tile.operands[0].dtype,
              [&]<class T>() { mergeUpdates<T>(tile, axis, extent, merge); });
  };
  return lowering.storeAs(lowering.emit(std::move(nest), merged), x.dtype);
}

/// `x` with `updates` in the places that `indices` give along `axis`. `updates` differ from `x`
/// only along `axis`. The indices have their sizes, or size one in the last dimension, after
/// `axis`.
View scattered(Lowering& lowering, const View& x, int axis, const View& indices,
               const View& updates) {
  constexpr Function (*kMerges[])(DType) = {nullptr, addition, multiplication, maximum, minimum};
  const auto merge =
      kMerges[lowering.attributes.choice("reduction", {"none", "add", "mul", "max", "min"})];
  requireOneType({x, updates});
  if (merge) requireKind(x, kNumbers, "the data of a reduction");
  requireTargets(x, axis, updates);
  if (updates.size() == 0) return x;
  if (merge) return scatterMerging(lowering, x, axis, indices, updates, merge(x.dtype));
  const View y = lowering.allocate(x.dims, x.dtype);
  lowering.copy(y, x);
  lowering.scatter(y, axis, indices, updates);
  return y;
}

Views lowerScatterElements(Lowering& lowering) {
  const View &x = lowering.input(0), &indices = indicesOf(lowering), &updates = lowering.input(2);
  const int axis = axisOf(lowering, x.rank(), 0);
  require(updates.dims == indices.dims, "the updates are {}, but the indices are {}",
          toString(updates.dims), toString(indices.dims));
  View y = scattered(lowering, reachedPart(x, axis, indices), axis, indices, updates);
  // What the indices do not reach goes back around it.
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (y.dims[dim] == x.dims[dim]) continue;
    View rest = x.slice(dim, y.dims[dim], x.dims[dim] - y.dims[dim]);
    for (int later = dim + 1; later < x.rank(); ++later) rest = rest.slice(later, 0, y.dims[later]);
    y = lowering.call("Concat", {y, rest}, {{"axis", dim}});
  }
  return {quantizedLike(y, x)};
}

Views lowerScatterND(Lowering& lowering) {
  const View &x = lowering.input(0), &updates = lowering.input(2);
  const Tuples tuples(lowering, lowering.attributes.integer("batch_dims", 0));
  require(updates.dims == tuples.sliceDims, "the updates are {}, but must be {}",
          toString(updates.dims), toString(tuples.sliceDims));
  const Dims& table = tuples.tableDims;
  const View y = scattered(lowering, lowering.reshape(x, table), 1, tuples.indices,
                           lowering.reshape(updates, {table[0], tuples.indices.dims[1], table[2]}));
  return {quantizedLike(lowering.reshape(y, x.dims), x)};
}

const RegisterOperators kGather{{
    {"Gather",
     "data, indices: the slices at those positions along axis",
     {"axis"},
     2,
     2,
     lowerGather},
    {"GatherElements",
     "data, indices: for each index, one element along axis",
     {"axis"},
     2,
     2,
     lowerGatherElements},
    {"GatherND",
     "data, indices: a slice for each tuple of indices",
     {"batch_dims"},
     2,
     2,
     lowerGatherND},
    {"ScatterElements",
     "data, indices, updates: the reverse of GatherElements; reduction is none, add, mul, max or "
     "min",
     {"axis", "reduction"},
     3,
     3,
     lowerScatterElements},
    {"ScatterND",
     "data, indices, updates: the reverse of GatherND; reduction is none, add, mul, max or min",
     {"batch_dims", "reduction"},
     3,
     3,
     lowerScatterND},
}};

}  // namespace
}  // namespace smaug
