#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

#include "core/files.h"
#include "smaug/cli/commands.h"
#include "smaug/cli/shared_options.h"
#include "smaug/cli/terminal.h"
#include "smaug/report/destinations.h"
#include "smaug/report/text.h"
#include "smaug/sweep/runner.h"
#include "smaug/sweep/summary.h"
#include "smaug/temporary_folder.h"

namespace smaug::cli {
namespace {

namespace fs = std::filesystem;

void runWithProgress(SweepTable& table) {
  constexpr int kWidth = 24;
  const int64_t before = table.rows(), all = table.sweep().size();
  const auto start = std::chrono::steady_clock::now();
  std::optional<Progress> line;
  runSweep(table, [&] {
    const int64_t done = table.rows();
    if (done == before) return;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const double rate = (done - before) / elapsed.count();
    const auto left = static_cast<int64_t>((all - done) / rate);
    line.emplace(fmt::format("[{:<{}}] {}/{}, {}/s, {}:{:02}:{:02} left",
                             std::string(done * kWidth / all, '#'), kWidth, withCommas(done),
                             withCommas(all), withPrefix(rate, ""), left / 3600, left / 60 % 60,
                             left % 60));
  });
}

std::vector<Variable> parseVariables(const std::vector<std::string>& arguments) {
  std::vector<Variable> variables;
  for (const std::string& argument : arguments) {
    const auto sides = splitAssignment(argument, "--vary", "KEY=A,B,C");
    within("--vary " + sides.first, [&] {
      variables.push_back({parseKeys(sides.first), parseValues(sides.second)});
    });
  }
  return variables;
}

/// A DRAM standard replaces the `dram` keys of the base hardware. Those that the command line sets
/// must win, as in `smaug run`, so they become variables with one value.
std::vector<Variable> keepingDramSettings(std::vector<Variable> variables,
                                          const Arguments& settings) {
  const auto varies = [&](const std::string& key) {
    return std::ranges::any_of(variables, [&](const Variable& variable) {
      return std::ranges::count(variable.keys, key) > 0;
    });
  };
  if (!varies("dram.standard")) return variables;
  for (auto setting = settings.rbegin(); setting != settings.rend(); ++setting) {
    const auto [key, value] = splitAssignment(*setting, "--set", "KEY=VALUE");
    if (key.starts_with("dram.") && !varies(key)) variables.push_back({{key}, {value}});
  }
  return variables;
}

SweepModel sweptModel(const std::string& name, const LoadOptions& base) {
  return {name, [=](const DimSizes& dims, const Options& options) {
            LoadOptions load = base;
            for (const auto& [dim, size] : dims) load.dims[dim] = size;
            return loadNetwork(name, load, options);
          }};
}

}  // namespace

int sweepCommand(const Arguments& arguments) {
  std::vector<std::string> models, vary, limits;
  std::string out, html, pareto;
  int64_t samples = 0, seed = 0;
  bool overwrite = false;
  ModelOptions model;
  HardwareOptions hardware;
  PlanningOptions planning;

  OptionParser parser("sweep MODEL... --vary KEY=A,B,C --out FILE.csv [options]",
                      "Times each model on every combination of the varied values, each with its "
                      "own best plan. The same command resumes a sweep that was stopped.");
  parser.positional("MODEL", models);
  parser.section("Designs");
  parser.value("vary", "KEY=A,B,C", vary,
               "a hardware key, dim.NAME, precision, objective, strategy or fusion; KEY+KEY vary "
               "together. Values may be ranges: 1:8, 8:64:8, 64KiB:4MiB:x2. Repeatable");
  parser.value("samples", "N", samples, "take N random points of the grid, not all");
  parser.value("seed", "N", seed, "of the random sample; default 0");
  parser.section("Results");
  parser.value("out", "FILE.csv", out, "a row for each design; - is standard output");
  parser.flag("overwrite", overwrite, "drop the rows that the file has already");
  parser.value("limit", "KEY<=NUMBER", limits,
               "keep designs past this off the front, such as 'area_mm2<=4' or 'utilization>=0.5'; "
               "repeatable");
  parser.value("pareto", "KEY,KEY", pareto,
               "the figures of the Pareto front, minimised unless written max:KEY; default "
               "seconds,area_mm2,energy_joules");
  parser.value("html", "FILE", html, "a page with the Pareto plot");
  model.addTo(parser);
  parser.value("params", "FILE", model.params, "a topology's parameters, if a branch needs them");
  hardware.addTo(parser);
  planning.addTo(parser);
  if (!parser.parse(arguments)) return 0;
  std::vector<std::string> read = models;
  read.insert(read.end(), {model.params, hardware.presetOrFile, planning.planFile});
  checkDestinations({{"--out", out}, {"--html", html}}, read);

  SweepSpec spec{.hardware = hardware.resolve(),
                 .options = planning.resolve(),
                 .variables = keepingDramSettings(parseVariables(vary), hardware.settings),
                 .samples = samples,
                 .seed = static_cast<uint64_t>(seed)};
  const Ranking ranking(pareto.empty() ? Cells() : splitList(pareto, ','), limits);
  const LoadOptions load = model.resolve();
  for (const std::string& name : models) spec.models.push_back(sweptModel(name, load));
  const Sweep sweep(std::move(spec));

  std::optional<TemporaryFolder> folder;
  const bool isStream = out == "-" || fs::is_character_file(out) || fs::is_fifo(out);
  const fs::path path =
      out.empty() || isStream ? folder.emplace().path() / "sweep.csv" : fs::path(out);
  SweepTable table(sweep, ranking, path, overwrite);
  if (table.rows() > 0)
    note(fmt::format("{} has {} of the {} designs already", out, withCommas(table.rows()),
                     withCommas(sweep.size())));
  if (table.rewritten() > 0)
    note(fmt::format("{}: the figures of {} of its rows were reformatted, and are computed again",
                     out, withCommas(table.rewritten())));
  runWithProgress(table);

  const SweepSummary summary(table);
  if (isStream) writeFile(out, [&](std::ostream& copy) { copy << std::ifstream(path).rdbuf(); });
  if (!html.empty()) writeFile(html, [&](std::ostream& page) { writeHtml(page, summary.page()); });
  (out == "-" || html == "-" ? std::cerr : std::cout) << summary.text();
  return 0;
}

}  // namespace smaug::cli
