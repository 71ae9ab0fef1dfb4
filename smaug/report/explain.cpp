#include "smaug/report/explain.h"

#include <algorithm>
#include <numeric>

#include "backends/scratchpad/loops.h"
#include "smaug/report/nest_view.h"
#include "smaug/report/text.h"

namespace smaug {
namespace {

/// An unrolled layer has a nest for each step, so only the costliest are shown.
constexpr int kMostNests = 4;
constexpr size_t kMostRunnersUp = 4;
constexpr int kMapColumns = 40;

std::string bytes(int64_t count) { return withPrefix(static_cast<double>(count), "B"); }

std::string timesBound(int64_t found, int64_t bound, const std::string& boundText) {
  if (bound == 0) return "";
  return fmt::format("{:.2f}x the lower bound of {}", static_cast<double>(found) / bound,
                     boundText);
}

std::string_view causeOf(std::string_view bound) {
  if (bound == "compute") return "the engines are busy for longer than the transfers take";
  if (bound == "host") return "the accelerator mostly waits for the host";
  if (bound == "dram") return "transfers take longest, and little of the data moves twice";
  return "transfers take longest, and data is fetched again for lack of room";
}

std::string overview(const Report& report, const Layer& layer) {
  const Figures& figures = layer.figures;
  const auto real = [&](std::string_view key) {
    return std::get<double>(report.result(key, layer));
  };
  TextTable table("ll");
  table.add({"Nodes", joined(layer.nodes, ", ")});
  table.add({"Cycles",
             fmt::format("{} ({} of the network): {} compute, {} waiting for transfers, {} host",
                         withCommas(figures.cycles), percent(figures.cycles, report.total.cycles),
                         withCommas(figures.computeCycles), withCommas(figures.transferCycles()),
                         withCommas(figures.hostCycles))});
  if (figures.lowerBoundCycles > 0)
    table.add({"", timesBound(figures.cycles, figures.lowerBoundCycles,
                              withCommas(figures.lowerBoundCycles))});
  table.add({"DRAM", fmt::format("{} read, {} written", bytes(figures.dramReadBytes),
                                 bytes(figures.dramWriteBytes))});
  if (figures.lowerBoundBytes > 0)
    table.add({"", timesBound(figures.dramBytes(), figures.lowerBoundBytes,
                              bytes(figures.lowerBoundBytes))});
  table.add({"Work", fmt::format("{} MACs in {} tiles, at {} utilization", withCommas(figures.macs),
                                 withCommas(figures.tiles), percent(real("utilization")))});
  table.add({"Energy", withPrefix(real("energy_joules"), "J")});
  table.add({"Bound by", fmt::format("{}: {}", boundOf(figures), causeOf(boundOf(figures)))});
  return table.text("  ");
}

std::string loopNest(const NestView& view) {
  TextTable table("ll");
  std::string indent;
  std::vector<std::string> tile;
  for (const auto& [axis, cut, cores, turns] : view.loops) {
    tile.push_back(fmt::format("{}={}", axis.name, std::min(cut.size, axis.extent)));
    if (cut.count() == 1) continue;
    std::string remark = withCommas(cut.count()) + " tiles";
    if (cut.first != cut.size) remark += fmt::format(", the first of {}", cut.first);
    if (const int64_t last = cut[cut.count() - 1].size(); last != cut.size)
      remark += fmt::format(", the last of {}", last);
    if (axis.kind == AxisKind::Reduction) remark += ", reduced";
    if (turns) remark += ", back and forth";
    if (cores > 1) remark += fmt::format(", over {} cores", cores);
    table.add({fmt::format("{}for {} in 0..{} step {}", indent, axis.name, axis.extent, cut.size),
               "# " + remark});
    indent += "  ";
  }
  return table.text("    ") +
         fmt::format("    {}tile({})\n", indent, printable(joined(tile, ", ")));
}

std::string operandTable(const NestView& view) {
  TextTable table("lllllrrr");
  table.add({"Operand", "Tensor", "Tile", "Halo", "Kept as", "DRAM", "Trips", "Reuse"});
  for (const OperandView& each : view.operands) {
    const bool hasHalo = std::ranges::any_of(each.halo, [](int64_t size) { return size > 0; });
    const bool moves = each.dramBytes > 0;
    table.add({each.operand.name, toString(each.operand.view.type()), toString(each.tile),
               hasHalo ? toString(each.halo) : "-", each.buffering,
               moves ? bytes(each.dramBytes) : "-", moves ? fmt::format("{:.2f}", each.trips) : "-",
               moves ? withPrefix(each.reuse, "") : "-"});
  }
  return table.text("  ");
}

std::string scratchpadMap(const NestView& view, const ScheduledNest& nest, const Machine& machine) {
  std::string text;
  for (int position = 0; position < std::ssize(machine.scratchpads); ++position) {
    const Scratchpad& scratchpad = machine.scratchpads[position];
    std::vector<const OperandView*> held;
    for (const OperandView& each : view.operands)
      if (each.placement.scratchpad == position && each.scratchpadBytes > 0) held.push_back(&each);
    std::ranges::stable_sort(held, {},
                             [](const OperandView* each) { return each->placement.address; });

    TextTable table("lrrl");
    for (const OperandView* each : held) {
      const int64_t begin = each->placement.address, end = begin + each->scratchpadBytes;
      std::string bar;
      for (int column = 0; column < kMapColumns; ++column) {
        const Interval cell{column * scratchpad.bytes, (column + 1) * scratchpad.bytes};
        bar += cell.overlaps({begin * kMapColumns, end * kMapColumns}) ? '#' : '.';
      }
      table.add(
          {each->operand.name, fmt::format("{:#x}", begin), withCommas(end - begin) + " B", bar});
    }
    text += fmt::format("  Scratchpad {}: {} of {} B in use, with tensors kept for other nests\n{}",
                        printable(scratchpad.name), withCommas(nest.occupied[position]),
                        withCommas(scratchpad.bytes), table.text("    "));
  }
  return text;
}

std::vector<std::string> describeTiling(const Nest& nest, const Tiling& tiling) {
  std::vector<std::string> loops, doubled;
  for (const int axis : tiling.order)
    if (cutsOf(nest, tiling)[axis].count() > 1)
      loops.push_back(fmt::format("{}={}", nest.axes[axis].name, tiling.tile[axis]));
  for (size_t operand = 0; operand < nest.operands.size(); ++operand)
    if (tiling.buffering[operand].depth > 1) doubled.push_back(nest.operands[operand].name);
  return {loops.empty() ? "one tile" : joined(loops, " "),
          doubled.empty() ? "-" : joined(doubled, " ")};
}

/// `tiling` with one tile size halved or doubled, or one operand buffered the other way.
std::vector<Tiling> neighboursOf(const Nest& nest, const Tiling& tiling) {
  std::vector<Tiling> neighbours;
  for (int axis = 0; axis < nest.rank(); ++axis) {
    for (const int64_t size : {ceilDiv(tiling.tile[axis], 2), 2 * tiling.tile[axis]}) {
      Tiling& resized = neighbours.emplace_back(tiling);
      resized.tile[axis] = std::min(size, nest.axes[axis].extent);
      resized.firstTile = resized.lastTile = {};
    }
  }
  for (size_t operand = 0; operand < nest.operands.size(); ++operand)
    neighbours.emplace_back(tiling).buffering[operand].depth =
        tiling.buffering[operand].depth > 1 ? 1 : 2;
  return neighbours;
}

std::string runnersUp(const Simulator& simulator, int index) {
  const Options& options = simulator.network().options();
  const TilingProblem problem = simulator.schedule().problem(index, options.objective);
  const Tiling& chosen = simulator.schedule().nests[index].tiling;
  if (whyInvalid(problem, chosen))
    return "  Its chain sets its tiles, so no other plan is compared.\n";

  struct Candidate {
    const char* origin;
    std::vector<std::string> words;
    Figures figures;
  };
  std::vector<Candidate> candidates = {
      {"chosen", describeTiling(problem.nest, chosen), timeTiling(problem, chosen)}};
  const auto consider = [&](const char* origin, const std::vector<Tiling>& tilings) {
    for (const Tiling& tiling : tilings) {
      if (whyInvalid(problem, tiling)) continue;
      const Figures figures = timeTiling(problem, tiling);
      const bool isNew = std::ranges::none_of(candidates, [&](const Candidate& other) {
        return other.figures.cycles == figures.cycles &&
               other.figures.dramBytes() == figures.dramBytes();
      });
      if (isNew) candidates.push_back({origin, describeTiling(problem.nest, tiling), figures});
    }
  };
  consider("proposed", options.chosenStrategy()(problem));
  consider("nearby", neighboursOf(problem.nest, chosen));
  std::ranges::stable_sort(candidates.begin() + 1, candidates.end(), {},
                           [&](const Candidate& each) {
                             return score(each.figures, problem.machine, options.objective);
                           });
  candidates.resize(std::min(candidates.size(), 1 + kMostRunnersUp));

  TextTable table("lllrr");
  table.add({"", "Tile loops", "Double buffers", "Cycles", "DRAM"});
  for (const auto& [origin, words, figures] : candidates)
    table.add({origin, words[0], words[1], withCommas(figures.cycles), bytes(figures.dramBytes())});
  return "  The plans that came next, each timed alone on idle hardware\n" + table.text("    ");
}

/// The position of the first nest of the chain that `index` is in, if it is in one.
std::optional<int> chainOf(const Schedule& schedule, int index) {
  for (int head = index; head >= 0; --head)
    if (const int length = schedule.nests[head].chain; length > 1)
      return head + length > index ? std::optional(head) : std::nullopt;
  return std::nullopt;
}

std::string explainNest(const Simulator& simulator, int index) {
  const Schedule& schedule = simulator.schedule();
  const std::vector<Nest>& nests = schedule.workload->nests;
  std::string text = fmt::format("\nNest {}: {} cycles\n", printable(nests[index].name),
                                 withCommas(simulator.timing().nests[index].cycles));
  if (schedule.nests[index].onHost)
    return text + "  Runs on the host: the accelerator lacks one of its operations.\n";
  if (const std::optional<int> head = chainOf(schedule, index))
    text += fmt::format(
        "  Runs depth first in a chain of {} nests from {}, in stripes of height {}.\n"
        "  A stripe may end before a tile does, which adds kernel calls.\n",
        schedule.nests[*head].chain, printable(nests[*head].name),
        schedule.nests[*head].stripeRows);
  const NestView view = viewNest(schedule, simulator.timing(), index);
  return joined(
      {text + loopNest(view), operandTable(view),
       scratchpadMap(view, schedule.nests[index], schedule.machine), runnersUp(simulator, index)},
      "\n");
}

}  // namespace

std::string explainLayer(const Simulator& simulator, std::string_view name) {
  const Report& report = simulator.report();
  require(!report.layers.empty(), "no layer does any work");
  const auto cyclesOf = [](const Layer& each) { return each.figures.cycles; };
  const Layer& layer =
      name.empty() ? *std::ranges::max_element(report.layers, {}, cyclesOf) : report.layer(name);
  std::string text = printable(fmt::format("{} ({}) of {} on {}", layer.name, layer.op,
                                           report.model, report.machine.hardware.name())) +
                     "\n" + overview(report, layer);

  std::vector<int> nests(layer.plan.size());
  std::iota(nests.begin(), nests.end(), layer.firstNest);
  if (nests.size() > kMostNests) {
    text +=
        fmt::format("\nOf its {} nests, these are the {} costliest.\n", nests.size(), kMostNests);
    std::ranges::stable_sort(nests, std::greater{},
                             [&](int nest) { return simulator.timing().nests[nest].cycles; });
    nests.resize(kMostNests);
    std::ranges::sort(nests);
  }
  for (const int nest : nests) text += explainNest(simulator, nest);
  return text +
         "\nTrips: DRAM payload over the tensor's size. Reuse: points of the nest for each element "
         "moved.\n";
}

}  // namespace smaug
