// How the timeline skips the periods of a loop once they repeat.

#include "backends/scratchpad/cost/counts.h"
#include "backends/scratchpad/step_timer.h"

namespace smaug {

template <class Visit>
void StepTimer::forEachTime(Visit visit) {
  for (Cycles* time : {&now_, &host_, &stepStart_, &launched_}) visit(*time);
  const int written = nests_[0].costs.nest.output().view.buffer;
  for (const Operand& operand : nests_[0].costs.nest.operands)
    if (operand.view && (!operand.isRead() || operand.view.buffer != written))
      visit(stored_[operand.view.buffer]);
  for (Core& core : std::span(cores_).first(coresInStep_)) {
    for (Cycles* time : {&core.loads, &core.engine, &core.stores}) visit(*time);
    for (Slot& slot : core.slots) {
      visit(slot.written);
      visit(slot.read);
    }
  }
  bus_.forEachTime(visit);
}

template <class Visit>
void StepTimer::forEachCount(Visit visit) {
  NestState& nest = nests_[0];
  visit(nest.figures.loadCycles);
  visit(nest.figures.storeCycles);
  for (int64_t& bytes : nest.figures.activity.scratchpadBytes) visit(bytes);
  for (Core& core : std::span(cores_).first(coresInStep_)) visit(core.busyInStep);
  for (auto& call : nest.calls) visit(call.count);
  for (auto& transfers : nest.transfers) visit(transfers.second.count);
}

// A command starts at the latest of some times. If over one period each of them has either moved
// on by the same amount or lain too early to matter, the next period can only be the same again.
bool StepTimer::skips(int axis, bool continues, int64_t repeats) {
  if (observer_) return false;
  for (Mark& mark : marks_)
    mark.earliestStart = std::min(mark.earliestStart, current_.earliestStart);
  current_.earliestStart = kMaxCount;
  current_.times.clear();
  current_.counts.clear();
  forEachTime([&](Cycles time) { current_.times.push_back(time); });
  forEachCount([&](int64_t count) { current_.counts.push_back(count); });
  Mark& before = marks_[axis];
  const auto repeatsAgain = [&](Cycles now, Cycles then) {
    return now - then == now_ - before.times[0] || (now == then && then < before.earliestStart);
  };
  if (!continues || current_.counts.size() != before.counts.size() ||
      !std::ranges::equal(current_.times, before.times, repeatsAgain)) {
    std::swap(before, current_);
    current_.earliestStart = kMaxCount;
    return false;
  }
  auto time = before.times.begin(), count = before.counts.begin();
  forEachTime([&](Cycles& value) { addTimes(value, value - *time++, repeats); });
  forEachCount([&](int64_t& value) { addTimes(value, value - *count++, repeats); });
  return true;
}

}  // namespace smaug
