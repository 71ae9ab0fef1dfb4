// How the timeline skips the periods of a loop once they repeat.

#include "backends/scratchpad/cost/counts.h"
#include "backends/scratchpad/step_timer.h"

namespace smaug {

template <class Visit>
void StepTimer::forEachTime(Visit visit) {
  for (Cycles* time : {&now_, &stepStart_, &launched_}) visit(*time);
  const Nest& nest = nests_[0].costs.nest;
  for (size_t id = 0; id < nest.operands.size(); ++id)
    if (const Operand& operand = nest.operands[id];
        operand.view && (!operand.isRead() || operand.view.buffer != nest.output().view.buffer))
      visit(*nests_[0].stored[id]);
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

// A command starts at the latest of some times. If each of them has either moved on by the same
// amount or lain too early to matter, what follows can only be the same again. A host that has held
// nothing up may also move on by less, as it then runs ever further ahead.
bool StepTimer::repeatsSince(const Mark& mark) const {
  const Cycles elapsed = now_ - mark.times[0], hostElapsed = host_ - mark.host;
  const auto repeats = [&](Cycles now, Cycles then) {
    return now - then == elapsed || (now == then && then < mark.earliestStart);
  };
  return (hostWaits_ == mark.hostWaits ? hostElapsed <= elapsed : hostElapsed == elapsed) &&
         current_.counts.size() == mark.counts.size() &&
         std::ranges::equal(current_.times, mark.times, repeats);
}

int64_t StepTimer::skip(int axis, bool continues, int64_t repeats) {
  if (observer_) return 0;
  for (Mark& mark : marks_)
    mark.earliestStart = std::min(mark.earliestStart, current_.earliestStart);
  current_.earliestStart = kMaxCount;
  current_.times.clear();
  current_.counts.clear();
  forEachTime([&](Cycles time) { current_.times.push_back(time); });
  forEachCount([&](int64_t count) { current_.counts.push_back(count); });
  Mark& mark = marks_[axis];
  ++mark.since;
  if (continues && mark.since <= repeats && repeatsSince(mark)) {
    const int64_t times = repeats / mark.since;
    auto time = mark.times.begin(), count = mark.counts.begin();
    forEachTime([&](Cycles& value) { addTimes(value, value - *time++, times); });
    forEachCount([&](int64_t& value) { addTimes(value, value - *count++, times); });
    addTimes(host_, host_ - mark.host, times);
    return times * mark.since;
  }
  // Cores that contend may take many periods to come round, so marks stay for ever longer.
  if (continues && mark.since <= mark.before / 4) return 0;
  mark.before = continues ? mark.before + mark.since : 0;
  mark.since = 0;
  mark.times.swap(current_.times);
  mark.counts.swap(current_.counts);
  mark.earliestStart = kMaxCount;
  mark.host = host_;
  mark.hostWaits = hostWaits_;
  return 0;
}

}  // namespace smaug
