#include <numeric>

#include "operators/kernels/functions.h"
#include "operators/line_nest.h"

namespace smaug {
namespace {

/// The longest line that is summed in one piece, which a scratchpad must hold.
constexpr int64_t kPiece = 32;

template <class T>
void sumLines(const Tile& tile, int dim) {
  const Block& sums = tile.operands[1];
  copyBlock(sums, tile.operands[0]);
  vectorised([first = sums.as<T>(), size = sums.size(), step = sums.strides[dim],
              span = sums.dims[dim] * sums.strides[dim]] {
    for (T* lines = first; lines != first + size; lines += span) {
      if (step == 1) {
        std::partial_sum(lines, lines + span, lines);
        continue;
      }
      for (T* row = lines + step; row != lines + span; row += step)
        std::transform(row - step, row, row, row, std::plus{});
    }
  });
}

View padAlong(Lowering& lowering, const View& x, int axis, int64_t before, int64_t after) {
  return lowering.call("Pad", {x.withQuantization(nullptr)},
                       {{"pads", Dims{before, after}}, {"axes", axis}});
}

/// Each sum includes its own element. Long lines are summed in pieces, and then the pieces' totals.
View runningSums(Lowering& lowering, const View& x, int axis) {
  const int64_t length = x.dims[axis];
  if (length <= kPiece) {
    LineNest lines(x, axis, AxisKind::Whole);
    const DType lanes = laneOf(x.dtype);
    const int sums = lines.nest.accumulate("sums", lanes, lines.axes);
    lines.nest.vectorWork.push_back({axisSet(lines.axes), {VectorOp::Add}, x.dtype});
    lines.nest.kernel = [lanes, dim = lines.dim](const Tile& tile) {
      const auto sum = [&]<class T>() { sumLines<T>(tile, dim); };
      isFloat(lanes) ? visitFloat(lanes, sum) : visitBits(lanes, sum);
    };
    return lines.emit(lowering, sums);
  }
  const View padded = padAlong(lowering, x, axis, 0, roundUp(length, kPiece) - length);
  Dims pieces = padded.dims;
  pieces[axis] /= kPiece;
  pieces.insert(pieces.begin() + axis + 1, kPiece);
  const View within = runningSums(lowering, lowering.reshape(padded, pieces), axis + 1);
  const View totals = padAlong(lowering, within.select(axis + 1, kPiece - 1), axis, 1, -1);
  const View sums =
      lowering.call("Add", {within, runningSums(lowering, totals, axis).unsqueeze(axis + 1)});
  return lowering.reshape(sums, padded.dims).slice(axis, 0, length);
}

std::vector<View> lowerCumSum(Lowering& lowering) {
  View x = lowering.input(0);
  requireKind(x, kNumbers);
  const int axis = axisOf(lowering, x.rank());
  if (x.size() == 0) return {x};
  const bool backwards = lowering.attributes.flag("reverse");
  if (backwards) x = reversed(x, axis);
  if (lowering.attributes.flag("exclusive")) x = padAlong(lowering, x, axis, 1, -1);
  const View y = storeLanesAs(lowering, runningSums(lowering, x, axis), x.dtype);
  return {backwards ? reversed(y, axis) : y};
}

const RegisterOperators kCumSum{{
    {"CumSum",
     "x: its running sums along axis",
     {"axis", "exclusive", "reverse"},
     1,
     1,
     lowerCumSum},
}};

}  // namespace
}  // namespace smaug
