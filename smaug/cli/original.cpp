#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include "core/files.h"
#include "core/tensor_utils.h"
#include "smaug/cli/commands.h"
#include "smaug/cli/output_options.h"
#include "smaug/cli/shared_options.h"
#include "smaug/cli/terminal.h"
#include "smaug/plan_file.h"
#include "smaug/report/dot.h"
#include "smaug/report/text.h"
#include "smaug/topology/params.h"
#include "smaug/topology/reader.h"

namespace smaug::cli {
namespace {

/// Marks a number that was not given.
constexpr int64_t kUnset = std::numeric_limits<int64_t>::min();

struct OriginalOptions {
  std::string topology, lastOutput, sampleLevel = "no";
  int64_t debugLevel = -1, accelerators = kUnset, hostThreads = kUnset, sampleCount = 1;
  bool dumpGraph = false, gem5 = false, systolic = false;
  ModelOptions loading;
  HardwareOptions hardware{.presetOrFile = "smv"};
  PlanningOptions planning;
  OutputOptions output;

  void addTo(OptionParser& parser) {
    parser.positional("TOPO", topology);
    parser.positional("PARAMS", loading.params, false);
    parser.section("SMAUG's options");
    parser.value(
        "print-last-output,p", "X", lastOutput,
        "alone: print the last output; =proto: write output.pb; else a text file to write");
    parser.value("debug-level", "N", debugLevel,
                 "0 (if alone): list the nodes; 1: also their tiles; 2: also every output");
    parser.flag("dump-graph", dumpGraph, "write NAME_dataflow_graph.dot");
    parser.value("num-accels", "N", accelerators, "sets cores");
    parser.value("num-threads", "N", hostThreads, "sets host.threads");
    parser.flag("use-systolic-array", systolic, "sets array.kind=systolic");
    parser.flag("gem5", gem5, "no effect: timing is built in");
    parser.value("sample-level", "L", sampleLevel, "no effect: no loop is sampled");
    parser.value("sample-num", "N", sampleCount, "no effect");
    loading.addTo(parser);
    hardware.addTo(parser);
    planning.addTo(parser);
    output.addTo(parser);
  }

  void check() const {
    require(!loading.params.empty(),
            "PARAMS is missing; usage: smaug TOPO PARAMS [options], or `smaug run {}`", topology);
    const std::vector<std::string> levels{"no", "low", "medium", "high", "very_high"};
    if (std::ranges::count(levels, sampleLevel) == 0)
      failUnknown("--sample-level", sampleLevel, levels);
    require(!output.takesStandardOutput() || (lastOutput != "stdout" && debugLevel < 0),
            "standard output is taken by a result file, so nothing else can be printed");
    output.check({topology, loading.params, hardware.presetOrFile});
  }

  void explainIgnored() const {
    if (gem5) note("--gem5 has no effect: timing is built in, and needs no gem5");
    if (sampleLevel != "no" || sampleCount != 1)
      note("--sample-level and --sample-num have no effect: every tile is timed and computed");
  }

  /// `--set` has the last word. The file's memory policy applies only to the default hardware.
  Hardware resolveHardware(const std::string& hostAccess) const {
    std::vector<std::string> implied;
    if (!hostAccess.empty() && hardware.presetOrFile == "smv")
      implied.push_back("host.access=" + hostAccess);
    if (accelerators != kUnset) implied.push_back(fmt::format("cores={}", accelerators));
    if (hostThreads != kUnset) implied.push_back(fmt::format("host.threads={}", hostThreads));
    if (systolic) implied.emplace_back("array.kind=systolic");
    HardwareOptions all = hardware;
    all.settings.insert(all.settings.begin(), implied.begin(), implied.end());
    return all.resolve();
  }
};

/// Gives the two options whose value may be left out their default. A word after one is its value
/// only if the two files do not need it.
Arguments withImplicitValues(Arguments arguments) {
  const auto isWord = [](const std::string& argument) { return !argument.starts_with('-'); };
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    if (at->starts_with("-p=")) at->replace(0, 2, "--print-last-output");
    const bool isPrint = *at == "-p" || *at == "--print-last-output";
    if (!isPrint && *at != "--debug-level") continue;
    const auto wordsAfter = std::find_if_not(at + 1, arguments.end(), isWord) - (at + 1);
    const auto filesBefore = std::find_if_not(arguments.begin(), at, isWord) - arguments.begin();
    if (wordsAfter == 0 || wordsAfter + filesBefore <= 2)
      *at = isPrint ? "--print-last-output=stdout" : "--debug-level=0";
  }
  return arguments;
}

/// The graph's name comes from its file, so it may not lead to another folder.
std::string dotFileName(std::string name) {
  std::ranges::replace_if(
      name, [](uint8_t letter) { return letter == '/' || letter < ' '; }, '_');
  return name + "_dataflow_graph.dot";
}

void printDebug(int64_t level, const Simulator& simulator) {
  if (level < 0) return;
  TextTable nodes("lll");
  const Graph& graph = simulator.graph();
  for (const Node& node : graph.nodes())
    nodes.add({node.name, node.op, toString(graph.type(node.outputs.front()))});
  std::cout << nodes.text() << '\n';
  if (level >= 1) std::cout << planToText(simulator.schedule().plan()) << '\n';
}

void writeLastOutput(const std::string& target, const Topology::Record& record,
                     const Tensor& values) {
  const NamedTensor tensor{withShape(values, {values.dims(), record.layout, record.alignment}),
                           printable(record.tensorName)};
  if (target == "proto")
    writeFile("output.pb",
              [&](std::ostream& out) { out << topology::encodeOutput(record.tensorName, tensor); });
  else
    writeFile(target == "stdout" ? "-" : target, [&](std::ostream& out) { out << tensor; });
}

}  // namespace

int originalCommand(const Arguments& arguments) {
  OriginalOptions options;
  OptionParser parser(
      "TOPO PARAMS [options]",
      "Runs a protobuf topology as the original SMAUG binary does, and also reports "
      "its timing.\nHere the default hardware is smv.");
  options.addTo(parser);
  if (!parser.parse(withImplicitValues(arguments))) return 0;
  options.check();

  const Options planning = options.planning.resolve();
  const LoadOptions load = options.loading.resolve();
  Topology topology = readTopologyWithRecords(options.topology, load);
  const Hardware hardware = options.resolveHardware(topology.hostAccess);
  std::vector<Tensor> outputs;
  const Simulator simulator = within(options.topology, [&] {
    const Progress progress("Simulating");
    const std::vector<Tensor> inputs = inputsOfRun(topology.graph, load.inputs);
    Simulator result(Network(topology.graph, planning, inputs), hardware);
    outputs = result.run(inputs);
    return result;
  });

  options.explainIgnored();
  if (options.dumpGraph)
    writeFile(dotFileName(topology.graph.name),
              [&](std::ostream& out) { writeDot(out, topology.graph); });
  printDebug(options.debugLevel, simulator);
  options.output.write(simulator);
  const auto write = [&](const std::string& target, size_t output) {
    const std::string& name = simulator.graph().outputNames()[output];
    writeLastOutput(target, topology.outputRecords.at(name), outputs[output]);
  };
  for (size_t i = 0; options.debugLevel >= 2 && i < outputs.size(); ++i) write("stdout", i);
  if (!options.lastOutput.empty()) write(options.lastOutput, 0);
  return 0;
}

}  // namespace smaug::cli
