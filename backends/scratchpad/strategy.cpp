#include "backends/scratchpad/strategy.h"

#include <numeric>

#include "backends/scratchpad/buffers.h"

namespace smaug {
namespace {

/// Filled while the program starts, and only read after that.
std::map<std::string, Strategy, std::less<>>& registry() {
  static std::map<std::string, Strategy, std::less<>> strategies{{"search", searchTilings}};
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

RegisterStrategy::RegisterStrategy(std::string name, Strategy strategy) {
  require(registry().emplace(name, std::move(strategy)).second, "two strategies are called '{}'",
          name);
}

const Strategy& findStrategy(std::string_view name) {
  const auto found = registry().find(name);
  if (found == registry().end()) failUnknown("strategy", name, strategyNames());
  return found->second;
}

std::vector<std::string> strategyNames() {
  std::vector<std::string> names;
  for (const auto& entry : registry()) names.push_back(entry.first);
  return names;
}

}  // namespace smaug
