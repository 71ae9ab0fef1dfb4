#include "backends/scratchpad/search/space.h"

#include <cmath>

#include "backends/scratchpad/buffers.h"
#include "backends/scratchpad/named_choices.h"

namespace smaug::search {
namespace {

double real(int64_t count) { return static_cast<double>(count); }

/// The axis whose choice settles a dimension's tiles.
int leadingAxis(const Nest& nest, const Index& index) {
  return index.tap >= 0 && (index.axis < 0 || nest.axes[index.axis].extent == 1) ? index.tap
                                                                                 : index.axis;
}

/// Multiples of this fill the array, or else make whole bursts of the output.
int64_t granuleOf(const NestCosts& costs, int axis) {
  constexpr int64_t kBurstElements = 16;
  const Nest& nest = costs.nest;
  AxisSet lengthy = 0;
  for (int other = 0; other < nest.rank(); ++other)
    if (nest.axes[other].extent > 1) lengthy |= 1U << other;
  int64_t granule = 1;
  for (const MatrixWork& work : nest.matrixWork) {
    const Granules granules = costs.machine.granules(work.inputType, work.weightType);
    for (const auto& [axes, size] : {std::pair{work.groups, granules.groups},
                                     {work.m, granules.m},
                                     {work.n, granules.n},
                                     {work.k, granules.k}})
      if ((axes & lengthy) == 1U << axis) granule = std::max(granule, size);
  }
  const Operand& output = nest.output();
  for (int dim = 0; granule == 1 && dim < output.view.rank(); ++dim)
    if (output.index[dim].axis == axis && output.view.strides[dim] == 1 &&
        output.view.dims[dim] >= 4 * kBurstElements)
      return kBurstElements;
  return granule;
}

}  // namespace

AxisSet tapAxes(const Nest& nest) {
  AxisSet taps = 0;
  for (const Operand& operand : nest.operands)
    for (const Index& index : operand.index)
      if (index.tap >= 0 && leadingAxis(nest, index) != index.tap) taps |= 1U << index.tap;
  return taps;
}

Dims usefulSizes(int64_t extent, int64_t granule, double spacing) {
  Dims sizes{std::max<int64_t>(extent, 1)};
  while (sizes.back() > granule) {
    const int64_t last = sizes.back();
    const int64_t most = std::min(last - 1, static_cast<int64_t>(real(last) / spacing));
    const int64_t aligned = std::max(most / granule * granule, granule);
    sizes.push_back(roundUp(ceilDiv(extent, ceilDiv(extent, aligned)), granule));
  }
  while (sizes.back() > 1) sizes.push_back(ceilDiv(sizes.back(), 2));
  return sizes;
}

Space::Space(const TilingProblem& problem, const NestCosts& costs, const Ranking& ranking,
             Tiling base)
    : problem(problem),
      costs(costs),
      ranking(ranking),
      rank(problem.nest.rank()),
      base_(std::move(base)),
      cuts_(cutsOf(problem.nest, base_)) {
  const Nest& nest = problem.nest;
  Extents sizes = sizesOf(nest.box(), rank), ones;
  ones.fill(1);
  leastCallCycles = real(costs.callCycles(ones)[0]);
  wholeCycles = real(costs.callCycles(sizes)[1]);
  if (ranking.needsEnergy()) workJoules = costs.workJoules();
  if (!nest.matrixWork.empty()) rows = nest.matrixWork.front().m;
  for (int axis = 0; axis < rank; ++axis)
    if (contains(rows, axis)) sizes[axis] = 1;
  rowCycles = rows == 0 ? 0 : real(costs.callCycles(sizes)[0]);
  addMembers();
  for (int axis = 0; axis < rank; ++axis) addChoices(axis);
  if (problem.forced == nullptr || problem.forced->serpentine.value_or(true))
    for (int inner = 0; inner < rank; ++inner)
      for (int outer = 0; outer < rank; ++outer)
        if (contains(cuttable, inner) && contains(cuttable, outer) && mayTurn(nest, outer, inner))
          turnsWithin_[inner] |= 1U << outer;
  addOrders();
}

void Space::addMembers() {
  const Nest& nest = problem.nest;
  const Box all = nest.box();
  members.reserve(nest.operands.size());
  for (int id = 0; id < costs.operands(); ++id) {
    if (contains(problem.resident, id)) continue;
    const Operand& operand = nest.operands[id];
    NestPlan::Operand forced;
    if (problem.forced != nullptr && problem.forced->operands.contains(operand.name))
      forced = problem.forced->operands.at(operand.name);
    double fixed = 1;
    AxisSet slidesAlong = 0;
    for (int dim = 0; dim < operand.view.rank(); ++dim) {
      const Index& index = operand.index[dim];
      if (leadingAxis(nest, index) < 0)
        fixed *= real(index.reach(all, operand.view.dims[dim]).size());
      if (index.axis >= 0 && index.tap >= 0 && forced.slide.value_or(true) &&
          index.dilation * (all[index.tap].size() - 1) >= index.step)
        slidesAlong |= 1U << index.axis;
    }
    const AxisSet passed = operand.finishOnly ? nest.axesOfKind(AxisKind::Reduction) : 0;
    const int member = static_cast<int>(members.size());
    if (id == costs.overlaid()) sums_ = member;
    if (operand.role == Role::Output) output_ = member;
    forcedDepth_[member] = forced.depth.value_or(0);
    members.push_back(
        {id, operand.role, costs.scratchpadOf(id), operand.axes(), ~(operand.axes() | passed),
         slidesAlong, operand.role == Role::Scratch ? 0 : fixed * costs.storedBits(id) / 8,
         fixed * costs.heldBits(id), problem.machine.reloadsTiles && operand.isRead()});
  }
}

void Space::addChoices(int axis) {
  const Nest& nest = problem.nest;
  const int64_t extent = nest.axes[axis].extent, granule = granuleOf(costs, axis);
  const int cores = axis == base_.splitAxis ? base_.cores : 1;
  Dims sizes{cuts_[axis].size};
  const bool isForced =
      problem.forced != nullptr && problem.forced->tile.contains(nest.axes[axis].name);
  if (!isForced && nest.axes[axis].kind != AxisKind::Whole && !contains(tapAxes(nest), axis)) {
    // Time changes little between close sizes, but the least traffic may lie at any.
    constexpr double kCoarse = 1.15, kFine = 1.02;
    const int64_t share = ceilDiv(extent, cores);
    sizes = usefulSizes(std::min(extent, share > granule ? roundUp(share, granule) : share),
                        granule, kCoarse);
    if (ranking.objective == Objective::Traffic) {
      for (const int64_t size : usefulSizes(share, 1, kFine)) sizes.push_back(size);
      std::ranges::sort(sizes, std::greater{});
      sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    }
  }

  effects_[axis].reserve(sizes.size() * members.size());
  choices[axis].reserve(sizes.size());
  Cuts cuts = cuts_;
  Extents tile = sizesOf(nest.box(), rank);
  for (const int64_t size : sizes) {
    if (size != cuts[axis].size) cuts[axis] = {{0, extent}, size};
    const Cut shares = sharesOf(cuts[axis], cores);
    Choice& choice = choices[axis].emplace_back(Choice{size, real(cuts[axis].count())});
    choice.ownTrips = std::ceil(choice.trips / cores);
    choice.cores = real(shares.count());
    const int64_t step = std::min(size, granule);
    choice.fullTiles =
        std::max(1.0, real(roundUp(shares[0].size(), step)) / real(roundUp(size, step)));
    if (size < extent) {
      cuttable |= 1U << axis;
      choice.firstShare = real(size) / real(extent) * choice.cores;
      choice.lastShare =
          real(cuts[axis][cuts[axis].count() - 1].size()) / real(extent) * choice.cores;
      tile[axis] = size;
      const auto [partial, finishing] = costs.callCycles(tile);
      const double each = real(nest.axes[axis].kind == AxisKind::Reduction ? partial : finishing);
      const double variable = wholeCycles - leastCallCycles;
      choice.work =
          std::max(variable > 0 ? (each - leastCallCycles) * choice.fullTiles / variable : 0,
                   1 / choice.cores);
    }
    choice.effects = effects_[axis].data() + effects_[axis].size();
    for (Member& member : members) effects_[axis].push_back(effectOf(member, axis, cuts));
  }
}

Effect Space::effectOf(Member& member, int axis, const Cuts& cuts) const {
  const Operand& operand = problem.nest.operands[member.id];
  const auto leads = [&](const Index& index) { return leadingAxis(problem.nest, index) == axis; };
  const auto dim = std::ranges::find_if(operand.index, leads) - operand.index.begin();
  if (dim == operand.view.rank()) return {};
  Effect effect{0, 0, 0};
  forEachReach(operand.index[dim], cuts, operand.view.dims[dim],
               [&](int64_t size, int64_t kept, int64_t count) {
                 effect.loaded += real(size) * real(count);
                 effect.loadedSliding += real(size - kept) * real(count);
                 effect.held = std::max(effect.held, real(size));
               });
  if (member.role == Role::Scratch || (cuts[axis].count() == 1 && member.wholeCycles[0] > 0))
    return effect;
  Extents sizes;
  std::ranges::copy(operand.view.dims, sizes.begin());
  sizes[dim] = static_cast<int64_t>(effect.held);
  const PricedTransfer priced = costs.transfer(member.id, sizes, member.role == Role::Output);
  const double bytes = std::max(real(priced.transfer.bytes), 1.0);
  // The first descriptor is charged for each command instead.
  const Cycles setup = priced.cost.setup / priced.transfer.descriptors;
  effect.queueCycles = real(priced.queueCycles() - setup) / bytes;
  effect.busCycles = real(priced.sharedCycles()) / bytes;
  if (member.wholeCycles[0] == 0) {
    member.setup = real(setup);
    member.latency = real(priced.cost.latency);
    if (cuts[axis].count() == 1) member.wholeCycles = {effect.queueCycles, effect.busCycles};
  }
  return effect;
}

std::pair<AxisSet, int> Space::reuseUnder(const Member& member, const Order& order,
                                          AxisSet cut) const {
  if (member.reloads) return {member.repeaters, -1};
  AxisSet outside = cut;
  for (int loop = rank - 1; loop >= 0; --loop) {
    const int axis = order[loop];
    outside &= ~(1U << axis);
    if (!contains(cut & member.axes, axis)) continue;
    const bool slides = contains(member.slidesAlong, axis) &&
                        windowDim(problem.nest.operands[member.id], axis, cut) >= 0;
    return {outside & member.repeaters, slides ? axis : -1};
  }
  return {0, -1};
}

Turn Space::turnUnder(const Order& order, AxisSet cut) const {
  Turn turn;
  for (int loop = 0; loop < rank; ++loop)
    if (contains(cut, order[loop])) turn.outer = std::exchange(turn.inner, order[loop]);
  if (turn.outer < 0 || !contains(turnsWithin_[turn.inner], turn.outer)) return {};
  for (int id = 0; id < std::ssize(members); ++id)
    if (const Member& member = members[id]; member.role != Role::Scratch && !member.reloads &&
                                            contains(member.axes, turn.inner) &&
                                            !contains(member.axes, turn.outer))
      turn.members |= 1U << id;
  return turn;
}

uint32_t Space::allDoubled() const {
  uint32_t doubled = 0;
  for (int member = 0; member < std::ssize(members); ++member)
    if (problem.nest.operands[members[member].id].view) doubled |= 1U << member;
  // Two accumulators with the output over them may take less room than one and two outputs.
  if (output_ >= 0 && sums_ >= 0 && 2 * members[output_].heldBits >= members[sums_].heldBits)
    doubled |= 1U << sums_;
  return doubled;
}

std::vector<uint32_t> Space::bufferGroups(const Point& point) const {
  const AxisSet cut = cutAt(point);
  const uint32_t all = allDoubled(), withOutput = sums_ < 0 ? 0 : all & 1U << sums_;
  std::vector<uint32_t> groups;
  for (int member = 0; member < std::ssize(members); ++member)
    if (member != sums_ && depthOf(member, all, cut) > depthOf(member, 0, cut))
      groups.push_back(1U << member | (member == output_ ? withOutput : 0));
  return groups;
}

int Space::depthOf(int member, uint32_t doubled, AxisSet cut) const {
  if (forcedDepth_[member] > 0) return forcedDepth_[member];
  const bool changes = (members[member].reloads ? cut : members[member].axes & cut) != 0;
  return changes && contains(doubled, member) ? 2 : 1;
}

int Space::buffersOf(int member, uint32_t doubled, AxisSet cut) const {
  const int depth = depthOf(member, doubled, cut);
  return member == output_ && sums_ >= 0 && depthOf(sums_, doubled, cut) == depth ? 0 : depth;
}

AxisSet Space::cutAt(const Point& point) const {
  AxisSet cut = 0;
  for (int axis = 0; axis < rank; ++axis)
    if (choiceAt(point, axis).ownTrips > 1) cut |= 1U << axis;
  return cut;
}

bool Space::fits(const Point& point) const {
  const AxisSet cut = cutAt(point);
  ScratchpadBytes needed{};
  for (int member = 0; member < std::ssize(members); ++member) {
    double bits = members[member].heldBits;
    for (int axis = 0; axis < rank; ++axis) bits *= choiceAt(point, axis).effects[member].held;
    needed[members[member].scratchpad] +=
        roomFor(static_cast<int64_t>(bits), 1) * buffersOf(member, point.doubled, cut);
  }
  return fitsIn(needed, problem.capacity) &&
         (!hasHiddenNeeds() || !whyInvalid(problem, tilingAt(point)));
}

bool Space::hasHiddenNeeds() const {
  const NestPlan* plan = problem.forced;
  const auto isHeld = [](const auto& entry) { return !entry.second.hold.value_or("").empty(); };
  return plan != nullptr && (!plan->firstTile.empty() || !plan->lastTile.empty() ||
                             std::ranges::any_of(plan->operands, isHeld));
}

double Space::estimate(const Point& point) const {
  const AxisSet cut = cutAt(point), reductions = problem.nest.axesOfKind(AxisKind::Reduction);
  Extents tile;
  double calls = 1, cores = 1, fullTiles = 1, fullOutputs = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const Choice& choice = choiceAt(point, axis);
    tile[axis] = choice.size;
    calls *= choice.ownTrips;
    cores *= choice.cores;
    fullTiles *= choice.fullTiles;
    if (!contains(reductions, axis)) fullOutputs *= choice.fullTiles;
  }
  const auto [partial, finishing] = costs.callCycles(tile);
  const double compute = real(partial) * fullTiles + real(finishing - partial) * fullOutputs +
                         leastCallCycles * std::max(calls - fullTiles, 0.0);

