// Chooses which tensors stay on chip and which nests run as chains: a dynamic programme over the
// nests that keeps the few best sets of resident tensors after each.

#include <unordered_map>

#include "backends/scratchpad/named_choices.h"
#include "backends/scratchpad/planner/keeper.h"
#include "core/interrupt.h"
#include "core/names.h"

namespace smaug {
namespace {

constexpr size_t kBeam = 3;
constexpr int kLongestChain = 8;

/// The user's choices for each nest, or null.
std::vector<const NestPlan*> choicesByNest(const Workload& workload, const Plan& plan) {
  std::vector<const NestPlan*> choices(workload.nests.size());
  if (plan.nests.empty()) return choices;
  std::unordered_map<std::string_view, size_t> positions;
  for (size_t index = 0; index < choices.size(); ++index)
    positions.emplace(workload.nests[index].name, index);
  for (const NestPlan& own : plan.nests) {
    const auto found = positions.find(own.name);
    if (found == positions.end())
      within("the plan",
             [&] { failUnknown("layer", own.name, namesOf(workload.nests, &Nest::name)); });
    require(choices[found->second] == nullptr, "the plan has two entries for '{}'", own.name);
    const auto room = static_cast<int64_t>(choices.size() - found->second);
    require(own.chain.value_or(1) >= 1 && own.chain.value_or(1) <= room,
            "the plan gives '{}' a chain of {}; it must be 1 to {}", own.name,
            own.chain.value_or(1), room);
    require(own.stripeRows.value_or(1) >= 1, "the plan gives '{}' stripes without rows", own.name);
    choices[found->second] = &own;
  }
  return choices;
}

class Planner {
 public:
  Planner(const Workload& workload, const Machine& machine, const PlanOptions& options)
      : workload_(workload),
        machine_(machine),
        fusion_(options.fusion),
        forced_(choicesByNest(workload, options.forced)),
        ranking_(machine, options.objective),
        tiler_(workload, machine, options, forced_),
        lifetimes_(workload, tiler_),
        keeper_(workload, machine, ranking_, lifetimes_, fusion_),
        chainer_(workload, machine, ranking_, tiler_, lifetimes_),
        paths_(workload.nests.size() + 1) {}

  std::vector<ScheduledNest> plan() {
    paths_[0].push_back({{0, 0, Residents(machine_)}});
    int forcedChainEnd = 0, forcedChainStart = -1, forgotten = 0;
    for (int index = 0; index < std::ssize(workload_.nests); ++index) {
      pollInterrupt();
      if (const int length = choicesOf(index).chain.value_or(1);
          length > 1 && index >= forcedChainEnd) {
        forcedChainStart = index;
        forcedChainEnd = index + length;
      }
      within("layer '" + workload_.nests[index].name + "'", [&] {
        if (index >= forcedChainEnd) extendFreely(index);
        if (index + 1 == forcedChainEnd) extendByForcedChain(forcedChainStart, forcedChainEnd);
      });
      advanceTo(index + 1);
      // Paths that no chain can go on from need not list their tensors.
      for (; index + 1 >= forcedChainEnd && forgotten + kLongestChain <= index + 1; ++forgotten)
        for (Path& path : paths_[forgotten]) path.last.residents.clear();
    }
    return placeBestPath();
  }

 private:
  /// One way to run the nests before `last.end`.
  struct Path {
    Decision last;
    const Path* previous = nullptr;
    Cost cost;
    /// Its rank with the traffic that is still to come, less what its tensors on chip can save.
    double promise = 0;

    /// The tensors that it leaves on chip.
    Residents residents() const {
      Residents kept = last.residents;
      kept.retireBefore(last.end);
      return kept;
    }
    /// How many they are.
    int64_t crowd() const {
      return std::ranges::count_if(last.residents,
                                   [&](const Resident& own) { return own.lastUse >= last.end; });
    }
  };

  const NestPlan& choicesOf(int index) const {
    return forced_[index] != nullptr ? *forced_[index] : noChoices_;
  }

  /// Calls `visit` on each way to go on from `first` to `end` whose resident tensors fit.
  template <class Visit>
  void forEachExtension(int first, int end, Visit visit) const {
    for (const Path& path : paths_[first]) {
      const Decision start{first, end, path.residents()};
      for (const uint32_t kept : keeper_.options(start, choicesOf(end - 1))) {
        Path next{start, &path};
        next.last.kept = kept;
        const std::optional<Cost> loading = keeper_.admit(next.last);
        if (!loading) continue;
        next.cost = path.cost + *loading;
        visit(next);
      }
    }
  }

  void extendFreely(int index) {
    const NestCosts& costs = tiler_.costsOf(index);
    forEachExtension(index, index + 1, [&](Path& next) {
      const Residents& residents = next.last.residents;
      if (costs.needsHost()) {
        next.cost = next.cost + ranking_.of(costs.onHost());
      } else if (const Proposal* proposal =
                     tiler_.propose(index, residentOperands(workload_.nests[index], residents),
                                    residents.largestGaps())) {
        next.cost = next.cost + proposal->cost;
      } else {
        return;
      }
      paths_[index + 1].push_back(std::move(next));
    });
    for (int first = index; fusion_ && first >= 0 && index - first < kLongestChain; --first) {
      const NestPlan& choices = choicesOf(first);
      if (choices.chain || choosesTiling(choices) || tiler_.costsOf(first).needsHost()) break;
      if (first < index && choices.keep) break;
      if (first < index && chainer_.isClosed(first, index + 1))
        extendByChain(first, index + 1, false);
    }
    if (paths_[index + 1].empty()) refuse(index);
  }

