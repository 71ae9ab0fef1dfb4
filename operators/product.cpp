#include "operators/product.h"

#include "operators/quantized/requantize.h"

namespace smaug {
namespace {

Dims zeroPointsOf(const Lowering& lowering, const View& view, std::string_view key, bool fromView) {
  const Dims points = lowering.attributes.integers(
      key, fromView && view.quantization ? view.quantization->zeroPoints : Dims{0});
  const IntegerRange range = isFloat(view.dtype) ? IntegerRange{0, 0} : rangeOf(view.dtype);
  for (const int64_t point : points) {
    require(point >= range.min && point <= range.max && std::abs(point) <= (int64_t{1} << 32),
            "{} is {}, which does not suit {}", key, point, nameOf(view.dtype));
  }
  return points;
}

DType sumTypeOf(DType x, DType w) {
  const bool suits = x != DType::Bool && w != DType::Bool && isFloat(x) == isFloat(w) &&
                     (x == DType::Float64) == (w == DType::Float64);
  require(suits, "cannot multiply {} by {}", nameOf(x), nameOf(w));
  return std::max(accumulatorFor(x), accumulatorFor(w));
}

/// sum + bias. Integers wrap.
Function addition(DType sum, DType bias) {
  constexpr VectorCost kCost{VectorOp::Add};
  const auto wrapping = [](uint64_t a, uint64_t b) { return a + b; };
  if (sum == DType::Float32) return elementwise<float, float, float>(kCost, std::plus{});
  if (sum == DType::Float64) return elementwise<double, double, double>(kCost, std::plus{});
  if (sum == DType::Int32) return elementwise<int32_t, int32_t, int32_t>(kCost, wrapping);
  if (laneOf(bias) == DType::Int32) return elementwise<int64_t, int64_t, int32_t>(kCost, wrapping);
  return elementwise<int64_t, int64_t, int64_t>(kCost, wrapping);
}

}  // namespace

View splitGroups(const View& view, int dim, int64_t groups) {
  View split = view.withQuantization(nullptr).unsqueeze(dim);
  split.dims[dim] = groups;
  split.dims[dim + 1] /= groups;
  split.strides[dim] = split.dims[dim + 1] * split.strides[dim + 1];
  return split;
}

void ZeroPoints::applyTo(Filters& filters, int64_t first, int64_t channelsPerGroup) const {
  if (!weights) return;
  filters.zeroColumnStride = weights->size() > 1 ? 1 : 0;
  filters.zeroGroupStride = filters.zeroColumnStride * channelsPerGroup;
  filters.zeroPoints = weights->data() + filters.zeroColumnStride * first;
}

Product::Product(Lowering& lowering, int64_t channels)
    : lowering_(lowering),
      x_(lowering.input(0)),
      w_(lowering.input(1)),
      requantized_(lowering.result && lowering.result->quantization),
      sumType_(sumTypeOf(x_.dtype, w_.dtype)),
      storedType_(bitsOf(x_.dtype) >= 32 || isFloat(x_.dtype) ? x_.dtype : sumType_) {
  if (laneOf(storedType_) != sumType_ || requantized_) storedType_ = sumType_;
  if (lowering.result && !requantized_) storedType_ = lowering.result->dtype;
  require(laneOf(storedType_) == sumType_ && storedType_ != DType::Bool,
          "{} sums cannot be stored as {}", nameOf(sumType_), nameOf(storedType_));
  require(!requantized_ || !isFloat(sumType_), "a quantised result needs integer inputs, not {}",
          nameOf(x_.dtype));
  if (lowering.has(2)) {
    const DType bias = laneOf(lowering.input(2).dtype);
    require(bias == sumType_ || (bias == DType::Int32 && sumType_ == DType::Int64),
            "a bias of {} cannot be added to {} sums", nameOf(lowering.input(2).dtype),
            nameOf(sumType_));
  }

  const Dims input = zeroPointsOf(lowering, x_, "x_zero_point", requantized_);
  require(input.size() == 1, "x_zero_point has {} values, expected 1", input.size());
  zeroPoints_.input = input[0];
  Dims weights = zeroPointsOf(lowering, w_, "w_zero_point", requantized_);
  require(weights.size() == 1 || std::ssize(weights) == channels,
          "w_zero_point has {} values, expected 1 or {}", weights.size(), channels);
  if (std::ranges::any_of(weights, [](int64_t point) { return point != 0; }))
    zeroPoints_.weights = std::make_shared<const Dims>(std::move(weights));
}

std::vector<std::string> Product::withAttributes(std::vector<std::string> names) {
  names.insert(names.end(), {"x_zero_point", "w_zero_point"});
  return withRequantizeAttributes(std::move(names));
}

View Product::repacked(const View& weights) const {
  // A sparse constant would lose its compressed form.
  if (!lowering_.isConstant(weights) || lowering_.density(weights) < 1) return weights;
  const Dims dense = denseStrides(weights.dims);
  bool inOrder = true;
  for (int dim = 0; dim < weights.rank(); ++dim)
    inOrder &= weights.dims[dim] == 1 || weights.strides[dim] == dense[dim];
  if (inOrder) return weights;
  const View copy = lowering_.allocate(weights.dims, weights.dtype);
  lowering_.copy(copy, weights.withQuantization(nullptr));
  return copy;
}

MatrixWork Product::describe(MatrixWork work) const {
  work.inputType = x_.dtype;
  work.weightType = w_.dtype;
  work.density = lowering_.density(w_);
  return work;
}

View Product::allocate(const Dims& dims) const { return lowering_.allocate(dims, storedType_); }

void Product::emit(Nest nest, int sums, const View& bias, const View& target,
                   const std::vector<int>& along) const {
  Source result{.id = sums};
  if (bias) {
    View own = bias.withQuantization(nullptr).broadcast(target.dims);
    std::vector<Index> index;
    for (int dim = target.rank() - 1; dim >= 0; --dim) {
      const bool repeats =
          dim < target.rank() - bias.rank() || (own.strides[dim] == 0 && own.dims[dim] > 1);
      if (repeats) {
        own = own.select(dim, 0);
      } else {
        index.insert(index.begin(), along[dim]);
      }
    }
    const int operand =
        nest.read("bias", own, index, lowering_.isConstant(bias) ? Role::Weight : Role::Input);
    nest.operands[operand].finishOnly = true;
    result = nest.stage(addition(sumType_, bias.dtype), {result, {.id = operand}}, sumType_);
  }
  nest.write(target, along, result);
  lowering_.emit(std::move(nest));
}

void Product::emitEmpty(const View& bias, const View& target) const {
  if (target.size() == 0) return;
  if (!bias) return lowering_.fill(target, 0);
  if (laneOf(bias.dtype) == sumType_) return lowering_.copy(target, bias.withQuantization(nullptr));
  lowering_.mapInto(target, elementwise<int64_t, int32_t>({VectorOp::Move}, std::identity{}),
                    {bias});
}

View Product::finish(const View& sums) const {
  return requantized_ ? requantize(lowering_, sums, x_, w_, sums.rank() - 1) : sums;
}

}  // namespace smaug
