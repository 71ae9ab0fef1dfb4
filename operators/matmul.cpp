#include "core/operator.h"
#include "core/parallel.h"
#include "operators/product.h"

namespace smaug {
namespace {

/// Operands: a [batch..., m, k], b [batch..., k, n] and the sums [batch..., m, n].
struct MatMulKernel {
  /// For each batch axis, the dimension of a and of b that follows it, or -1.
  std::vector<std::array<int, 2>> batchDims;
  ZeroPoints zeroPoints;

  void operator()(const Tile& tile) const {
    const Block& sums = tile.operands[2];
    int64_t count = 1;
    for (size_t axis = 0; axis < batchDims.size(); ++axis) count *= sums.dims[axis];
    const auto body = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) multiply(tile, i);
    };
    if (count == 1) return body(0, 1);
    const Block& a = tile.operands[0];
    const int64_t sumsEach = sums.size() / count;
    const double each = 0.02 * static_cast<double>(sumsEach) * a.dims[a.rank - 1];
    parallelFor(count, 200 + each, std::cref(body));
  }

  void multiply(const Tile& tile, int64_t matrix) const {
    const Block &a = tile.operands[0], &b = tile.operands[1], &sums = tile.operands[2];
    const int m = a.rank - 2, n = b.rank - 1;
    std::byte* const out = sums.data + matrix * a.dims[m] * b.dims[n] * bytesOf(sums.dtype);
    std::array<int64_t, 2> offsets{};
    for (int axis = static_cast<int>(batchDims.size()) - 1; axis >= 0; --axis) {
      for (const int side : {0, 1}) {
        const int dim = batchDims[axis][side];
        if (dim >= 0) offsets[side] += matrix % sums.dims[axis] * tile.operands[side].strides[dim];
      }
      matrix /= sums.dims[axis];
    }
    Filters filters{b.data + offsets[1] * bytesOf(b.dtype), b.dtype, b.dims[n], b.strides[n],
                    b.strides[n - 1]};
    zeroPoints.applyTo(filters, b.origin[n]);
    convolve(matrixRows(a.data + offsets[0] * bytesOf(a.dtype), a.dtype, {a.dims[m], a.strides[m]},
                        {a.dims[m + 1], a.strides[m + 1]}),
             zeroPoints.input, filters, {out, sums.dtype, b.dims[n], tile.first});
  }
};

/// The operands and result of a batch of products, all of one rank. The first three may have size
/// one where the result has more.
struct Matrices {
  View a, b, bias, result;

  /// Drops batch dimensions of size one, and makes more rows of those that share b.
  void simplify() {
    for (int dim = result.rank() - 3; dim >= 0; --dim) {
      if (result.dims[dim] == 1) {
        for (View* view : {&a, &b, &bias, &result})
          if (*view) *view = view->select(dim, 0);
      } else if (dim == result.rank() - 3 && b.dims[dim] == 1) {
        joinRows(dim);
      }
    }
  }

  void joinRows(int dim) {
    const auto joined = [dim](const View& view) {
      Dims dims = view.dims;
      dims[dim + 1] *= dims[dim];
      dims.erase(dims.begin() + dim);
      return view.tryReshape(dims);
    };
    const bool sharesBias = !bias || (bias.dims[dim] == 1 && bias.dims[dim + 1] == 1);
    const std::optional<View> rows = joined(a), sums = joined(result);
    if (rows && sums && sharesBias)
      *this = {*rows, b.select(dim, 0), bias ? bias.select(dim, 0) : bias, *sums};
  }

  void emit(const Product& product) const {
    const int batch = result.rank() - 2;
    require(batch + 3 <= kMaxRank, "a product has at most {} batch dimensions, not {}",
            kMaxRank - 3, batch);
    Nest nest;
    MatrixWork work;
    MatMulKernel kernel{.zeroPoints = product.zeroPoints()};
    std::array<View, 2> sides{a, b};
    std::array<std::vector<Index>, 2> index;
    std::vector<int> along;
    for (int dim = 0; dim < batch; ++dim) {
      const int axis = nest.parallel(batch > 1 ? fmt::format("b{}", dim) : "b", result.dims[dim]);
      along.push_back(axis);
      (b.dims[dim] == 1 ? work.m : a.dims[dim] == 1 ? work.n : work.groups) |= axisSet({axis});
      kernel.batchDims.push_back({-1, -1});
      for (const int side : {0, 1}) {
        const int own = static_cast<int>(index[side].size());
        if (sides[side].dims[own] == 1) {
          sides[side] = sides[side].select(own, 0);
        } else {
          kernel.batchDims.back()[side] = own;
          index[side].emplace_back(axis);
        }
      }
    }
    const int m = nest.parallel("m", a.dims[batch]), n = nest.parallel("n", b.dims.back());
    const int k = nest.reduction("k", a.dims.back());
    index[0].insert(index[0].end(), {m, k});
    index[1].insert(index[1].end(), {k, n});
    along.insert(along.end(), {m, n});
    work.m |= axisSet({m});
    work.n |= axisSet({n});
    work.k = axisSet({k});

    nest.read("input", sides[0], index[0]);
    nest.read("weights", sides[1], index[1], Role::Weight);
    const int sums = nest.accumulate("sums", product.sumType(), along);
    nest.kernel = std::move(kernel);
    nest.matrixWork = {product.describe(work)};
    product.emit(std::move(nest), sums, bias, result, along);
  }
};

