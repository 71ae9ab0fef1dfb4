// An example of a tiling strategy: halve the longest tile until all buffers fit.

#include "backends/scratchpad/strategy.h"

namespace {

using namespace smaug;

std::vector<Tiling> halveUntilItFits(const TilingProblem& problem) {
  const Nest& nest = problem.nest;
  Tiling tiling = wholeTiling(nest);
  for (Buffering& buffering : tiling.buffering) buffering.depth = problem.machine.maxBuffers;
  while (whyInvalid(problem, tiling)) {
    int longest = -1;
    for (int axis = 0; axis < nest.rank(); ++axis)
      if (nest.axes[axis].kind != AxisKind::Whole &&
          tiling.tile[axis] > (longest < 0 ? 1 : tiling.tile[longest]))
        longest = axis;
    if (longest < 0) return {smallestTiling(nest)};
    tiling.tile[longest] = ceilDiv(tiling.tile[longest], 2);
  }
  return {tiling};
}

const RegisterStrategy kHalving("halving", halveUntilItFits);

}  // namespace
