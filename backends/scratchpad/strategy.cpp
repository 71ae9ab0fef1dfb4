#include "backends/scratchpad/strategy.h"

#include <numeric>

#include "backends/scratchpad/buffers.h"
#include "core/registry.h"

namespace smaug {
namespace {

Registry<Strategy>& registry() {
  static Registry<Strategy> strategies("strategy", {{"search", searchTilings}});
  return strategies;
}

}  // namespace

Tiling wholeTiling(const Nest& nest) {
  Tiling tiling{.order = std::vector<int>(nest.rank()),
                .buffering = std::vector<Buffering>(nest.operands.size())};
  std::iota(tiling.order.begin(), tiling.order.end(), 0);
  tiling.tile.reserve(nest.rank());
  for (const Axis& axis : nest.axes) tiling.tile.push_back(std::max<int64_t>(axis.extent, 1));
  return tiling;
}

Tiling smallestTiling(const Nest& nest) {
  Tiling tiling = wholeTiling(nest);
  for (int axis = 0; axis < nest.rank(); ++axis)
    if (nest.axes[axis].kind != AxisKind::Whole) tiling.tile[axis] = 1;
  return tiling;
}

ScratchpadBytes footprint(const TilingProblem& problem, const Tiling& tiling) {
  if (const auto reason = whyMalformed(problem, tiling))
    fail("a tiling of '{}' is invalid: {}", problem.nest.name, *reason);
  const NestCosts costs(problem.workload, problem.nest, problem.machine);
  return footprintOf(buffersFor(costs, tiling, problem.resident), tiling);
}

std::optional<std::string> whyInvalid(const TilingProblem& problem, const Tiling& tiling) {
  if (auto reason = whyMalformed(problem, tiling)) return reason;
  return whyTooLarge(problem.machine, footprint(problem, tiling), problem.capacity);
}

RegisterStrategy::RegisterStrategy(const std::string& name, Strategy strategy) {
  registry().add(name, std::move(strategy));
}

const Strategy& findStrategy(std::string_view name) { return registry().find(name); }

std::vector<std::string> strategyNames() { return keysOf(registry().entries()); }

}  // namespace smaug