View withRank(View view, int rank) {
  while (view && view.rank() < rank) view = view.unsqueeze(0);
  return view;
}

std::vector<View> lowerMatMul(Lowering& lowering) {
  View a = lowering.input(0).withQuantization(nullptr);
  View b = lowering.input(1).withQuantization(nullptr);
  require(a.rank() >= 1 && b.rank() >= 1, "cannot multiply {} by {}: a scalar is no matrix",
          toString(a.type()), toString(b.type()));
  const bool isRow = a.rank() == 1, isColumn = b.rank() == 1;
  if (!isRow && lowering.attributes.flag("trans_a")) a = a.moveDim(-1, -2);
  if (!isColumn && lowering.attributes.flag("trans_b")) b = b.moveDim(-1, -2);
  const int rank = std::max({a.rank(), b.rank(), 2});
  a = withRank(a, rank);
  b = withRank(isColumn ? b.unsqueeze(1) : b, rank);
  require(a.dims.back() == b.dims[rank - 2], "the inner sizes of {} and {} differ: {} and {}",
          toString(lowering.input(0).dims), toString(lowering.input(1).dims), a.dims.back(),
          b.dims[rank - 2]);

  Dims dims = broadcastDims({a.dims.begin(), a.dims.end() - 2}, {b.dims.begin(), b.dims.end() - 2});
  dims.insert(dims.end(), {a.dims[rank - 2], b.dims.back()});
  const Product product(lowering, dims.back());
  const View sums = product.allocate(dims);
  const auto withoutVectorDims = [&](View view) {
    if (isRow) view = view.select(rank - 2, 0);
    return isColumn ? view.select(view.rank() - 1, 0) : view;
  };

  View bias;
  if (lowering.has(2)) {
    bias = lowering.input(2).withQuantization(nullptr);
    const Dims shown = withoutVectorDims(sums).dims;
    require(broadcastDims(bias.dims, shown) == shown, "the bias {} does not broadcast to {}",
            toString(bias.dims), toString(shown));
    if (isColumn) bias = bias.unsqueeze(bias.rank());
    if (isRow && bias.rank() > 0) bias = bias.unsqueeze(bias.rank() - 1);
    bias = withRank(bias, rank);
  }
  if (a.size() == 0 || b.size() == 0) {
    product.emitEmpty(bias, sums);
  } else {
    // A slice of a matrix that is already in order is used where it lies.
    Matrices matrices{a, b.strides.back() == 1 ? b : product.repacked(b), bias, sums};
    matrices.simplify();
    matrices.emit(product);
  }
  const View result = product.finish(sums);
  return {withoutVectorDims(result).withQuantization(result.quantization)};
}

View scaled(Lowering& lowering, const View& view, double factor) {
  if (factor == 1) return view;
  const Tensor scalar = Tensor::fromValues({Shape(), view.dtype}, std::span(&factor, 1));
  require(isFloat(view.dtype) || scalar.toDoubles()[0] == factor, "cannot scale {} by {}",
          nameOf(view.dtype), factor);
  return lowering.call("Mul", {view, lowering.constant(scalar)});
}

std::vector<View> lowerGemm(Lowering& lowering) {
  const View &a = lowering.input(0), &b = lowering.input(1);
  require(a.rank() == 2 && b.rank() == 2, "the inputs are {} and {}, expected two matrices",
          toString(a.type()), toString(b.type()));
  const Attributes& attributes = lowering.attributes;
  const Attributes settings{{"trans_a", attributes.flag("transA")},
                            {"trans_b", attributes.flag("transB")}};
  const double alpha = attributes.real("alpha", 1), beta = attributes.real("beta", 1);
  const View c = lowering.has(2) && beta != 0 ? scaled(lowering, lowering.input(2), beta) : View();
  if (alpha == 1) return {lowering.call("MatMul", {a, b, c}, settings)};

  const View product = scaled(lowering, lowering.call("MatMul", {a, b}, settings), alpha);
  if (!c) return {product};
  require(broadcastDims(c.dims, product.dims) == product.dims,
          "the bias {} does not broadcast to {}", toString(c.dims), toString(product.dims));
  return {lowering.call("Add", {product, c})};
}

const RegisterOperators kProducts{{
    {"MatMul", "a, b, [bias]: matrix products by NumPy's rules, plus a bias that broadcasts.",
     Product::withAttributes({"trans_a", "trans_b"}), 2, 3, lowerMatMul},
    {"Gemm",
     "a, b, [c]: alpha x a x b + beta x c, for two matrices.",
     {"alpha", "beta", "transA", "transB"},
     2,
     3,
     lowerGemm},
}};

}  // namespace
}  // namespace smaug
