// Threads are shared out above this level.
#define EIGEN_DONT_PARALLELIZE

#include <cstring>

#include <Eigen/Core>

#include "operators/kernels/panel.h"

namespace smaug {
namespace {

template <class Lane>
void multiply(const Panel& panel) {
  // Unsigned sums wrap, as vector instructions do.
  using T = typename std::conditional_t<std::is_integral_v<Lane>, std::make_unsigned<Lane>,
                                        std::type_identity<Lane>>::type;
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Map = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

  const int64_t rows = std::ssize(panel.rows), columns = panel.columns;
  int64_t depth = 0;
  for (const Run& run : panel.runs) depth += run.length;
  Scratch scratch;
  Map inputs(scratch.take<T>(rows * depth), rows, depth, depth);
  Map weights(scratch.take<T>(depth * columns), depth, columns, columns);
  Map sums(reinterpret_cast<T*>(panel.sums.data), rows, columns, panel.sums.rowStride);

  const T* input = reinterpret_cast<const T*>(panel.input);
  const int weightBytes = bytesOf(panel.weightType);
  int64_t k = 0;
  for (const Run& run : panel.runs) {
    for (int64_t row = 0; row < rows; ++row)
      std::memcpy(&inputs(row, k), input + panel.rows[row] + run.input, run.length * sizeof(T));
    for (int64_t i = 0; i < run.length; ++i, ++k) {
      convertElements(&weights(k, 0), panel.sums.dtype,
                      panel.weights + (run.weight + i * panel.weightStride) * weightBytes,
                      panel.weightType, columns);
      if (!panel.weightZeroPoints) continue;
      for (int j = 0; j < columns; ++j) weights(k, j) -= static_cast<T>(panel.weightZeroPoints[j]);
    }
  }
  if (panel.sums.first) sums.setZero();
  sums.noalias() += inputs * weights;
}

}  // namespace

Multiplier generalMultiplier(DType sumType) {
  return {sumType, 1, visitLane(sumType, []<class T>() { return &multiply<T>; }), isFloat(sumType)};
}

}  // namespace smaug
