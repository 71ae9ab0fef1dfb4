#include "operators/kernels/attend.h"

#include <functional>

#include "core/parallel.h"
#include "operators/kernels/convolve.h"
#include "operators/kernels/fold_line.h"
#include "operators/kernels/math.h"

namespace smaug {
namespace {

/// Rows whose scores stay in a cache between the two products. It affects rounding, so it does not
/// follow the number of threads.
constexpr int64_t kPieceRows = 96;

template <class T>
constexpr T kHidden = -std::numeric_limits<T>::infinity();

/// Turns a row of scores into weights, and brings what was summed before to the same footing.
template <class T>
void weigh(T* scores, int64_t keys, T* output, int64_t size, T* peak, T* total) {
  vectorised([=] {
    const T before = *peak;
    *peak = foldToOne(before, scores, keys, std::identity{},
                      [](auto a, auto b) { return a > b ? a : b; });
    const T shift = *peak == kHidden<T> ? 0 : *peak, decay = math::exp(before - shift);
    for (int64_t i = 0; i < keys; ++i) scores[i] = math::expBelow(scores[i], shift);
    *total = foldToOne(*total * decay, scores, keys, std::identity{}, std::plus{});
    for (int64_t i = 0; i < size; ++i) output[i] *= decay;
  });
}

/// The address of an element, given its first few coordinates. Dimensions of size one repeat.
std::byte* at(const Block& block, std::initializer_list<int64_t> position) {
  int64_t offset = 0;
  for (int dim = 0; const int64_t i : position) {
    if (block.dims[dim] > 1) offset += i * block.strides[dim];
    ++dim;
  }
  return block.data + offset * bytesOf(block.dtype);
}

template <class T>
void scaleScores(const Attend& settings, T* scores, int64_t keys) {
  const auto scale = static_cast<T>(settings.scale), cap = static_cast<T>(settings.softcap);
  vectorised([=] {
    for (int64_t i = 0; i < keys; ++i) scores[i] *= scale;
    for (int64_t i = 0; i < keys && cap > 0; ++i) scores[i] = cap * math::tanh(scores[i] / cap);
  });
}

template <class T>
void applyMask(T* scores, int64_t keys, const Block& mask, const std::byte* row, T* spare) {
  const int64_t stride = mask.dims[Attend::Key] > 1 ? mask.strides[Attend::Key] : 0;
  if (mask.dtype == DType::Bool) {
    const auto* seen = reinterpret_cast<const uint8_t*>(row);
    vectorised([=] {
      for (int64_t i = 0; i < keys; ++i) scores[i] = seen[i * stride] ? scores[i] : kHidden<T>;
    });
  } else {
    widen(spare, row, mask.dtype, keys, stride);
    vectorised([=] {
      for (int64_t i = 0; i < keys; ++i) scores[i] += spare[i];
    });
  }
}

/// Some consecutive rows of queries, in one head of one batch.
template <class T>
void attendRows(const Attend& settings, const Tile& tile, Pieces::Piece piece, int64_t b,
                int64_t h) {
  const Block &k = tile.operands[Attend::Keys], &v = tile.operands[Attend::Values];
  const auto own = [&](int operand, int64_t width) {
    return reinterpret_cast<T*>(at(tile.operands[operand], {b, h})) + piece.first * width;
  };
  const auto bytes = [](T* data) { return reinterpret_cast<std::byte*>(data); };
  const int64_t rows = piece.windows.count(), size = v.dims[3], pitch = k.dims[2];
  T *const outputs = own(Attend::Outputs, size), *const peaks = own(Attend::Peaks, 1);
  T* const totals = own(Attend::Totals, 1);
  T* const scores = tile.operands[Attend::Scores].as<T>() + piece.first * pitch;
  if (tile.first) {
    std::fill_n(outputs, rows * size, T{0});
    std::fill_n(peaks, rows, kHidden<T>);
    std::fill_n(totals, rows, T{0});
  }

  const auto visibleKeys = [&](int64_t query) {
    if (!settings.causalOffset) return pitch;
    const int64_t last = tile.axes[Attend::Query].begin + query + *settings.causalOffset;
    return std::clamp<int64_t>(last + 1 - tile.axes[Attend::Key].begin, 0, pitch);
  };
  const Window& queries = piece.windows.along.back();
  const int64_t keys = visibleKeys(queries.start + queries.count - 1);
  if (keys == 0) return;

  piece.windows.data = at(tile.operands[Attend::Queries], {b, h});
  convolve(piece.windows, 0, {at(k, {b, h}), k.dtype, keys, k.strides[2], k.strides[3]},
           {bytes(scores), dtypeOf<T>(), pitch});
  Scratch scratch;
  T* const spare = scratch.take<T>(keys);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t group = (piece.first + row) / queries.size;
    const int64_t query = (piece.first + row) % queries.size;
    T* const line = scores + row * pitch;
    scaleScores(settings, line, keys);
    if (settings.hasMask) {
      const Block& mask = tile.operands[Attend::Mask];
      applyMask(line, keys, mask, at(mask, {b, h, group, query}), spare);
    }
    std::fill(line + visibleKeys(query), line + keys, kHidden<T>);
    weigh(line, keys, outputs + row * size, size, peaks + row, totals + row);
  }
  convolve(matrixRows(bytes(scores), dtypeOf<T>(), {rows, pitch}, {keys, 1}), 0,
           {at(v, {b, h}), v.dtype, size, v.strides[3], v.strides[2]},
           {bytes(outputs), dtypeOf<T>(), size, false});
}

}  // namespace

void Attend::operator()(const Tile& tile) const {
  const Block& q = tile.operands[Queries];
  Windows rows = matrixRows(q.data, q.dtype, {q.dims[3], q.strides[3]}, {q.dims[4], q.strides[4]});
  rows.along[kWindowDims - 2] = {.size = q.dims[2], .stride = q.strides[2], .count = q.dims[2]};
  // Heads share the scratch for scores, so threads take rows.
  const Pieces pieces(rows, kPieceRows);
  const auto attend = q.dtype == DType::Float64 ? attendRows<double> : attendRows<float>;
  const auto body = [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin; piece < end; ++piece)
      for (int64_t b = 0; b < q.dims[0]; ++b)
        for (int64_t h = 0; h < q.dims[1]; ++h) attend(*this, tile, pieces[piece], b, h);
  };
  const double work = 0.05 * static_cast<double>(q.size()) * tile.axes[Key].size();
  parallelFor(pieces.count(), work / pieces.count(), std::cref(body));
}

}  // namespace smaug
