#include "backends/scratchpad/schedule.h"

#include "backends/scratchpad/named_choices.h"
#include "backends/scratchpad/program.h"

namespace smaug {

Plan Schedule::plan() const {
  Plan plan{.fusion = fusion};
  std::vector<bool> isOnChip(workload->buffers.size());
  forEachStep(*this, [&](const Step& step) {
    const bool isChain = step.nests.size() > 1;
    for (int index = step.first; index < step.end(); ++index) {
      const Nest& nest = workload->nests[index];
      const ScheduledNest& scheduled = nests[index];
      NestPlan& own = plan.nests.emplace_back(
          isChain || scheduled.onHost ? NestPlan{nest.name} : choicesOf(nest, scheduled.tiling));
      if (isChain && index == step.first) {
        own.chain = scheduled.chain;
        own.stripeRows = scheduled.stripeRows;
      }
      if (index + 1 < step.end() || scheduled.onHost) continue;
      own.keep.emplace();
      for (size_t id = 0; id < scheduled.placements.size(); ++id) {
        const Operand& operand = nest.operands[id];
        if (scheduled.placements[id].kind != Placement::Kind::Resident) continue;
        if (!isOnChip[operand.view.buffer]) own.keep->push_back(operand.name);
        isOnChip[operand.view.buffer] = true;
      }
    }
  });
  return plan;
}

TilingProblem Schedule::problem(int index, Objective objective) const {
  const ScheduledNest& scheduled = nests.at(index);
  TilingProblem problem{*workload, workload->nests[index], machine, objective, scheduled.capacity};
  for (size_t id = 0; id < scheduled.placements.size(); ++id)
    if (const Placement::Kind kind = scheduled.placements[id].kind;
        kind == Placement::Kind::Resident || kind == Placement::Kind::Window)
      problem.resident |= 1U << id;
  return problem;
}

}  // namespace smaug
