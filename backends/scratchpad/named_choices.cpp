#include "backends/scratchpad/named_choices.h"

#include "core/names.h"

namespace smaug {

int axisNamed(const Nest& nest, std::string_view name) {
  return positionNamed("axis", name, nest.axes, &Axis::name);
}

int operandNamed(const Nest& nest, std::string_view name) {
  return positionNamed("operand", name, nest.operands, &Operand::name);
}

bool choosesTiling(const NestPlan& plan) {
  return !plan.tile.empty() || !plan.firstTile.empty() || !plan.lastTile.empty() ||
         !plan.order.empty() || plan.splitAxis || plan.cores || !plan.operands.empty() ||
         plan.serpentine;
}

Tiling withChoices(const Nest& nest, Tiling tiling, const NestPlan& plan) {
  const auto choose = [&](Dims& sizes, const std::map<std::string, int64_t>& own) {
    if (sizes.empty()) sizes = tiling.tile;
    for (const auto* chosen : {&plan.tile, &own})
      for (const auto& [name, size] : *chosen) sizes[axisNamed(nest, name)] = size;
  };
  choose(tiling.tile, {});
  choose(tiling.firstTile, plan.firstTile);
  choose(tiling.lastTile, plan.lastTile);
  for (Dims* sizes : {&tiling.firstTile, &tiling.lastTile})
    if (*sizes == tiling.tile) sizes->clear();

  for (const std::string& name : plan.order) {
    require(std::ranges::count(plan.order, name) == 1, "the loop order names '{}' twice", name);
    const int axis = axisNamed(nest, name);
    std::erase(tiling.order, axis);
    tiling.order.push_back(axis);
  }
  tiling.serpentine = plan.serpentine.value_or(tiling.serpentine);
  if (plan.splitAxis)
    tiling.splitAxis = plan.splitAxis->empty() ? -1 : axisNamed(nest, *plan.splitAxis);
  tiling.cores = plan.cores.value_or(tiling.splitAxis < 0 ? 1 : tiling.cores);

  for (const auto& [name, choices] : plan.operands) {
    Buffering& buffering = tiling.buffering[operandNamed(nest, name)];
    buffering.depth = choices.depth.value_or(buffering.depth);
    buffering.slide = choices.slide.value_or(buffering.slide);
    if (!choices.hold) continue;
    const auto outermost = choices.hold->empty()
                               ? tiling.order.end()
                               : std::ranges::find(tiling.order, axisNamed(nest, *choices.hold));
    buffering.hold = static_cast<int>(tiling.order.end() - outermost);
  }
  return tiling;
}

NestPlan choicesOf(const Nest& nest, const Tiling& tiling) {
  NestPlan plan{.name = nest.name, .cores = tiling.cores, .serpentine = tiling.serpentine};
  for (const int axis : tiling.order) {
    const std::string& name = nest.axes[axis].name;
    plan.order.push_back(name);
    plan.tile[name] = tiling.tile[axis];
    if (!tiling.firstTile.empty() && tiling.firstTile[axis] != tiling.tile[axis])
      plan.firstTile[name] = tiling.firstTile[axis];
    if (!tiling.lastTile.empty() && tiling.lastTile[axis] != tiling.tile[axis])
      plan.lastTile[name] = tiling.lastTile[axis];
  }
  if (tiling.splitAxis >= 0) plan.splitAxis = nest.axes[tiling.splitAxis].name;
  for (size_t id = 0; id < nest.operands.size(); ++id) {
    const Buffering& buffering = tiling.buffering[id];
    NestPlan::Operand& choices = plan.operands[nest.operands[id].name];
    choices.depth = buffering.depth;
    if (!nest.operands[id].isRead()) continue;
    choices.hold = buffering.hold == 0 ? "" : plan.order[nest.rank() - buffering.hold];
    choices.slide = buffering.slide;
  }
  return plan;
}

}  // namespace smaug
