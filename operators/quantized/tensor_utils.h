#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "core/error.h"
#include "operators/quantized/dynamic_range.h"
#include "operators/quantized/gate_math.h"

/// TFLite's tensor utilities on whole arrays, with the scalar arithmetic of the operators.
/// Float sums run in index order. Sizes that do not agree are refused, and an element-wise result
/// may be one of the inputs.
namespace smaug::quantized {

/// Row-major elements that someone else owns. A batch of vectors has a row for each.
template <class T>
struct Matrix {
  std::span<T> values;
  int64_t rows, columns;

  Matrix(std::span<T> elements, int64_t width)
      : values(elements), rows(width > 0 ? std::ssize(elements) / width : 0), columns(width) {
    require(width > 0 && rows * width == std::ssize(values), "{} elements do not fill rows of {}",
            values.size(), width);
  }
  std::span<T> operator[](int64_t row) const { return values.subspan(row * columns, columns); }
};

/// Weights of which only some blocks of `width` consecutive columns are stored, row after row.
template <class T>
struct BlockSparse {
  std::span<const T> values;
  int64_t width = 1;
  /// Row r owns the blocks from segments[r] up to segments[r + 1].
  std::vector<int32_t> segments;
  /// The column of each block, divided by the width.
  std::vector<int32_t> indices;

