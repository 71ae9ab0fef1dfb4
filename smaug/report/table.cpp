#include "smaug/report/table.h"

#include <algorithm>
#include <numeric>

#include "smaug/report/text.h"

namespace smaug {
namespace {

/// A network with more layers than the first shows only as many as the second.
constexpr size_t kMostLayersInFull = 30, kCostliestLayers = 20;
constexpr size_t kLongestName = 44;

std::string paint(std::string_view text, std::string_view code, const TableStyle& style) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

std::string_view colourOf(std::string_view bound) {
  if (bound == "compute") return "34";
  return bound == "host" ? "35" : "33";
}

/// Exporters put the path of modules in front, so the end of a name tells most.
std::string shortened(const std::string& name) {
  if (name.size() <= kLongestName) return name;
  const auto startsCharacter = [](char c) { return (c & 0xc0) != 0x80; };
  return "..." +
         std::string(std::find_if(name.end() - (kLongestName - 3), name.end(), startsCharacter),
                     name.end());
}

/// For each layer, whether it gets a row of its own.
std::vector<bool> layersToShow(const std::vector<Layer>& layers, bool all) {
  std::vector<bool> shown(layers.size(), true);
  if (all || layers.size() <= kMostLayersInFull) return shown;
  std::vector<size_t> order(layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](size_t i) { return layers[i].figures.cycles; });
  for (size_t rank = kCostliestLayers; rank < order.size(); ++rank) shown[order[rank]] = false;
  return shown;
}

std::string summary(const Report& report) {
  const Figures& total = report.total;
  const auto real = [&](std::string_view key) { return std::get<double>(report.result(key)); };
  TextTable table("ll");
  table.add({"Time", fmt::format("{}: {} compute, {} waiting for transfers, {} host",
                                 withPrefix(real("seconds"), "s"),
                                 percent(total.computeCycles, total.cycles),
                                 percent(total.transferCycles(), total.cycles),
                                 percent(total.hostCycles, total.cycles))});
  table.add({"Lower bound",
             fmt::format("{} cycles and {} of DRAM traffic", withCommas(total.lowerBoundCycles),
                         withPrefix(total.lowerBoundBytes, "B"))});
  table.add({"Scratchpad", withPrefix(total.scratchpadPeakBytes, "B") + " at the peak"});
  table.add({"Area", fmt::format("{:.2f} mm2", real("area_mm2"))});
  return table.text();
}

}  // namespace

std::string formatTable(const Report& report, const TableStyle& style) {
  TextTable table("llrrrrrrrl");
  table.add({"Layer", "Op", "Cycles", "Share", "MACs", "Util.", "DRAM read", "DRAM write", "Energy",
             "Bound by"});
  std::vector<std::string_view> bounds = {""};
  const auto addRow = [&](std::string name, std::string op, const Figures& figures) {
    const auto real = [&](std::string_view key) {
      return std::get<double>(findResultKey(key).of(figures, report.machine));
    };
    bounds.push_back(boundOf(figures));
    table.add({std::move(name), std::move(op), withCommas(figures.cycles),
               percent(figures.cycles, report.total.cycles), withPrefix(figures.macs, ""),
               percent(real("utilization")), withPrefix(figures.dramReadBytes, "B"),
               withPrefix(figures.dramWriteBytes, "B"), withPrefix(real("energy_joules"), "J"),
               std::string(bounds.back())});
  };

  const std::vector<bool> shown = layersToShow(report.layers, style.allLayers);
  Figures others;
  for (size_t position = 0; position < shown.size(); ++position) {
    const Layer& layer = report.layers[position];
    if (shown[position])
      addRow(shortened(layer.name), layer.op, layer.figures);
    else
      others += layer.figures;
  }
  if (const auto hidden = std::count(shown.begin(), shown.end(), false))
    addRow(fmt::format("{} other layers", withCommas(hidden)), "(--all)", others);
  addRow("Total", "", report.total);

  const std::string title =
      fmt::format("{} on {}", printable(report.model), printable(report.machine.hardware.name()));
  std::string text = paint(title, "1", style) + "\n\n";
  const std::vector<std::string> lines = table.lines();
  for (size_t row = 0; row < lines.size(); ++row) {
    const std::string& line = lines[row];
    if (row == 0 || row + 1 == lines.size())
      text += paint(line, "1", style);
    else
      text += line.substr(0, line.size() - bounds[row].size()) +
              paint(bounds[row], colourOf(bounds[row]), style);
    text += '\n';
  }
  return text + '\n' + summary(report);
}

}  // namespace smaug
