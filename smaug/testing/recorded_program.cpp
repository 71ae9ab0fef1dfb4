#include "smaug/testing/recorded_program.h"

#include <numeric>
#include <random>

namespace smaug::testing {

RecordedProgram::RecordedProgram(const Schedule& schedule) : schedule_(schedule) {
  forEachStep(schedule, [&](const Step& step) { expand(step, *this); });
}

void RecordedProgram::touch(History& history, bool writes, bool keepsWriters) {
  const int self = static_cast<int>(commands.size()) - 1;
  std::vector<int>& own = waits.back();
  const auto await = [&](const std::vector<int>& others) {
    for (const int other : others)
      if (other != self && std::find(own.rbegin(), own.rend(), other) == own.rend())
        own.push_back(other);
  };
  if (!keepsWriters) await(history.writers);
  if (!writes) return history.readers.push_back(self);
  if (keepsWriters) return history.writers.push_back(self);
  await(history.readers);
  history = {{self}};
}

void RecordedProgram::touchSite(int operand, const Site& site, bool writes) {
  constexpr int64_t kWord = 8;
  const Command& command = commands.back();
  const Placement& placement = schedule_.nests[command.nest].placements[operand];
  const int64_t size = schedule_.machine.scratchpads[placement.scratchpad].bytes;
  const int64_t begin = placement.address + site.buffer * placement.bytes,
                end = begin + placement.bytes;
  require(begin >= 0 && end <= size, "command {} leaves its scratchpad", commands.size());
  std::vector<History>& words = words_[{command.core, placement.scratchpad}];
  words.resize(size / kWord);
  // A region that lies wholly in the padding is never loaded, and has no element to read.
  const View& view = schedule_.workload->nests[command.nest].operands[operand].view;
  const bool isEmpty = placement.kind == Placement::Kind::Tiles &&
                       std::any_of(site.region.begin(), site.region.begin() + view.rank(),
                                   [](Interval along) { return along.empty(); });
  for (int64_t word = begin / kWord; word < end / kWord && !isEmpty; ++word) {
    require(writes || placement.kind == Placement::Kind::Window || !words[word].writers.empty(),
            "command {} reads a byte that was never written", commands.size());
    touch(words[word], writes);
  }
}

void RecordedProgram::touchDram(int operand, bool writes) {
  const Command& command = commands.back();
  const View& view = schedule_.workload->nests[command.nest].operands[operand].view;
  if (!view) {
    std::vector<int64_t> tile{command.nest, operand};
    for (int dim = 0; dim < view.rank(); ++dim) tile.push_back(command.box[dim].begin);
    return touch(dram_[tile], writes);
  }
  // The stores to a tensor write different elements, so they need not wait for each other.
  touch(dram_[{view.buffer}], writes, writes);
}

void RecordedProgram::operator()(const Command& given) {
  Command& command = commands.emplace_back(given);
  command.sites = sites_.emplace_back(given.sites.begin(), given.sites.end());
  waits.emplace_back();
  const std::vector<Operand>& operands = schedule_.workload->nests[command.nest].operands;
  const int id = command.operand;
  if (command.kind == CommandKind::Move) {
    touchSite(id, command.from, false);
    touchSite(id, command.sites[id], true);
  } else if (id >= 0) {
    const bool isLoad = command.kind == CommandKind::Load;
    if (const auto& how = operands[id].indirection)
      touchSite(how->indices, command.sites[how->indices], false);
    touchSite(id, command.sites[id], isLoad);
    touchDram(id, !isLoad);
  }
  for (int each = 0; id < 0 && each < std::ssize(operands); ++each) {
    const Operand& operand = operands[each];
    if (command.kind == CommandKind::Host) {
      if (operand.view) touchDram(each, !operand.isRead());
    } else if (command.finishes || !operand.finishOnly) {
      if (operand.role == Role::Accumulator && !command.first)
        touchSite(each, command.sites[each], false);
      touchSite(each, command.sites[each], !operand.isRead());
    }
  }
}

std::vector<int> RecordedProgram::shuffled(uint64_t seed) const {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> times(commands.size());
  for (size_t command = 0; command < times.size(); ++command) {
    for (const int earlier : waits[command])
      times[command] = std::max(times[command], times[earlier]);
    times[command] += 1 + random() % (random() % 8 == 0 ? 10'000 : 10);
  }
  std::vector<int> order(commands.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int command) { return times[command]; });
  return order;
}

}  // namespace smaug::testing
