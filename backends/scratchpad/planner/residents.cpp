#include "backends/scratchpad/planner/residents.h"

namespace smaug {

template <class Visit>
void Residents::forEachGap(int scratchpad, Visit visit) const {
  constexpr int kForever = std::numeric_limits<int>::max();
  int64_t start = 0;
  int below = kForever;
  for (const Resident& resident : residents_) {
    if (resident.scratchpad != scratchpad || resident.isOverwritten) continue;
    visit(Interval{start, resident.addresses.begin}, below, resident.lastUse);
    start = resident.addresses.end;
    below = resident.lastUse;
  }
  visit(Interval{start, machine_->scratchpads[scratchpad].bytes / 8 * 8}, below, kForever);
}

const Resident* Residents::find(int buffer) const {
  const auto found = std::ranges::find(residents_, buffer, &Resident::buffer);
  return found == end() ? nullptr : &*found;
}

bool Residents::holdsSameTensors(const Residents& other) const {
  return residents_.size() == other.residents_.size() &&
         std::ranges::all_of(residents_,
                             [&](const Resident& own) { return other.find(own.buffer); });
}

bool Residents::admit(int buffer, int scratchpad, int64_t bytes, int lastUse) {
  std::optional<Interval> best;
  std::pair<int, int64_t> bestMerit;
  forEachGap(scratchpad, [&](Interval gap, int below, int above) {
    const std::pair merit{std::max(below, above), -gap.size()};
    if (gap.size() < bytes || (best && merit <= bestMerit)) return;
    best = below >= above ? Interval{gap.begin, gap.begin + bytes}
                          : Interval{gap.end - bytes, gap.end};
    bestMerit = merit;
  });
  if (!best) return false;
  const auto next = std::ranges::find_if(
      residents_, [&](const Resident& other) { return other.addresses.begin >= best->end; });
  residents_.insert(next, {buffer, scratchpad, *best, lastUse});
  return true;
}

void Residents::overwrite(int old, int buffer, int lastUse) {
  const auto place = std::ranges::find(residents_, old, &Resident::buffer);
  const Resident successor{buffer, place->scratchpad, place->addresses, lastUse};
  place->isOverwritten = true;
  residents_.insert(place, successor);
}

void Residents::retireBefore(int nest) {
  const auto isDone = [&](const Resident& resident) { return resident.lastUse < nest; };
  residents_.erase(std::remove_if(residents_.begin(), residents_.end(), isDone), residents_.end());
}

void Residents::clear() {
  residents_.clear();
  residents_.shrink_to_fit();
}

Interval Residents::largestGap(int scratchpad) const {
  Interval largest;
  forEachGap(scratchpad, [&](Interval gap, int, int) {
    if (gap.size() > largest.size()) largest = gap;
  });
  return largest;
}

ScratchpadBytes Residents::largestGaps() const {
  ScratchpadBytes bytes{};
  for (int pad = 0; pad < std::ssize(machine_->scratchpads); ++pad)
    bytes[pad] = largestGap(pad).size();
  return bytes;
}

ScratchpadBytes Residents::occupied() const {
  ScratchpadBytes bytes{};
  for (const Resident& resident : residents_)
    if (!resident.isOverwritten) bytes[resident.scratchpad] += resident.addresses.size();
  return bytes;
}

}  // namespace smaug
