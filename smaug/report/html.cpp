#include "smaug/report/html.h"

#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/scratchpad/loops.h"
#include "smaug/report/nest_view.h"
#include "smaug/report/page.h"
#include "smaug/report/text.h"

namespace smaug {
namespace {

/// Pictures go to the costliest layers first, until they fill this much of the page.
constexpr size_t kBytesForPictures = 4'000'000;
/// What one picture shows at most: commands, and tiles along each side, or along one with halos.
constexpr int64_t kMostCommands = 300, kMostTiles = 32, kMostTilesWithHalos = 12;
constexpr size_t kMostNodeNames = 8;

/// The first commands of one layer on the first core, and the count of them all.
struct Commands {
  /// Four numbers for each: kind, start, length and operand.
  std::vector<int64_t> first;
  int64_t count = 0;
};

/// The nest that stands for each layer: its costliest.
std::vector<int> mainNests(const Simulator& simulator) {
  const std::vector<Figures>& nests = simulator.timing().nests;
  std::vector<int> chosen;
  for (const Layer& layer : simulator.report().layers)
    chosen.push_back(std::ranges::max_element(nests.begin() + layer.firstNest,
                                              nests.begin() + layer.endNest(), {},
                                              &Figures::cycles) -
                     nests.begin());
  return chosen;
}

/// For each nest; empty for all but `wanted`. Times count from the nest's earliest command.
std::vector<Commands> recordCommands(const Schedule& schedule, const std::vector<int>& wanted) {
  std::vector<Commands> commands(schedule.nests.size());
  std::vector<bool> isWanted(schedule.nests.size());
  for (const int nest : wanted) isWanted[nest] = true;
  timeSchedule(schedule, [&](const Event& event) {
    Commands& own = commands[event.nest];
    if (event.core == 0 && isWanted[event.nest] && ++own.count <= kMostCommands)
      own.first.insert(own.first.end(), {static_cast<int>(event.kind), event.start,
                                         event.end - event.start, event.operand});
  });
  for (Commands& own : commands) {
    Cycles origin = std::numeric_limits<Cycles>::max();
    for (size_t at = 1; at < own.first.size(); at += 4) origin = std::min(origin, own.first[at]);
    for (size_t at = 1; at < own.first.size(); at += 4) own.first[at] -= origin;
  }
  return commands;
}

/// One side of the tile grid: what each tile touches along one dimension of an operand.
Json gridSide(const Nest& nest, const Tiling& tiling, const OperandView& view, int dim) {
  const Operand& operand = view.operand;
  const Index& index = operand.index[dim];
  const Cut cut = cutsOf(nest, tiling)[index.axis];
  const Interval taps = index.tap < 0 ? Interval{0, 1} : cutsOf(nest, tiling)[index.tap][0];
  const int64_t shown = view.halo[dim] > 0 ? kMostTilesWithHalos : kMostTiles;
  Json spans = Json::array();
  for (int64_t tile = 0; tile < std::min(cut.count(), shown); ++tile) {
    const Interval span = index.reach(cut[tile], taps, operand.view.dims[dim]);
    spans.push_back({span.begin, span.end});
  }
  return {{"axis", nest.axes[index.axis].name},
          {"extent", operand.view.dims[dim]},
          {"tiles", cut.count()},
          {"spans", spans}};
}

/// The operand and the two dimensions that show most: halos first, then cuts, then windows.
Json tileGrid(const Nest& nest, const Tiling& tiling, const NestView& view) {
  Json grid;
  int64_t best = 0;
  for (const OperandView& each : view.operands) {
    if (!each.operand.view) continue;
    std::vector<std::pair<int64_t, int>> dims;
    for (int dim = 0; dim < each.operand.view.rank(); ++dim) {
      const Index& index = each.operand.index[dim];
      if (index.axis < 0) continue;
      const bool isCut = cutsOf(nest, tiling)[index.axis].count() > 1;
      const bool isLong = each.operand.view.dims[dim] > 1;
      dims.emplace_back(
          1 + 32 * (each.halo[dim] > 0) + 8 * isCut + 2 * (isLong + (isLong && index.tap >= 0)),
          dim);
    }
    std::ranges::stable_sort(dims, std::greater{}, &std::pair<int64_t, int>::first);
    dims.resize(std::min<size_t>(dims.size(), 2));
    int64_t interest = 0;
    for (const auto& dim : dims) interest += dim.first;
    if (interest <= best) continue;
    best = interest;
    std::ranges::sort(dims, {}, &std::pair<int64_t, int>::second);
    grid = {{"operand", each.operand.name}, {"sides", Json::array()}};
    for (const auto& dim : dims) grid["sides"].push_back(gridSide(nest, tiling, each, dim.second));
  }
  return grid;
}

Json picture(const Simulator& simulator, int index, const Commands& commands) {
  const Schedule& schedule = simulator.schedule();
  const NestView view = viewNest(schedule, simulator.timing(), index);
  Json loops = Json::array(), operands = Json::array();
  for (const auto& [axis, cut, cores, turns] : view.loops)
    loops.push_back({axis.name, axis.extent, cut.size, cut.count(), cores});
  for (const OperandView& each : view.operands)
    operands.push_back({each.operand.name, toString(each.operand.view.type()), toString(each.tile),
                        each.halo, each.buffering, each.scratchpadBytes, each.dramBytes, each.trips,
                        each.reuse});
  Json json = objectWithRoom(8);
  json["loops"] = std::move(loops);
  json["operands"] = std::move(operands);
  json["grid"] = tileGrid(schedule.workload->nests[index], schedule.nests[index].tiling, view);
  json["commands"] = fmt::to_string(fmt::join(commands.first, " "));  // Faster than an array.
  json["commandCount"] = commands.count;
  return json;
}

/// Fills `pictures` with the distinct ones, and returns each layer's position among them, or -1.
std::vector<int> drawLayers(const Simulator& simulator, Json& pictures) {
  const std::vector<Layer>& layers = simulator.report().layers;
  const std::vector<int> nests = mainNests(simulator);
  const std::vector<Commands> commands = recordCommands(simulator.schedule(), nests);
  std::vector<int> order(layers.size()), positions(layers.size(), -1);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](int layer) { return layers[layer].figures.cycles; });