  /// From blocks of 16 and a ledger: for each row a count, then that many indices.
  static BlockSparse fromLedger(std::span<const T> values, std::span<const uint8_t> ledger);
};

void requireSize(int64_t found, int64_t expected, std::string_view what);

template <class T>
bool isZeroVector(std::span<const T> values) {
  return std::ranges::all_of(values, [](T x) { return x == 0; });
}

struct SymmetricRange {
  float min, max, scale;
};
SymmetricRange quantizeSymmetric(std::span<const float> values, std::span<int8_t> codes);
/// For a range that is given. Returns the scale.
float quantizeSymmetric(std::span<const float> values, float min, float max,
                        std::span<int8_t> codes);
DynamicRange quantizeAsymmetric(std::span<const float> values, std::span<int8_t> codes);

/// Products of `weights` [outputs x inputs] and a `batch` of vectors; `result` is [batch x
/// outputs].
void multiplyAccumulate(Matrix<const float> weights, Matrix<const float> batch,
                        Matrix<float> result);

/// What turns sums of codes into real values. Only `batch` is required.
struct HybridScales {
  std::span<const float> batch;
  /// One for each row of the weights.
  std::span<const float> perChannel;
  /// One for each vector.
  std::span<const int32_t> zeroPoints;
  /// Keeps the weights' row sums between calls. It is filled if it is empty.
  std::vector<int32_t>* rowSums = nullptr;
};
void multiplyAccumulate(Matrix<const int8_t> weights, Matrix<const int8_t> batch,
                        const HybridScales& scales, Matrix<float> result);

/// How an integer product becomes codes: (bias + sum) * factor + zero point. The bias is optional.
struct Rescaling {
  Multiplier factor;
  int32_t zeroPoint = 0;
  std::span<const int32_t> bias;
};
/// Adds with saturation. Out is int8_t or int16_t.
template <class Out>
void multiplyAccumulate(Matrix<const int8_t> weights, Matrix<const int8_t> batch,
                        const Rescaling& rescaling, Matrix<Out> result);
void multiply(Matrix<const int8_t> weights, Matrix<const int8_t> batch, int32_t batchZeroPoint,
              const Rescaling& rescaling, Matrix<int8_t> result);
/// With 64-bit sums and the wide rounding rule.
void multiply(Matrix<const int8_t> weights, Matrix<const int16_t> batch, const Rescaling& rescaling,
              Matrix<int8_t> result);

void multiplySparseAccumulate(const BlockSparse<float>& weights, Matrix<const float> batch,
                              Matrix<float> result);
void multiplySparseAccumulate(const BlockSparse<int8_t>& weights, Matrix<const int8_t> batch,
                              std::span<const float> batchScales, Matrix<float> result);

/// Integer sums wrap.
template <class Sum, class A, class B>
Sum dot(std::span<const A> a, std::span<const B> b) {
  requireSize(std::ssize(b), std::ssize(a), "the second vector");
  using Wide = std::conditional_t<std::is_integral_v<Sum>, int64_t, Sum>;
  return static_cast<Sum>(std::inner_product(a.begin(), a.end(), b.begin(), Wide{}));
}
/// One dot product for each pair of rows.
void batchDot(Matrix<const int16_t> a, Matrix<const int16_t> b, std::span<int32_t> result);

template <class In, class Sum>
void sumRows(Matrix<const In> matrix, std::span<Sum> sums) {
  requireSize(std::ssize(sums), matrix.rows, "the sums");
  for (int64_t row = 0; row < matrix.rows; ++row)
    sums[row] = std::accumulate(matrix[row].begin(), matrix[row].end(), Sum{});
}
/// result[row] += scalar * the row's sum.
void accumulateScaledRowSums(Matrix<const int8_t> matrix, int32_t scalar,
                             std::span<int32_t> result);

void layerNorm(Matrix<const int16_t> batch, std::span<const int16_t> weights,
               std::span<const int32_t> bias, Multiplier scale, int32_t varianceLimit,
               Matrix<int16_t> result);
void layerNormInFloat(Matrix<const int16_t> batch, std::span<const int16_t> weights,
                      std::span<const int32_t> bias, Multiplier scale, Matrix<int16_t> result);
/// Gives each row the mean 0 and the deviation 1.
void normalizeRows(Matrix<const float> batch, Matrix<float> result);

/// See gate_math.h for the formats.
void applySigmoid(std::span<const int16_t> x, std::span<int16_t> result);
void applySigmoidInFloat(std::span<const int16_t> x, std::span<int16_t> result);
void applyTanh(std::span<const int16_t> x, int integerBits, std::span<int16_t> result);
void applyTanhInFloat(std::span<const int16_t> x, int exponent, std::span<int16_t> result);

/// result[i] = function(inputs[i]...)
template <class Out, class Function, class... In>
void transformElements(std::span<Out> result, Function function, std::span<In>... inputs) {
  (requireSize(std::ssize(inputs), std::ssize(result), "an input"), ...);
  for (size_t i = 0; i < result.size(); ++i) result[i] = static_cast<Out>(function(inputs[i]...));
}

/// a * b / 2^shift, without saturation.
void multiplyElements(std::span<const int16_t> a, std::span<const int16_t> b, int shift,
                      std::span<int16_t> result);
void multiplyElements(std::span<const int16_t> a, std::span<const int16_t> b, Multiplier factor,
                      int32_t zeroPoint, std::span<int8_t> result);
/// Adds vector * row * factor to each row of `result`, with saturation.
void multiplyElementsAccumulate(std::span<const int16_t> vector, Matrix<const int16_t> batch,
                                Multiplier factor, Matrix<int16_t> result);
void addSaturating(std::span<const int16_t> a, std::span<const int16_t> b,
                   std::span<int16_t> result);
void addTwoGates(std::span<const int8_t> first, std::span<const int8_t> second,
                 const TwoGateSum& sum, std::span<int16_t> result);
void multiplyByScalar(std::span<const int8_t> codes, float scale, std::span<float> result);

/// Clamps to [-bound, bound].
template <class T>
void clipElements(std::span<T> values, T bound) {
  for (T& x : values) x = clipTo(x, bound);
}

/// T is float or int16_t.
template <class T>
void subtractFromOne(std::span<const T> x, std::span<T> result) {
  transformElements(
      result, [](T each) { return oneMinus(each); }, x);
}

template <class T>
void assignToRows(std::span<const T> vector, Matrix<T> batch) {
  requireSize(std::ssize(vector), batch.columns, "the vector");
  for (int64_t row = 0; row < batch.rows; ++row) std::ranges::copy(vector, batch[row].begin());
}

}  // namespace smaug::quantized
