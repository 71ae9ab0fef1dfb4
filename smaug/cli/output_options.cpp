#include "smaug/cli/output_options.h"

#include <algorithm>
#include <iostream>
#include <list>

#include "backends/scratchpad/hardware/dram_trace.h"
#include "core/files.h"
#include "core/pending_file.h"
#include "smaug/cli/terminal.h"
#include "smaug/plan_file.h"
#include "smaug/report/dot.h"
#include "smaug/report/html.h"
#include "smaug/report/table.h"
#include "smaug/report/trace.h"

namespace smaug::cli {
namespace {

/// Utilization is against the peak for the layer's own types, so it does not show this.
void noteSlowTypes(const Schedule& schedule) {
  constexpr double kNotableSlowdown = 4;
  const std::vector<Nest>& nests = schedule.workload->nests;
  const auto largest = std::ranges::max_element(nests, {}, &Nest::macs);
  if (largest == nests.end() || largest->matrixWork.empty()) return;
  const MatrixWork& work = largest->matrixWork.front();
  const double slowdown = schedule.machine.peakMacsPerCycle(DType::Int8, DType::Int8) /
                          schedule.machine.peakMacsPerCycle(work.inputType, work.weightType);
  if (slowdown >= kNotableSlowdown)
    note(
        fmt::format("{} multiplies {} at 1/{:.0f} of its int8 rate; --precision int8 times the "
                    "network as if it were quantised",
                    schedule.machine.hardware.name(), nameOf(work.inputType), slowdown));
}

}  // namespace

void OutputOptions::addTo(OptionParser& parser) {
  parser.section("Results (a FILE of - is standard output, which then carries nothing else)");
  parser.flag("all", allLayers, "list every layer in the table, not just the costliest");
  parser.flag("suggest", suggest,
              "add the hardware changes that help most, found by simulating them");
  parser.value("json", "FILE", json, "the hardware, the total and each layer with its plan");
  parser.value("csv", "FILE", csv, "a row for each layer");
  parser.value("html", "FILE", html,
               "an offline page with charts, suggestions and each layer's tiles");
  parser.flag("no-suggest", noSuggest,
              "leave the suggestions out of the page, which saves about ten simulations");
  parser.value("trace", "FILE", trace, "a timeline for ui.perfetto.dev");
  parser.value("trace-layer", "NAME", traceLayers, "trace only this layer; repeatable");
  parser.value("dram-trace", "FILE", dramTrace, "DRAM requests, as DRAMsim3 reads them");
  parser.value("save-plan", "FILE", savePlan, "the plan, as text that --plan reads");
  parser.value("dot", "FILE", dot, "the dataflow graph, for Graphviz");
}

Destinations OutputOptions::files() const {
  Destinations files = {{"--json", json},
                        {"--csv", csv},
                        {"--html", html},
                        {"--trace", trace},
                        {"--dram-trace", dramTrace},
                        {"--save-plan", savePlan},
                        {"--dot", dot}};
  std::erase_if(files, [](const auto& file) { return file.second.empty(); });
  return files;
}

void OutputOptions::check(const std::vector<std::string>& read) const {
  require(traceLayers.empty() || !trace.empty(), "--trace-layer needs --trace FILE");
  require(!(suggest && noSuggest), "--suggest and --no-suggest contradict each other");
  checkDestinations(files(), read);
}

bool OutputOptions::needsTiming() const {
  return allLayers || suggest || files().size() > (dot.empty() ? 0 : 1);
}

bool OutputOptions::takesStandardOutput() const {
  return std::ranges::any_of(files(), [](const auto& file) { return file.second == "-"; });
}

void OutputOptions::write(const Simulator& simulator) const {
  const Report& report = simulator.report();
  // What can be refused is, before the slow parts.
  if (!html.empty() || !trace.empty() || !dramTrace.empty()) checkObservable(simulator.schedule());
  for (const std::string& name : traceLayers) within("--trace-layer", [&] { report.layer(name); });
  std::optional<std::vector<Suggestion>> suggestions;
  if (suggest || (!html.empty() && !noSuggest)) {
    const Progress progress("Trying hardware changes");
    suggestions = suggestChanges(simulator);
  }
  std::list<PendingFile> pending;
  const auto writeIfAsked = [&](const std::string& path, const auto& write) {
    if (!path.empty()) pending.emplace_back(path, write);
  };
  writeIfAsked(json, [&](std::ostream& out) { writeJson(out, report); });
  writeIfAsked(csv, [&](std::ostream& out) { writeCsv(out, report); });
  writeIfAsked(html, [&](std::ostream& out) { writeHtml(out, simulator, suggestions); });
  writeIfAsked(trace, [&](std::ostream& out) { writeTrace(out, simulator, traceLayers); });
  writeIfAsked(dramTrace, [&](std::ostream& out) { writeDramTrace(simulator.schedule(), out); });
  writeIfAsked(savePlan,
               [&](std::ostream& out) { out << planToText(simulator.schedule().plan()); });
  writeIfAsked(dot, [&](std::ostream& out) { writeDot(out, simulator.graph()); });
  for (PendingFile& file : pending) file.commit();
  if (!takesStandardOutput()) std::cout << formatTable(report, {allLayers, wantsColour(stdout)});
  if (suggest) remarks() << '\n' << formatSuggestions(*suggestions);
  noteSlowTypes(simulator.schedule());
}

std::ostream& OutputOptions::remarks() const {
  return takesStandardOutput() ? std::cerr : std::cout;
}

void OutputOptions::writeGraph(const Graph& graph) const {
  if (!dot.empty()) writeFile(dot, [&](std::ostream& out) { writeDot(out, graph); });
}

}  // namespace smaug::cli
