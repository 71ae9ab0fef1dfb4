#include "core/view.h"

#include <numeric>

namespace smaug {
namespace {

View withoutChannels(View view) {
  if (view.quantization && view.quantization->perChannel()) view.quantization = nullptr;
  return view;
}

Dims identityOrder(int rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

View View::permute(const Dims& order) const {
  View result = *this;
  uint32_t seen = 0;
  require(std::ssize(order) == rank(), "an order of {} dimensions does not fit a tensor of rank {}",
          order.size(), rank());
  for (int dim = 0; dim < rank(); ++dim) {
    const int from = normalizeAxis(order[dim], rank());
    require((seen >> from & 1) == 0, "an order of dimensions names {} twice", from);
    seen |= 1U << from;
    result.dims[dim] = dims[from];
    result.strides[dim] = strides[from];
    if (quantization && quantization->perChannel() && quantization->axis == from && from != dim)
      result.quantization = makeQuantization(quantization->scales, quantization->zeroPoints, dim);
  }
  return result;
}

View View::moveDim(int from, int to) const {
  from = normalizeAxis(from, rank());
  to = normalizeAxis(to, rank());
  Dims order = identityOrder(rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return permute(order);
}

View View::slice(int dim, int64_t start, int64_t count, int64_t step) const {
  dim = normalizeAxis(dim, rank());
  const __int128 last = start + __int128{count - 1} * step;
  require(
      count == 0 || (count > 0 && start >= 0 && start < dims[dim] && last >= 0 && last < dims[dim]),
      "a slice of {} from {} in steps of {} lies outside a dimension of {}", count, start, step,
      dims[dim]);
  View result = withoutChannels(*this);
  result.dims[dim] = count;
  if (count > 0) result.offset += start * strides[dim];
  if (count > 1) result.strides[dim] *= step;
  return result;
}

View View::select(int dim, int64_t position) const {
  dim = normalizeAxis(dim, rank());
  View result = slice(dim, position, 1);
  result.dims.erase(result.dims.begin() + dim);
  result.strides.erase(result.strides.begin() + dim);
  return result;
}

View View::unsqueeze(int dim) const {
  dim = normalizeAxis(dim, rank() + 1);
  View result = withoutChannels(*this);
  result.dims.insert(result.dims.begin() + dim, 1);
  result.strides.insert(result.strides.begin() + dim, dim < rank() ? strides[dim] * dims[dim] : 1);
  product(result.dims);
  return result;
}

View View::broadcast(const Dims& target) const {
  if (target == dims) return *this;
  if (broadcastDims(dims, target) != target)
    fail("the shape {} does not broadcast to {}", toString(dims), toString(target));
  product(target);
  View result = withoutChannels(*this);
  result.dims = target;
  result.strides.assign(target.size(), 0);
  const size_t added = target.size() - dims.size();
  for (int dim = 0; dim < rank(); ++dim)
    if (dims[dim] == target[added + dim]) result.strides[added + dim] = strides[dim];
  return result;
}

std::optional<View> View::tryReshape(const Dims& target) const {
  if (target == dims) return *this;
  if (product(target) != size())
    fail("the shape {} cannot become {}: their sizes differ", toString(dims), toString(target));
  View result = withoutChannels(*this);
  result.dims = target;
  result.strides = denseStrides(target);
  if (size() == 0) return result;
  // From the inside, each new dimension takes its positions from a run of evenly spaced elements.
  int from = rank();
  int64_t runLength = 1, runStride = 1;
  for (int dim = result.rank() - 1; dim >= 0; --dim) {
    while (runLength % target[dim] != 0) {
      if (dims[--from] == 1) continue;
      if (runLength == 1) runStride = strides[from];
      if (strides[from] != runStride * runLength) return {};
      runLength *= dims[from];
    }
    result.strides[dim] = runStride;
    runStride *= target[dim];
    runLength /= target[dim];
  }
  return result;
}

View View::withQuantization(QuantizationPtr other) const {
  View result = *this;
  result.quantization = std::move(other);
  return result;
}

Dims View::storageOrder() const {
  // Dimensions that do not move through memory keep their places.
  const auto moves = [&](int dim) { return dims[dim] > 1 && strides[dim] != 0; };
  Dims order = identityOrder(rank());
  for (int i = 0; i < rank(); ++i)
    for (int j = i + 1; moves(i) && j < rank(); ++j)
      if (moves(j) && std::abs(strides[order[j]]) > std::abs(strides[order[i]]))
        std::swap(order[i], order[j]);
  return order;
}

Interval View::span() const {
  Interval span{offset, offset + 1};
  for (int dim = 0; dim < rank(); ++dim) {
    if (dims[dim] == 0) return {offset, offset};
    (strides[dim] < 0 ? span.begin : span.end) += (dims[dim] - 1) * strides[dim];
  }
  return span;
}

Block View::on(std::byte* base) const {
  Block block{base == nullptr ? base : base + offset * bytesOf(dtype), dtype, rank()};
  std::ranges::copy(dims, block.dims.begin());
  std::ranges::copy(strides, block.strides.begin());
  return block;
}

bool View::sameElements(const View& other) const {
  if (buffer != other.buffer || offset != other.offset || dims != other.dims) return false;
  for (int dim = 0; dim < rank(); ++dim)
    if (dims[dim] > 1 && strides[dim] != other.strides[dim]) return false;
  return true;
}

}  // namespace smaug