  void extendByForcedChain(int first, int end) {
    const std::string& name = workload_.nests[first].name;
    for (int index = first; index < end; ++index) {
      const NestPlan& own = choicesOf(index);
      require(!choosesTiling(own) && (index == first || own.chain.value_or(1) == 1),
              "the plan cannot run: the chain from '{}' settles the tiles of '{}'", name, own.name);
    }
    require(fusion_ && chainer_.isClosed(first, end) && Stripes::of(workload_, first, end - first),
            "the plan cannot run: the layers from '{}' do not pass rows to each other alone", name);
    extendByChain(first, end, true);
    require(!paths_[end].empty(), "the plan cannot run: the chain from '{}' does not fit", name);
  }

  void extendByChain(int first, int end, bool isForced) {
    boost::container::small_vector<uint32_t, kLongestChain> resident(end - first);
    forEachExtension(first, end, [&](Path& next) {
      const Residents& residents = next.last.residents;
      for (int index = first; index < end; ++index)
        resident[index - first] = residentOperands(workload_.nests[index], residents);
      const std::span masks(resident.data(), resident.size());
      const ScratchpadBytes capacity = residents.largestGaps();
      if (!isForced) {
        const std::optional<Cost> least = chainer_.leastCost(first, masks, capacity);
        if (!least || !mayPay(next, *least)) return;
      }
      next.last.chain = chainer_.propose(first, masks, capacity, choicesOf(first).stripeRows);
      if (next.last.chain == nullptr) return;
      next.cost = next.cost + next.last.chain->cost;
      paths_[end].push_back(std::move(next));
    });
  }

  /// Whether a path that ends in a chain, at the `least` that this could cost, would beat those
  /// that end like it.
  bool mayPay(const Path& path, const Cost& least) const {
    // A chain is not tried for a gain of less than this share of its own cost.
    constexpr double kMargin = 1.02;
    const double margin = ranking_.objective == Objective::Traffic ? 1 : kMargin;
    const double rank =
        ranking_(path.cost + Cost{least.cycles * margin, least.bytes, least.joules * margin});
    const Residents after = path.residents();
    return std::ranges::none_of(paths_[path.last.end], [&](const Path& other) {
      return ranking_(other.cost) <= rank && other.residents().holdsSameTensors(after);
    });
  }

  [[noreturn]] void refuse(int index) const {
    const Path& emptiest = *std::ranges::min_element(paths_[index], {}, &Path::crowd);
    Decision decision{index, index + 1, emptiest.residents()};
    const Residents& residents = decision.residents;
    decision.kept = keeper_.options(decision, choicesOf(index))[0];
    require(keeper_.admit(decision).has_value(),
            "the plan cannot run: the tensors that it keeps on chip do not fit");
    fail("{}", tiler_.whyNone(index, residentOperands(workload_.nests[index], residents),
                              residents.largestGaps()));
  }

  /// Keeps the most promising paths that end at `end`, and always the one with the least on chip,
  /// which can run whatever follows.
  void advanceTo(int end) {
    lifetimes_.pass(end - 1);
    std::vector<Path>& paths = paths_[end];
    for (Path& path : paths)
      path.promise =
          ranking_(path.cost + ranking_.ofMoving(lifetimes_.trafficWith(path.last.residents)));
    std::ranges::stable_sort(paths, {}, &Path::promise);
    const auto emptiest = std::ranges::min_element(paths, {}, &Path::crowd);
    std::vector<Path> kept;
    for (auto path = paths.begin(); path != paths.end(); ++path) {
      if (kept.size() >= kBeam && path != emptiest) continue;
      const Residents residents = path->residents();
      if (std::ranges::none_of(kept, [&](const Path& other) {
            return other.residents().holdsSameTensors(residents);
          }))
        kept.push_back(std::move(*path));
    }
    paths = std::move(kept);
  }

  /// Takes the best path's decisions again, which gives its tensors the same addresses.
  std::vector<ScheduledNest> placeBestPath() {
    std::vector<const Decision*> route;
    for (const Path* path = paths_.back().data(); path->previous != nullptr; path = path->previous)
      route.push_back(&path->last);
    std::ranges::reverse(route);
    Placer placer(workload_, machine_, tiler_);
    Residents residents(machine_);
    for (const Decision* taken : route) {
      Decision decision = *taken;
      decision.residents = std::move(residents);
      SMAUG_CHECK(keeper_.admit(decision).has_value());
      placer.place(decision);
      residents = std::move(decision.residents);
      residents.retireBefore(decision.end);
    }
    return std::move(placer.nests);
  }

  const Workload& workload_;
  const Machine& machine_;
  const bool fusion_;
  const NestPlan noChoices_;
  const std::vector<const NestPlan*> forced_;
  const Ranking ranking_;
  Tiler tiler_;
  Lifetimes lifetimes_;
  const Keeper keeper_;
  Chainer chainer_;
  /// By the nest that they end before.
  std::vector<std::vector<Path>> paths_;
};

}  // namespace

Schedule makeSchedule(std::shared_ptr<const Workload> workload, const Machine& machine,
                      const PlanOptions& options) {
  std::vector<ScheduledNest> nests = Planner(*workload, machine, options).plan();
  return {std::move(workload), machine, std::move(nests), options.fusion};
}

}  // namespace smaug
