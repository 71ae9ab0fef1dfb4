#include "smaug/cli/output_options.h"

#include <algorithm>
#include <iostream>

#include "core/files.h"
#include "smaug/cli/terminal.h"
#include "smaug/plan_file.h"
#include "smaug/report/dot.h"
#include "smaug/report/table.h"

namespace smaug::cli {
namespace {

constexpr std::string_view kStandardOutput = "-";

void writeIfAsked(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (!path.empty()) writeFile(path, write);
}

}  // namespace

void OutputOptions::addTo(OptionParser& parser) {
  parser.section("Results (a FILE of - is standard output, which then carries nothing else)");
  parser.flag("all", allLayers, "list every layer in the table, not just the costliest");
  parser.value("json", "FILE", json, "the hardware, the total and each layer with its plan");
  parser.value("csv", "FILE", csv, "a row for each layer");
  parser.value("save-plan", "FILE", savePlan, "the plan, as text that --plan reads");
  parser.value("dot", "FILE", dot, "the dataflow graph, for Graphviz");
}

std::vector<std::pair<std::string_view, std::string>> OutputOptions::files() const {
  std::vector<std::pair<std::string_view, std::string>> files = {
      {"--json", json}, {"--csv", csv}, {"--save-plan", savePlan}, {"--dot", dot}};
  std::erase_if(files, [](const auto& file) { return file.second.empty(); });
  return files;
}

void OutputOptions::check() const {
  namespace fs = std::filesystem;
  std::map<fs::path, std::string_view> writers;
  for (const auto& [option, file] : files()) {
    const fs::path path = fs::absolute(file).lexically_normal();
    const auto [other, isNew] = writers.emplace(path, option);
    require(isNew || fs::is_character_file(path), "{} and {} both write to '{}'", other->second,
            option, file);
    if (file == kStandardOutput) continue;
    require(!fs::is_directory(path), "{} {}: found a folder, expected a file", option, file);
    require(fs::is_directory(path.parent_path()), "{} {}: its folder does not exist", option, file);
  }
}

bool OutputOptions::needsTiming() const {
  return allLayers || files().size() > (dot.empty() ? 0 : 1);
}

bool OutputOptions::takesStandardOutput() const {
  return std::ranges::any_of(files(),
                             [](const auto& file) { return file.second == kStandardOutput; });
}

void OutputOptions::write(const Simulator& simulator) const {
  const Report& report = simulator.report();
  writeIfAsked(json, [&](std::ostream& out) { writeJson(out, report); });
  writeIfAsked(csv, [&](std::ostream& out) { writeCsv(out, report); });
  if (!savePlan.empty()) writePlan(savePlan, simulator.schedule().plan());
  writeGraph(simulator.graph());
  if (takesStandardOutput()) return;
  std::cout << formatTable(report, {allLayers, wantsColour(stdout)});
}

void OutputOptions::writeGraph(const Graph& graph) const {
  writeIfAsked(dot, [&](std::ostream& out) { writeDot(out, graph); });
}

}  // namespace smaug::cli
