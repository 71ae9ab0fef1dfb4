#include "backends/scratchpad/planner/tiler.h"

#include <bit>
#include <unordered_map>

#include <boost/container_hash/hash.hpp>

#include "backends/scratchpad/buffers.h"
#include "backends/scratchpad/cost/closed_form.h"
#include "backends/scratchpad/named_choices.h"
#include "backends/scratchpad/timeline.h"

namespace smaug {
namespace {

using Signature = std::vector<int64_t>;

/// Everything about a nest that its costs depend on.
void describe(const Workload& workload, const Nest& nest, Signature& signature) {
  const auto add = [&](auto... numbers) {
    (signature.push_back(static_cast<int64_t>(numbers)), ...);
  };
  add(nest.rank(), nest.operands.size(), nest.stages.size(), nest.matrixWork.size(), nest.macs,
      static_cast<bool>(nest.kernel));
  for (const Axis& axis : nest.axes)
    add(axis.extent, axis.kind, std::hash<std::string>{}(axis.name));
  for (const Operand& operand : nest.operands) {
    const View& view = operand.view;
    add(operand.role, operand.finishOnly, view.dtype, view.rank(),
        operand.indirection ? operand.indirection->indices : -1);
    if (view) {
      const Buffer& buffer = workload.buffers[view.buffer];
      add(std::bit_cast<int64_t>(buffer.storedBits), buffer.heldBits,
          std::min(buffer.size, view.size()));
    }
    for (int dim = 0; dim < view.rank(); ++dim) {
      const Index& index = operand.index[dim];
      add(view.dims[dim], view.strides[dim], index.axis, index.step, index.tap, index.dilation,
          index.offset);
    }
  }
  for (const Stage& stage : nest.stages)
    add(stage.function.cost.op, stage.function.cost.count, stage.dtype);
  for (const MatrixWork& work : nest.matrixWork)
    add(work.groups, work.m, work.n, work.k, work.taps, work.inputType, work.weightType,
        std::bit_cast<int64_t>(work.density));
  for (const VectorWork& work : nest.vectorWork)
    add(work.axes, work.cost.op, work.cost.count, work.dtype);
}

}  // namespace

Tiler::Tiler(const Workload& workload, const Machine& machine, const PlanOptions& options,
             const std::vector<const NestPlan*>& forced)
    : workload_(workload),
      machine_(machine),
      options_(options),
      forced_(forced),
      ranking_(machine, options.objective) {
  std::unordered_map<Signature, int, boost::hash<Signature>> known;
  Signature signature;
  for (int index = 0; index < std::ssize(workload.nests); ++index) {
    const bool isForced = forced[index] != nullptr && choosesTiling(*forced[index]);
    signature.assign(1, isForced ? index : -1);
    describe(workload, workload.nests[index], signature);
    const auto [entry, isNew] = known.try_emplace(signature, shapes_.size());
    if (isNew) shapes_.push_back({NestCosts(workload, workload.nests[index], machine)});
    shapeOf_.push_back(entry->second);
  }
}

TilingProblem Tiler::problemOf(int nest, uint32_t resident, const ScratchpadBytes& capacity) const {
  const NestPlan* forced = forced_[nest];
  return {workload_,
          workload_.nests[nest],
          machine_,
          options_.objective,
          capacity,
          resident,
          forced != nullptr && choosesTiling(*forced) ? forced : nullptr};
}

std::vector<Tiling> Tiler::ask(const TilingProblem& problem) const {
  std::vector<Tiling> tilings = options_.strategy(problem);
  if (problem.forced == nullptr) return tilings;
  if (tilings.empty()) tilings.push_back(smallestTiling(problem.nest));
  for (Tiling& tiling : tilings)
    if (!whyMalformed(problem, tiling)) tiling = withChoices(problem.nest, tiling, *problem.forced);
  return tilings;
}

Tiler::Answer& Tiler::answer(int nest, uint32_t resident, const ScratchpadBytes& capacity) {
  Shape& shape = shapes_[shapeOf_[nest]];
  // What was best with more room is still best with less, if it fits.
  for (Answer& known : shape.answers)
    if (known.resident == resident && fitsIn(capacity, known.capacity) &&
        (known.proposals.empty() || fitsIn(known.proposals[0].footprint, capacity)))
      return known;

  const TilingProblem problem = problemOf(nest, resident, capacity);
  Answer& answer = shape.answers.emplace_back(Answer{resident, capacity});
  for (Tiling& tiling : ask(problem)) {
    if (whyMalformed(problem, tiling)) continue;
    std::vector<Placement> buffers = buffersFor(shape.costs, tiling, resident);
    const ScratchpadBytes footprint = footprintOf(buffers, tiling);
    if (!fitsIn(footprint, capacity)) continue;
    const Figures figures = closedForm(shape.costs, tiling, resident);
    answer.proposals.push_back(
        {std::move(tiling), std::move(buffers), footprint, ranking_.of(figures), figures.tiles});
  }
  std::ranges::stable_sort(answer.proposals, {},
                           [&](const Proposal& proposal) { return ranking_(proposal.cost); });
  return answer;
}

const Proposal* Tiler::propose(int nest, uint32_t resident, const ScratchpadBytes& capacity) {
  const std::vector<Proposal>& proposals = answer(nest, resident, capacity).proposals;
  return proposals.empty() ? nullptr : proposals.data();
}

const Proposal& Tiler::settle(int nest, uint32_t resident, const ScratchpadBytes& capacity) {
  // With many tiles the estimate is good, and the timeline slow.
  constexpr int64_t kMostTimedTiles = 400;
  std::vector<Proposal>& proposals = answer(nest, resident, capacity).proposals;
  const auto timedRank = [&](Proposal& proposal) {
    if (!proposal.timedRank)
      proposal.timedRank =
          ranking_(ranking_.of(timeTiling(problemOf(nest, resident, capacity), proposal.tiling)));
    return *proposal.timedRank;
  };
  Proposal* best = &proposals.at(0);
  for (Proposal& other : std::span(proposals).subspan(1))
    if (std::max(best->tiles, other.tiles) <= kMostTimedTiles &&
        fitsIn(other.footprint, capacity) && timedRank(other) < timedRank(*best))
      best = &other;
  return *best;
}

std::string Tiler::whyNone(int nest, uint32_t resident, const ScratchpadBytes& capacity) const {
  const TilingProblem problem = problemOf(nest, resident, capacity);
  if (const auto reason = whyInvalid(problem, smallestTiling(problem.nest)))
    return "nothing fits: with the smallest tiles " + *reason;
  const std::vector<Tiling> tilings = ask(problem);
  if (tilings.empty()) return "the strategy proposed no tiling";
  return fmt::format("{} cannot run: {}",
                     problem.forced != nullptr ? "the plan" : "the strategy's tiling",
                     whyInvalid(problem, tilings[0]).value_or("it changes from call to call"));
}

}  // namespace smaug
