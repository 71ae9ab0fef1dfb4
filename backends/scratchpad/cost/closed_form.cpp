#include "backends/scratchpad/cost/closed_form.h"

#include <boost/container/small_vector.hpp>

#include "backends/scratchpad/cost/counts.h"
#include "backends/scratchpad/cost/estimate.h"
#include "backends/scratchpad/hardware/reuse.h"
#include "backends/scratchpad/loops.h"

namespace smaug {
namespace {

/// Tiles of one size along one dimension.
struct TileClass {
  int64_t size = 0, count = 0;
  bool endsReduction = true;
};
using Classes = boost::container::small_vector<TileClass, 4>;
using Grid = std::array<Classes, kMaxRank>;

void addClass(Classes& classes, TileClass added) {
  if (added.count <= 0) return;
  for (TileClass& known : classes) {
    if (known.size != added.size || known.endsReduction != added.endsReduction) continue;
    known.count += added.count;
    return;
  }
  classes.push_back(added);
}

/// Calls `visit(sizes, count, endsReduction)` for each combination of a class from each dimension.
template <class Visit>
void forEachTile(const Grid& grid, int rank, Extents& sizes, TileClass outer, const Visit& visit) {
  if (rank == 0) return visit(sizes, outer.count, outer.endsReduction);
  for (const TileClass& own : grid[rank - 1]) {
    sizes[rank - 1] = own.size;
    forEachTile(grid, rank - 1, sizes,
                {0, outer.count * own.count, outer.endsReduction && own.endsReduction}, visit);
  }
}

Classes classesOf(const Cut& cut, AxisKind kind, bool backwards) {
  const bool parallel = kind != AxisKind::Reduction;
  Classes classes;
  addClass(classes, {cut[cut.count() - 1].size(), 1, parallel || !backwards});
  addClass(classes, {cut.first, cut.count() > 1 ? 1 : 0, parallel || backwards});
  addClass(classes, {cut.size, cut.count() - 2, parallel});
  return classes;
}

void countCalls(const NestCosts& costs, const Loops& loops, Figures& figures) {
  const Nest& nest = costs.nest;
  Grid grid;
  for (int axis = 0; axis < nest.rank(); ++axis)
    grid[axis] = classesOf(loops.cuts[axis], nest.axes[axis].kind, false);
  const auto count = [&] {
    Extents sizes{};
    forEachTile(grid, nest.rank(), sizes, {0, 1},
                [&](const Extents& tile, int64_t calls, bool ends) {
                  record(figures, costs.call(tile, ends), calls);
                });
  };
  if (!loops.turns) return count();
  const int outer = loops.moving[loops.depth - 2], inner = loops.moving[loops.depth - 1];
  const Cut& around = loops.cuts[outer];
  const int64_t last = around.count() - 1;
  for (const int64_t odd : {0, 1}) {
    grid[outer].clear();
    addClass(grid[outer], {around.first, 1 - odd});
    addClass(grid[outer], {around.size, (last - 1 + odd) / 2});
    addClass(grid[outer], {around[last].size(), last % 2 == odd ? 1 : 0});
    grid[inner] = classesOf(loops.cuts[inner], nest.axes[inner].kind, odd == 1);
    count();
  }
}

/// Counts `passes` passes over an operand, and returns them as a flow.
Flow countTransfers(const NestCosts& costs, const Loops& loops, int id, int64_t passes,
                    bool isWrite, Reuse reuse, Figures& figures) {
  const Operand& operand = costs.nest.operands[id];
  const Refill refill = loops.refillOf(id);
  const Cuts cuts = loops.cutsHolding(refill.held);
  Grid grid;
  for (int dim = 0; dim < operand.view.rank(); ++dim)
    forEachReach(operand.index[dim], cuts, operand.view.dims[dim],
                 [&](int64_t size, int64_t kept, int64_t count) {
                   if (dim == refill.slidingDim) size -= kept;
                   if (size > 0) addClass(grid[dim], {size, count});
                 });
  if (refill.lastsTurns) {
    // Over all trips of the loop around it, each turn spares the tile at that end.
    const int inner = loops.moving[loops.depth - 1];
    const int64_t trips = cuts[loops.moving[loops.depth - 2]].count();
    const Cut& cut = cuts[inner];
    Classes& along =
        grid[std::ranges::find(operand.index, inner, &Index::axis) - operand.index.begin()];
    along.clear();
    addClass(along, {cut.first, trips - (trips - 1) / 2});
    addClass(along, {cut.size, trips * (cut.count() - 2)});
    addClass(along, {cut[cut.count() - 1].size(), trips - trips / 2});
    passes /= trips;
  }
  Flow flow{.isWrite = isWrite};
  Extents sizes{};
  forEachTile(grid, operand.view.rank(), sizes, {0, passes},
              [&](const Extents& region, int64_t count, bool) {
                const PricedTransfer priced = costs.transfer(id, region, isWrite, reuse);
                record(figures, priced, count);
                const auto times = static_cast<double>(count);
                flow.count += times;
                flow.queueCycles += times * static_cast<double>(priced.queueCycles());
                flow.busCycles += times * static_cast<double>(priced.sharedCycles());
                flow.latency = static_cast<double>(priced.cost.latency);
              });
  return flow;
}

}  // namespace

Figures closedForm(const NestCosts& costs, const Tiling& tiling, uint32_t resident) {
  const int cores = Loops::coresUsed(costs.nest, tiling);
  Figures total;
  double slowest = 0;
  for (int core = 0; core < cores; ++core) {
    const Loops loops(costs.nest, tiling, costs.machine, core);
    Figures own;
    countCalls(costs, loops, own);
    boost::container::small_vector<Flow, 8> flows;
    for (int id = 0; id < costs.operands(); ++id) {
      const Role role = costs.nest.operands[id].role;
      const int64_t passes = loops.passesOver(id) - (role == Role::Accumulator);
      if (contains(resident, id) || role == Role::Scratch || passes == 0) continue;
      const Reuse reuse = reuseOf(costs.machine, costs.nest, tiling, id);
      for (const bool isWrite : {false, true}) {
        if (role != Role::Accumulator && isWrite != (role == Role::Output)) continue;
        Flow& flow =
            flows.emplace_back(countTransfers(costs, loops, id, passes, isWrite, reuse, own));
        flow.overlaps = costs.machine.overlapsTransfers && tiling.buffering[id].depth > 1;
        flow.busCycles *= cores;
      }
    }
    slowest = std::max(slowest,
                       estimateCycles({flows.data(), flows.size()}, static_cast<double>(own.tiles),
                                      static_cast<double>(own.engineCycles)));
    total += own;
    total.computeCycles = std::max(total.computeCycles, own.engineCycles);
  }
  checkCount(slowest < static_cast<double>(kMaxCount));
  Cycles issuing = 0;
  addTimes(issuing, costs.machine.issueCycles, total.tiles);
  total.activity.hostCycles += issuing + costs.machine.launchCycles;
  total.cycles = std::max(static_cast<Cycles>(slowest) + costs.machine.launchCycles,
                          total.activity.hostCycles);
  return total;
}

}  // namespace smaug
