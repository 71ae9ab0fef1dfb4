#include "operators/quantized/tensor_utils.h"

namespace smaug::quantized {
namespace {

constexpr int64_t kLedgerWidth = 16;

std::pair<float, float> extremes(std::span<const float> values) {
  if (values.empty()) return {0.0F, 0.0F};
  const auto [min, max] = std::ranges::minmax(values);
  return {min, max};
}

void quantizeTo(std::span<int8_t> codes, std::span<const float> values, DynamicRange range,
                bool symmetric) {
  transformElements(
      codes, [=](float x) { return dynamicCode(x, range.inverse, range.zeroPoint, symmetric); },
      values);
}

template <class T>
void requireOptional(std::span<const T> list, int64_t size, std::string_view what) {
  if (!list.empty()) requireSize(std::ssize(list), size, what);
}

template <class T>
T entryOr(std::span<const T> list, int64_t position, T fallback) {
  return list.empty() ? fallback : list[position];
}

void requireExponent(Multiplier factor, int most) {
  require(factor.exponent >= -31 && factor.exponent <= most,
          "a multiplier has the exponent {}; expected -31 to {}", factor.exponent, most);
}

template <class A, class B>
void requireSameShape(Matrix<A> batch, Matrix<B> other) {
  requireSize(other.rows, batch.rows, "the batch");
  requireSize(other.columns, batch.columns, "a row");
}

/// Sets each element of `result` to `update(element, vector, row)`.
template <class In, class Out, class Update>
void forEachProduct(int64_t rows, Matrix<const In> batch, Matrix<Out> result, Update update) {
  requireSize(result.rows, batch.rows, "the result's batch");
  requireSize(result.columns, rows, "a row of the result");
  for (int64_t vector = 0; vector < batch.rows; ++vector)
    for (int64_t row = 0; row < rows; ++row)
      result[vector][row] = static_cast<Out>(update(result[vector][row], vector, row));
}

/// Returns the number of rows.
template <class T>
int64_t checkBlocks(const BlockSparse<T>& weights, int64_t columns) {
  const auto& [values, width, segments, indices] = weights;
  require(!segments.empty() && segments.front() == 0 && segments.back() == std::ssize(indices) &&
              std::ranges::is_sorted(segments),
          "the segments do not rise from 0 to the {} blocks", indices.size());
  require(width > 0 && width <= columns, "blocks of {} do not suit {} columns", width, columns);
  requireSize(std::ssize(values), std::ssize(indices) * width, "the stored weights");
  for (const int32_t index : indices)
    require(index >= 0 && index < columns / width, "block {} lies outside {} columns", index,
            columns);
  return std::ssize(segments) - 1;
}

template <class Sum, class T>
Sum sparseDot(const BlockSparse<T>& weights, int64_t row, std::span<const T> vector) {
  Sum sum = 0;
  for (int64_t block = weights.segments[row]; block < weights.segments[row + 1]; ++block)
    for (int64_t i = 0; i < weights.width; ++i)
      sum += weights.values[block * weights.width + i] *
             vector[weights.indices[block] * weights.width + i];
  return sum;
}

/// Sum is the type in which `norm` takes a row's sum and its sum of squares.
template <class Sum, class Norm>
void normalizeCodes(const Norm& norm, Matrix<const int16_t> batch, std::span<const int16_t> weights,
                    std::span<const int32_t> bias, Matrix<int16_t> result) {
  requireSameShape(batch, result);
  for (int64_t row = 0; row < batch.rows; ++row) {
    const std::span<const int16_t> x = batch[row];
    const auto mean = norm.mean(std::accumulate(x.begin(), x.end(), Sum{}));
    const auto inverse = norm.inverseDeviation(mean, dot<Sum>(x, x));
    transformElements(
        result[row],
        [&](int32_t code, int32_t w, int32_t b) { return norm(code, mean, inverse, w, b); }, x,
        weights, bias);
  }
}

}  // namespace

void requireSize(int64_t found, int64_t expected, std::string_view what) {
  require(found == expected, "the size of {} is {}; expected {}", what, found, expected);
}

template <class T>
BlockSparse<T> BlockSparse<T>::fromLedger(std::span<const T> values,
                                          std::span<const uint8_t> ledger) {
  BlockSparse weights{values, kLedgerWidth, {0}, {}};
  while (!ledger.empty()) {
    const size_t count = ledger[0];
    require(count < ledger.size(), "the ledger ends inside a row of {} blocks", count);
    weights.indices.insert(weights.indices.end(), ledger.begin() + 1, ledger.begin() + 1 + count);
    weights.segments.push_back(static_cast<int32_t>(weights.indices.size()));
    ledger = ledger.subspan(1 + count);
  }
  return weights;
}
template struct BlockSparse<float>;
template struct BlockSparse<int8_t>;

SymmetricRange quantizeSymmetric(std::span<const float> values, std::span<int8_t> codes) {
  const auto [min, max] = extremes(values);
  return {min, max, quantizeSymmetric(values, min, max, codes)};
}

float quantizeSymmetric(std::span<const float> values, float min, float max,
                        std::span<int8_t> codes) {
  DynamicRange range = DynamicRange::symmetric(min, max);
  if (min == 0 && max == 0) range.inverse = 0;
  quantizeTo(codes, values, range, true);
  return range.scale;
}

DynamicRange quantizeAsymmetric(std::span<const float> values, std::span<int8_t> codes) {
  const auto [min, max] = extremes(values);
  const DynamicRange range = DynamicRange::asymmetric(min, max);
  quantizeTo(codes, values, range, false);
  return range;
}

void multiplyAccumulate(Matrix<const float> weights, Matrix<const float> batch,
                        Matrix<float> result) {
  forEachProduct(weights.rows, batch, result, [&](float old, int64_t vector, int64_t row) {
    return old + dot<float>(weights[row], batch[vector]);
  });
}

void multiplyAccumulate(Matrix<const int8_t> weights, Matrix<const int8_t> batch,
                        const HybridScales& scales, Matrix<float> result) {
  requireSize(std::ssize(scales.batch), batch.rows, "the batch's scales");
  requireOptional(scales.perChannel, weights.rows, "the channels' scales");
  requireOptional(scales.zeroPoints, batch.rows, "the zero points");
  std::vector<int32_t> ownSums;
  std::vector<int32_t>& rowSums = scales.rowSums != nullptr ? *scales.rowSums : ownSums;
  if (rowSums.empty() && !scales.zeroPoints.empty()) {
    rowSums.resize(weights.rows);
    sumRows(weights, std::span(rowSums));
  }
  requireOptional<int32_t>(rowSums, weights.rows, "the row sums");
  forEachProduct(weights.rows, batch, result, [&](float old, int64_t vector, int64_t row) {
    return old + hybridValue(dot<int32_t>(weights[row], batch[vector]),
                             entryOr<int32_t>(rowSums, row, 0),
                             entryOr(scales.zeroPoints, vector, 0),
                             scales.batch[vector] * entryOr(scales.perChannel, row, 1.0F));
  });
}

template <class Out>
void multiplyAccumulate(Matrix<const int8_t> weights, Matrix<const int8_t> batch,
                        const Rescaling& rescaling, Matrix<Out> result) {
  requireOptional(rescaling.bias, weights.rows, "the bias");
  requireExponent(rescaling.factor, 30);
  forEachProduct(weights.rows, batch, result, [&](Out old, int64_t vector, int64_t row) {
    const int32_t sum =
        wrappingAdd(dot<int32_t>(weights[row], batch[vector]), entryOr(rescaling.bias, row, 0));
    return addScaled<Out>(wrappingAdd(old, rescaling.zeroPoint), sum, rescaling.factor);
  });
}
template void multiplyAccumulate(Matrix<const int8_t>, Matrix<const int8_t>, const Rescaling&,
                                 Matrix<int8_t>);
template void multiplyAccumulate(Matrix<const int8_t>, Matrix<const int8_t>, const Rescaling&,
                                 Matrix<int16_t>);

void multiply(Matrix<const int8_t> weights, Matrix<const int8_t> batch, int32_t batchZeroPoint,
              const Rescaling& rescaling, Matrix<int8_t> result) {
  std::vector<int32_t> bias(rescaling.bias.begin(), rescaling.bias.end());
  if (bias.empty()) bias.resize(weights.rows);
  accumulateScaledRowSums(weights, -batchZeroPoint, bias);
  std::ranges::fill(result.values, 0);
  multiplyAccumulate(weights, batch, Rescaling{rescaling.factor, rescaling.zeroPoint, bias},
                     result);
}

void multiply(Matrix<const int8_t> weights, Matrix<const int16_t> batch, const Rescaling& rescaling,
              Matrix<int8_t> result) {
  requireOptional(rescaling.bias, weights.rows, "the bias");
  requireExponent(rescaling.factor, 14);
  forEachProduct(weights.rows, batch, result, [&](int8_t, int64_t vector, int64_t row) {
    const int64_t sum = dot<int64_t>(weights[row], batch[vector]) + entryOr(rescaling.bias, row, 0);
    return saturate<int8_t>(wrappingAdd(scaleWide(sum, rescaling.factor), rescaling.zeroPoint));
  });
}

void multiplySparseAccumulate(const BlockSparse<float>& weights, Matrix<const float> batch,
                              Matrix<float> result) {
  forEachProduct(checkBlocks(weights, batch.columns), batch, result,
                 [&](float old, int64_t vector, int64_t row) {
                   return old + sparseDot<float>(weights, row, batch[vector]);
                 });
}

void multiplySparseAccumulate(const BlockSparse<int8_t>& weights, Matrix<const int8_t> batch,
                              std::span<const float> batchScales, Matrix<float> result) {
  requireSize(std::ssize(batchScales), batch.rows, "the batch's scales");
  forEachProduct(checkBlocks(weights, batch.columns), batch, result,
                 [&](float old, int64_t vector, int64_t row) {
                   const auto sum =
                       static_cast<int32_t>(sparseDot<int64_t>(weights, row, batch[vector]));
                   return old + hybridValue(sum, 0, 0, batchScales[vector]);
                 });
}

void batchDot(Matrix<const int16_t> a, Matrix<const int16_t> b, std::span<int32_t> result) {
  requireSameShape(a, b);
  requireSize(std::ssize(result), a.rows, "the result");
  for (int64_t row = 0; row < a.rows; ++row) result[row] = dot<int32_t>(a[row], b[row]);
}

void accumulateScaledRowSums(Matrix<const int8_t> matrix, int32_t scalar,
                             std::span<int32_t> result) {
  std::vector<int64_t> sums(matrix.rows);
  sumRows(matrix, std::span(sums));
  transformElements(
      result, [=](int32_t old, int64_t sum) { return old + scalar * sum; }, result,
      std::span(sums));
}

void layerNorm(Matrix<const int16_t> batch, std::span<const int16_t> weights,
               std::span<const int32_t> bias, Multiplier scale, int32_t varianceLimit,
               Matrix<int16_t> result) {
  requireExponent(scale, IntegerLayerNorm::kMaxExponent);
  normalizeCodes<int64_t>(IntegerLayerNorm{batch.columns, scale, varianceLimit}, batch, weights,
                          bias, result);
}

void layerNormInFloat(Matrix<const int16_t> batch, std::span<const int16_t> weights,
                      std::span<const int32_t> bias, Multiplier scale, Matrix<int16_t> result) {
  requireExponent(scale, 30);
  normalizeCodes<float>(FloatLayerNorm(batch.columns, scale), batch, weights, bias, result);
}

void normalizeRows(Matrix<const float> batch, Matrix<float> result) {
  requireSameShape(batch, result);
  const auto length = static_cast<float>(batch.columns);
  for (int64_t row = 0; row < batch.rows; ++row) {
    const std::span<float> y = result[row];
    const float mean = std::accumulate(batch[row].begin(), batch[row].end(), 0.0F) / length;
    transformElements(
        y, [=](float x) { return x - mean; }, batch[row]);
    const float inverse = 1 / std::sqrt(dot<float, float, float>(y, y) / length + kVarianceEpsilon);
    for (float& x : y) x *= inverse;
  }
}

void applySigmoid(std::span<const int16_t> x, std::span<int16_t> result) {
  transformElements(result, Int16Function::sigmoid(), x);
}

void applySigmoidInFloat(std::span<const int16_t> x, std::span<int16_t> result) {
  transformElements(result, sigmoidInFloat, x);
}

void applyTanh(std::span<const int16_t> x, int integerBits, std::span<int16_t> result) {
  transformElements(result, Int16Function::tanh(integerBits), x);
}

void applyTanhInFloat(std::span<const int16_t> x, int exponent, std::span<int16_t> result) {
  transformElements(
      result, [=](int32_t code) { return tanhInFloat(code, exponent); }, x);
}

void multiplyElements(std::span<const int16_t> a, std::span<const int16_t> b, int shift,
                      std::span<int16_t> result) {
  require(shift >= 0 && shift <= 31, "the shift is {}; expected 0 to 31", shift);
  transformElements(
      result, [=](int32_t x, int32_t y) { return shiftedProduct(x, y, shift); }, a, b);
}

void multiplyElements(std::span<const int16_t> a, std::span<const int16_t> b, Multiplier factor,
                      int32_t zeroPoint, std::span<int8_t> result) {
  requireExponent(factor, 30);
  transformElements(
      result, [=](int32_t x, int32_t y) { return addScaled<int8_t>(zeroPoint, x * y, factor); }, a,
      b);
}

void multiplyElementsAccumulate(std::span<const int16_t> vector, Matrix<const int16_t> batch,
                                Multiplier factor, Matrix<int16_t> result) {
  requireSameShape(batch, result);
  requireExponent(factor, 30);
  const auto add = [=](int32_t old, int32_t x, int32_t y) {
    return addScaled<int16_t>(old, x * y, factor);
  };
  for (int64_t row = 0; row < batch.rows; ++row)
    transformElements(result[row], add, result[row], vector, batch[row]);
}

void addSaturating(std::span<const int16_t> a, std::span<const int16_t> b,
                   std::span<int16_t> result) {
  transformElements(
      result, [](int32_t x, int32_t y) { return saturate<int16_t>(x + y); }, a, b);
}

void addTwoGates(std::span<const int8_t> first, std::span<const int8_t> second,
                 const TwoGateSum& sum, std::span<int16_t> result) {
  requireExponent(sum.firstFactor, 30);
  requireExponent(sum.secondFactor, 30);
  transformElements(result, sum, first, second);
}

void multiplyByScalar(std::span<const int8_t> codes, float scale, std::span<float> result) {
  transformElements(
      result, [=](int8_t code) { return scale * float(code); }, codes);
}

}  // namespace smaug::quantized
