#include <iostream>

#include "core/error.h"
#include "smaug/cli/commands.h"
#include "smaug/cli/terminal.h"
#include "smaug/report/text.h"
#include "smaug/scalesim/run.h"

namespace smaug::cli {
namespace {

std::optional<scalesim::Form> formOf(const std::string& word) {
  if (word.empty()) return {};
  if (word != "conv" && word != "gemm") failUnknown("input type", word, {"conv", "gemm"});
  return word == "gemm" ? scalesim::Form::Gemm : scalesim::Form::Convolution;
}

/// Cycles are counted here, so each layer has one more than in the reports.
std::string summaryOf(const std::vector<scalesim::LayerResult>& layers) {
  TextTable table("rlrrr");
  table.add({"id", "layer", "cycles", "stalls", "DRAM words"});
  Cycles cycles = 0, stalls = 0;
  int64_t words = 0, id = 0;
  for (const scalesim::LayerResult& layer : layers) {
    const int64_t moved = layer.dram[0].words + layer.dram[1].words + layer.dram[2].words;
    table.add({std::to_string(id++), layer.name, withCommas(layer.cycles),
               withCommas(layer.stallCycles), withCommas(moved)});
    cycles += layer.cycles;
    stalls += layer.stallCycles;
    words += moved;
  }
  table.add({"", "total", withCommas(cycles), withCommas(stalls), withCommas(words)});
  return table.text();
}

}  // namespace

int scalesimCommand(const Arguments& arguments) {
  std::string configFile = "./configs/scale.cfg", tableFile, folder = "./results", form, layout,
              saveTraces = "N";
  OptionParser parser("scalesim -c CFG -t CSV -p DIR [options]",
                      "Takes SCALE-Sim's inputs and flags, and writes its three reports.");
  parser.value("config,c", "CFG", configFile, "a configuration of SCALE-Sim v2 or v3");
  parser.value("topology,t", "CSV", tableFile, "a table of convolutions or GEMMs");
  parser.value("path,p", "DIR", folder, "the reports go to DIR/<run_name>; default ./results");
  parser.value("input,i", "conv|gemm", form, "the table's form; by default its columns decide");
  parser.value("layout,l", "CSV", layout, "accepted, and not used");
  parser.value("save-traces,s", "Y|N", saveTraces, "accepted; no traces are written");
  if (!parser.parse(arguments)) return 0;

  const scalesim::Config config = scalesim::readConfig(configFile);
  if (tableFile.empty()) tableFile = config.topology;
  if (tableFile.empty()) tableFile = "./topologies/conv_nets/test.csv";
  const std::vector<scalesim::Row> rows = scalesim::readTable(tableFile, formOf(form));
  const auto layers = within(fmt::format("{} on {}", tableFile, configFile),
                             [&] { return scalesim::run(config, rows); });
  const std::filesystem::path reports = std::filesystem::path(folder) / config.runName;
  scalesim::writeReports(reports, config, layers);

  if (config.wantsMemoryDetail) note("custom layouts and Ramulator traces are not modelled");
  if (saveTraces == "Y") note("no traces are written; `smaug run` has --trace and --dram-trace");
  std::cout << summaryOf(layers) << "Reports are in " << printable(reports.string()) << '\n';
  return 0;
}

}  // namespace smaug::cli
