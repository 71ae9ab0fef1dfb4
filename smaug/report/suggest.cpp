#include "smaug/report/suggest.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "smaug/report/text.h"

namespace smaug {
namespace {

constexpr size_t kMostSuggestions = 5;
constexpr double kLeastGain = 0.01;
constexpr double kNanosecondsToPlan = 1e7;

/// Each resource doubled, each overhead halved, and each other way to use the same parts.
Settings changesToTry(const Machine& machine, const Figures& total) {
  const Hardware& hardware = machine.hardware;
  Settings changes;
  const auto set = [&](const std::string& key, const std::string& value) {
    if (hardware.get(key) != value) changes.emplace_back(key, value);
  };
  const auto scale = [&](const std::string& key, double factor) {
    const double now = parseSize(hardware.get(key)).value_or(0);
    const double next = factor < 1 ? std::floor(now * factor) : now * factor;
    if (next != now) set(key, fmt::format("{}", next));
  };
  for (const char* key : {"dram.gbps", "array.rows", "array.cols", "vector.lanes", "cores",
                          "dma.bytes_per_cycle", "dma.requests_in_flight"})
    scale(key, 2);
  for (const Scratchpad& scratchpad : machine.scratchpads) {
    scale(fmt::format("scratchpads.{}.size", scratchpad.name), 2);
    scale(fmt::format("scratchpads.{}.bytes_per_cycle", scratchpad.name), 2);
  }
  if (total.activity.hostCycles > 0) {
    for (const char* key : {"host.threads", "host.gbps", "host.gops"}) scale(key, 2);
    set("host.access", "coherent");
  }
  if (hardware.get("host.access") != "dma") scale("host.coherent_gbps", 2);
  for (const char* key : {"dma.setup_cycles", "dram.latency_ns", "call_cycles", "host.launch_ns"})
    scale(key, 0.5);
  set("dma.buffers", "2");
  set("dma.overlaps_compute", "true");
  if (hardware.get("array.kind") == "systolic")
    for (const char* dataflow : {"ws", "os", "is"}) set("array.dataflow", dataflow);
  return changes;
}

std::string readable(const std::string& key, const std::string& value) {
  return key.ends_with(".size") ? sizeText(std::llround(parseSize(value).value_or(0))) : value;
}

double multiple(double after, double before) { return before == 0 ? 1 : after / before; }

struct Trial {
  /// Of the objective, as a multiple of what it was.
  double score = 1;
  Suggestion suggestion;
};

Trial tryChange(const Simulator& base, const std::string& key, const std::string& value) {
  const Machine& machine = base.schedule().machine;
  const Simulator changed(base.network(), machine.hardware.with({{key, value}}));
  const auto compare = [&](auto&& figure) {
    return multiple(figure(changed.total(), changed.schedule().machine),
                    figure(base.total(), machine));
  };
  const auto compareKey = [&](std::string_view name) {
    return compare([&](const Figures& figures, const Machine& on) {
      const ResultValue result = findResultKey(name).of(figures, on);
      return std::holds_alternative<double>(result)
                 ? std::get<double>(result)
                 : static_cast<double>(std::get<int64_t>(result));
    });
  };
  const Objective objective = base.network().options().objective;
  return {
      compare(
          [&](const Figures& figures, const Machine& on) { return score(figures, on, objective); }),
      {key, readable(key, machine.hardware.get(key)), readable(key, value), compareKey("seconds"),
       compareKey("dram_bytes"), compareKey("energy_joules"), compareKey("area_mm2")}};
}

}  // namespace

std::vector<Suggestion> suggestChanges(const Simulator& simulator) {
  const Settings changes = changesToTry(simulator.schedule().machine, simulator.total());
  std::vector<Trial> trials(changes.size());
  withThreads(simulator.network().options().threads, [&] {
    parallelFor(std::ssize(changes), kNanosecondsToPlan, [&](int64_t begin, int64_t end) {
      for (int64_t each = begin; each < end; ++each) {
        try {
          trials[each] = tryChange(simulator, changes[each].first, changes[each].second);
        } catch (const InputError&) {
          // A value past its limit, or one that a forced plan cannot run on, is no suggestion.
        }
      }
    });
  });
  std::ranges::stable_sort(trials, {}, &Trial::score);
  std::vector<Suggestion> suggestions;
  for (const Trial& trial : trials)
    if (trial.score <= 1 - kLeastGain && suggestions.size() < kMostSuggestions)
      suggestions.push_back(trial.suggestion);
  return suggestions;
}

std::string formatSuggestions(const std::vector<Suggestion>& suggestions) {
  if (suggestions.empty()) return "No single change to the hardware gains 1% or more.\n";
  const auto change = [](double factor) { return fmt::format("{:+.1f}%", 100 * (factor - 1)); };
  TextTable table("llrrrr");
  table.add({"Change that helps most", "Now", "Time", "DRAM", "Energy", "Area"});
  for (const Suggestion& each : suggestions)
    table.add({fmt::format("--set {}={}", each.key, each.to), each.from, change(each.seconds),
               change(each.dramBytes), change(each.joules), change(each.area)});
  return table.text();
}

}  // namespace smaug
