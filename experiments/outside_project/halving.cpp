// A tiling strategy: halve the longest side of the tile until it fits.

#include "backends/scratchpad/strategy.h"

namespace {

using namespace smaug;

std::vector<Tiling> halveUntilItFits(const TilingProblem& problem) {
  Tiling tiling = wholeTiling(problem.nest);
  while (whyInvalid(problem, tiling)) {
    int64_t* longest = nullptr;
    for (int axis = 0; axis < problem.nest.rank(); ++axis) {
      if (problem.nest.axes[axis].kind == AxisKind::Whole) continue;
      if (tiling.tile[axis] > (longest ? *longest : 1)) longest = &tiling.tile[axis];
    }
    if (longest == nullptr) return {};
    *longest = ceilDiv(*longest, 2);
  }
  return {tiling};
}

const RegisterStrategy kHalving("halving", halveUntilItFits);

}  // namespace