  std::array<Flow, 2 * kMaxOperands> flows;
  size_t count = 0;
  double allBytes = 0;
  const Turn turn = turnUnder(point.order, cut);
  for (int id = 0; id < std::ssize(members); ++id) {
    const Member& member = members[id];
    const auto [repeated, sliding] = reuseUnder(member, point.order, cut);
    const bool isSums = member.role == Role::Accumulator;
    if (member.role == Role::Scratch || (isSums && repeated == 0)) continue;
    double bytes = member.bytes, commands = 1, passes = 1;
    auto [queue, bus] = member.wholeCycles;
    for (int axis = 0; axis < rank; ++axis) {
      const Choice& choice = choiceAt(point, axis);
      const Effect& effect = choice.effects[id];
      if (contains(member.axes, axis)) {
        bytes *= axis == sliding ? effect.loadedSliding : effect.loaded;
        commands *= choice.ownTrips;
        queue = std::max(queue, effect.queueCycles);
        bus = std::max(bus, effect.busCycles);
      } else if (contains(repeated, axis)) {
        passes *= choice.ownTrips;
        bytes *= choice.trips / choice.ownTrips;
      } else {
        bytes *= choice.cores;
      }
    }
    if (contains(turn.members, id))
      passes *= shareAfterTurns(choiceAt(point, turn.outer), choiceAt(point, turn.inner));
    bytes *= passes - isSums;
    commands *= passes - isSums;
    const bool overlaps = problem.machine.overlapsTransfers && depthOf(id, point.doubled, cut) > 1;
    for (int direction = 0; direction <= isSums; ++direction) {
      flows[count++] = {
          commands,       bytes * queue / cores + commands * member.setup, bytes * bus,
          member.latency, member.role == Role::Output || direction == 1,   overlaps};
      allBytes += bytes;
    }
  }
  const double cycles = std::max(estimateCycles({flows.data(), count}, calls, compute),
                                 real(problem.machine.issueCycles) * calls * cores);
  const double joules = ranking.needsEnergy()
                            ? problem.machine.energy(costs.call(tile, false).activity, 0).joules()
                            : 0;
  return ranking(ranking.of(cycles, allBytes, joules * fullTiles * cores));
}

Tiling Space::tilingAt(const Point& point) const {
  const AxisSet cut = cutAt(point);
  Tiling tiling = wholeTiling(problem.nest);
  tiling.splitAxis = base_.splitAxis;
  tiling.cores = base_.cores;
  tiling.serpentine = turnUnder(point.order, cut).members != 0;
  for (int axis = 0; axis < rank; ++axis) tiling.tile[axis] = choiceAt(point, axis).size;
  std::copy_n(point.order.begin(), rank, tiling.order.begin());
  for (int id = 0; id < std::ssize(members); ++id)
    tiling.buffering[members[id].id] = {depthOf(id, point.doubled, cut), 0,
                                        reuseUnder(members[id], point.order, cut).second >= 0};
  return problem.forced == nullptr ? tiling : withChoices(problem.nest, tiling, *problem.forced);
}

}  // namespace smaug::search
