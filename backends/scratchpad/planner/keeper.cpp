#include "backends/scratchpad/planner/keeper.h"

#include "backends/scratchpad/named_choices.h"
#include "core/passes.h"

namespace smaug {
namespace {

/// Each step of the planner takes time and memory for every tensor on chip.
constexpr size_t kMostResidents = 1024;

/// Whether two operands of a finish have each element at the same place in their buffers.
bool liesLike(const Nest& nest, const Operand& operand, const Operand& output) {
  std::vector<int> along;
  for (const Index& index : output.index) along.push_back(index.axis);
  View view = viewAlong(nest, operand, along);
  view.buffer = output.view.buffer;
  return view.sameElements(output.view);
}

}  // namespace

bool Keeper::canKeep(int index, const Operand& operand) const {
  if (!fusion_ || !operand.view) return false;
  const Lifetime& lifetime = lifetimes_[operand.view.buffer];
  const bool entersHere = operand.isRead() ? lifetime.writers == 0 : lifetime.firstUse == index;
  return lifetime.scratchpad >= 0 && entersHere;
}

Keeper::Options Keeper::options(const Decision& decision, const NestPlan& choices) const {
  const int index = decision.end - 1;
  const bool inChain = decision.first < index;
  const Nest& nest = workload_.nests[index];
  if (const auto& names = choices.keep) {
    uint32_t kept = 0;
    for (const std::string& name : *names) {
      const int id = operandNamed(nest, name);
      require(canKeep(index, nest.operands[id]) && !(inChain && nest.operands[id].isRead()),
              "the plan cannot run: '{}' cannot stay on chip from here", name);
      kept |= 1U << id;
    }
    return {kept};
  }
  if (decision.residents.size() >= kMostResidents) return {0};
  uint32_t result = 0, reread = 0;
  for (size_t id = 0; id < nest.operands.size(); ++id) {
    const Operand& operand = nest.operands[id];
    if (!canKeep(index, operand)) continue;
    const Lifetime& lifetime = lifetimes_[operand.view.buffer];
    if (lifetime.bytes > machine_.scratchpads[lifetime.scratchpad].bytes) continue;
    if (!operand.isRead()) result = 1U << id;
    if (operand.isRead() && !inChain && lifetime.lastUse > index &&
        lifetime.traffic > 1.5 * static_cast<double>(lifetime.bytes))
      reread |= 1U << id;
  }
  Options options{0};
  for (const uint32_t option : {result, reread, result | reread})
    if (std::ranges::find(options, option) == options.end()) options.push_back(option);
  return options;
}

std::optional<int> Keeper::overwritable(int index, const Residents& residents) const {
  const Nest& nest = workload_.nests[index];
  const View& result = nest.output().view;
  const Lifetime& own = lifetimes_[result.buffer];
  for (const Operand& operand : nest.operands) {
    const View& view = operand.view;
    const Resident* old = residents.find(view.buffer);
    const auto isOld = [&](const Operand& other) { return other.view.buffer == view.buffer; };
    if (old != nullptr && old->lastUse == index && old->scratchpad == own.scratchpad &&
        old->addresses.size() == own.bytes && own.writers == 1 &&
        lifetimes_[view.buffer].writers > 0 && operand.finishOnly && view.dtype == result.dtype &&
        liesLike(nest, operand, nest.output()) && std::ranges::count_if(nest.operands, isOld) == 1)
      return view.buffer;
  }
  return {};
}

std::optional<Cost> Keeper::admit(Decision& decision) const {
  Cost cost;
  const int index = decision.end - 1;
  Residents& residents = decision.residents;
  const Nest& nest = workload_.nests[index];
  for (int id = 0; id < std::ssize(nest.operands); ++id) {
    const int buffer = nest.operands[id].view.buffer;
    if (!contains(decision.kept, id) || residents.find(buffer) != nullptr) continue;
    const Lifetime& lifetime = lifetimes_[buffer];
    const bool mayOverwrite = decision.first == index && !nest.operands[id].isRead();
    if (const auto old = mayOverwrite ? overwritable(index, residents) : std::nullopt) {
      residents.overwrite(*old, buffer, lifetime.lastUse);
    } else if (!residents.admit(buffer, lifetime.scratchpad, lifetime.bytes, lifetime.lastUse)) {
      return {};
    }
    if (nest.operands[id].isRead())
      cost = cost + ranking_.ofMoving(static_cast<double>(lifetime.bytes));
  }
  return cost;
}

}  // namespace smaug
