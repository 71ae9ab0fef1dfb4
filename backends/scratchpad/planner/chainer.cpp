#include "backends/scratchpad/planner/chainer.h"

#include "backends/scratchpad/buffers.h"
#include "backends/scratchpad/search/space.h"
#include "backends/scratchpad/step_timer.h"

namespace smaug {

Chainer::Chainer(const Workload& workload, const Machine& machine, const Ranking& ranking,
                 const Tiler& tiler, const Lifetimes& lifetimes)
    : workload_(workload),
      machine_(machine),
      ranking_(ranking),
      tiler_(tiler),
      lifetimes_(lifetimes) {}

bool Chainer::isClosed(int first, int end) const {
  if (machine_.reloadsTiles) return false;
  for (int index = first; index + 1 < end; ++index) {
    const Lifetime& link = lifetimes_[workload_.nests[index].output().view.buffer];
    if (link.scratchpad < 0 || link.writers != 1 || link.lastUse >= end) return false;
  }
  return true;
}

std::optional<Cost> Chainer::leastCost(int first, std::span<const uint32_t> resident,
                                       const ScratchpadBytes& capacity) const {
  const int end = first + static_cast<int>(resident.size());
  double compute = 0, bytes = 0, joules = 0;
  int64_t weights = 0;
  for (int index = first; index < end; ++index) {
    const NestCosts& costs = tiler_.costsOf(index);
    compute += tiler_.oneCoreCycles(index);
    if (ranking_.needsEnergy()) joules += costs.workJoules();
    for (int id = 0; id < costs.operands(); ++id) {
      const Operand& operand = workload_.nests[index].operands[id];
      if (!operand.view || contains(resident[index - first], id) ||
          lifetimes_[operand.view.buffer].isWindowOf(first, end))
        continue;
      bytes += static_cast<double>(costs.leastBytes(id));
      if (operand.role == Role::Weight && !operand.finishOnly) weights += costs.leastBytes(id);
    }
  }
  if (weights > capacity[machine_.weightScratchpad]) return {};
  return ranking_.of(std::max(compute, ranking_.ofMoving(bytes).cycles), bytes, joules);
}

const ChainProposal* Chainer::propose(int first, std::span<const uint32_t> resident,
                                      const ScratchpadBytes& capacity,
                                      std::optional<int64_t> rows) {
  const int length = static_cast<int>(resident.size());
  std::vector<int64_t> key{rows.value_or(0)};
  for (int link = 0; link < length; ++link) {
    key.insert(key.end(), {tiler_.shapeOf(first + link), resident[link]});
    for (const Operand& operand : workload_.nests[first + link].operands) {
      if (!operand.view) continue;
      const Lifetime& lifetime = lifetimes_[operand.view.buffer];
      const bool isWindow = lifetime.isWindowOf(first, first + length);
      key.insert(key.end(), {isWindow ? lifetime.firstUse - first : -1, operand.view.offset,
                             isWindow ? lifetime.bytes : 0});
    }
  }
  std::deque<Answer>& answers = answers_[key];
  auto answer = std::ranges::find_if(answers, [&](const Answer& known) {
    return fitsIn(capacity, known.capacity) &&
           (!known.proposal || fitsIn(known.proposal->layout.footprint, capacity));
  });
  if (answer == answers.end()) {
    std::optional<Stripes> stripes = Stripes::of(workload_, first, length);
    answers.push_back({capacity, stripes
                                     ? search(first, *std::move(stripes), resident, capacity, rows)
                                     : std::nullopt});
    answer = answers.end() - 1;
  }
  return answer->proposal ? &*answer->proposal : nullptr;
}

std::optional<ChainProposal> Chainer::search(int first, Stripes stripes,
                                             std::span<const uint32_t> resident,
                                             const ScratchpadBytes& capacity,
                                             std::optional<int64_t> rows) const {
  // Enough stripes to hide the first load and the last store, and few enough to time quickly.
  constexpr int64_t kFewestStripes = 7, kMostStripes = 4096;
  constexpr double kSpacing = 1.4;
  const int64_t extent = stripes.links.back().rows;
  const Dims sizes =
      rows ? Dims{std::min(*rows, extent)} : search::usefulSizes(extent, 1, kSpacing);
  for (const int64_t size : sizes) {
    if (!rows && size > ceilDiv(extent, kFewestStripes)) continue;
    if (!rows && extent > size * kMostStripes) break;
    // No stripe is skipped, and each takes a call for each nest.
    const auto count = static_cast<double>(ceilDiv(extent, size));
    checkWalk(workload_.nests[first], count * static_cast<double>(stripes.links.size()));
    auto layout = layOutChain(workload_, machine_, first, stripes, size, resident, capacity);
    if (!layout) continue;
    const Step step{workload_, machine_, first, layout->nests};
    const Cost cost = ranking_.of(StepTimer(workload_, machine_).time(step));
    return ChainProposal{*std::move(layout), cost};
  }
  return {};
}

}  // namespace smaug