  std::map<std::string, int> known;
  size_t bytes = 0;
  for (const int layer : order) {
    if (bytes > kBytesForPictures) break;
    Json json = picture(simulator, nests[layer], commands[nests[layer]]);
    const auto [entry, isNew] = known.emplace(toText(json), known.size());
    positions[layer] = entry->second;
    if (!isNew) continue;
    bytes += entry->first.size();
    pictures.push_back(std::move(json));
  }
  return positions;
}

/// Layers go by column, so that no key is repeated. Their energy is not split into parts.
Json layerColumns(const Simulator& simulator) {
  const Report& report = simulator.report();
  Json columns = objectWithRoom(32);
  const auto addColumn = [&](std::string_view name, auto&& cell) {
    Json& column = columns[std::string(name)] = Json::array();
    for (const Layer& layer : report.layers) column.push_back(cell(layer));
  };
  addColumn("name", [](const Layer& layer) { return layer.name; });
  addColumn("op", [](const Layer& layer) { return layer.op; });
  addColumn("nests", [](const Layer& layer) { return layer.plan.size(); });
  addColumn("nodes", [](const Layer& layer) {
    std::vector<std::string> others;
    for (const std::string& node : layer.nodes)
      if (node != layer.name && others.size() <= kMostNodeNames)
        others.push_back(others.size() < kMostNodeNames ? node : "...");
    return joined(others, ", ");
  });
  addColumn("occupied", [&](const Layer& layer) {
    std::vector<int64_t> most(report.machine.scratchpads.size());
    for (int nest = layer.firstNest; nest < layer.endNest(); ++nest)
      for (size_t scratchpad = 0; scratchpad < most.size(); ++scratchpad)
        most[scratchpad] =
            std::max(most[scratchpad], simulator.schedule().nests[nest].occupied[scratchpad]);
    return most;
  });
  for (const char* name :
       {"cycles", "compute_cycles", "stall_cycles", "host_cycles", "bound", "macs", "utilization",
        "dram_bytes", "tiles", "lower_bound_cycles", "lower_bound_bytes", "energy_joules"}) {
    const ResultKey& key = findResultKey(name);
    addColumn(name,
              [&](const Layer& layer) { return toJson(key.of(layer.figures, report.machine)); });
  }
  return columns;
}

Json trafficByPart(const Simulator& simulator) {
  const Workload& workload = *simulator.schedule().workload;
  int64_t weights = 0, reads = 0, writes = 0, sums = 0;
  for (size_t nest = 0; nest < workload.nests.size(); ++nest) {
    const std::vector<int64_t>& bytes = simulator.timing().operandBytes[nest];
    for (size_t position = 0; position < bytes.size(); ++position) {
      const Operand& operand = workload.nests[nest].operands[position];
      if (!operand.isRead())
        (operand.role == Role::Output ? writes : sums) += bytes[position];
      else
        (workload.buffers[operand.view.buffer].kind == Buffer::Kind::Constant ? weights : reads) +=
            bytes[position];
    }
  }
  return {{"weights", weights},
          {"activations read", reads},
          {"activations written", writes},
          {"partial sums", sums}};
}

Json machineData(const Report& report) {
  const Machine& machine = report.machine;
  Json json;
  json["clockHz"] = machine.clockHz;
  json["peakBytesPerCycle"] = machine.peakBytesPerCycle;
  json["peakMacsPerCycle"] = report.total.macs / report.total.peakCycles;
  for (const Scratchpad& scratchpad : machine.scratchpads)
    json["scratchpads"].push_back({{"name", scratchpad.name}, {"bytes", scratchpad.bytes}});
  for (const std::string& key : machine.hardware.keys())
    json["fields"][key] = machine.hardware.get(key);
  return json;
}

}  // namespace

void writeHtml(std::ostream& out, const Simulator& simulator,
               const std::optional<std::vector<Suggestion>>& suggestions) {
  const Report& report = simulator.report();
  Json data = objectWithRoom(16), pictures = Json::array();
  data["model"] = report.model;
  data["objective"] = nameOf(simulator.network().options().objective);
  if (const auto& precision = simulator.network().options().precision)
    data["precision"] = nameOf(*precision);
  data["fusion"] = simulator.schedule().fusion;
  data["machine"] = machineData(report);
  for (const ResultKey& key : totalKeys())
    data["total"][std::string(key.name)] = toJson(key.of(report.total, report.machine));
  data["traffic"] = trafficByPart(simulator);
  data["layers"] = layerColumns(simulator);
  data["layers"]["picture"] = drawLayers(simulator, pictures);
  data["pictures"] = std::move(pictures);
  if (suggestions) {
    Json& rows = data["suggestions"] = Json::array();
    for (const Suggestion& each : *suggestions)
      rows.push_back(
          {each.key, each.from, each.to, each.seconds, each.dramBytes, each.joules, each.area});
  }
  writePage(out, "report_body", {"table", "charts", "layer_view", "report"}, std::move(data));
}

}  // namespace smaug
