#include <iostream>

#include "smaug/cli/commands.h"
#include "smaug/cli/output_options.h"
#include "smaug/cli/shared_options.h"
#include "smaug/cli/terminal.h"
#include "smaug/npy.h"
#include "smaug/report/text.h"

namespace smaug::cli {
namespace {

constexpr int kVerificationFailed = 1;

struct RunOptions {
  std::string model, backend = "scratchpad", outputFolder;
  bool verify = false;
  ModelOptions loading;
  HardwareOptions hardware;
  PlanningOptions planning;
  OutputOptions output;

  void addTo(OptionParser& parser) {
    parser.positional("MODEL", model);
    parser.positional("PARAMS", loading.params, false);
    loading.addTo(parser);
    hardware.addTo(parser);
    planning.addTo(parser);
    parser.section("Values (computed only when needed)");
    parser.value("outputs", "DIR", outputFolder, "write output_0.npy, output_1.npy, ...");
    parser.flag("verify", verify,
                "also run the reference backend and compare; exit 1 on a mismatch");
    parser.value("backend", "NAME", backend,
                 "scratchpad (default), or reference, which gives values and no timing");
    output.addTo(parser);
  }

  bool isReference() const { return backend == "reference"; }
  bool needsValues() const { return verify || !outputFolder.empty() || isReference(); }

  void check() const {
    if (!isReference() && backend != "scratchpad")
      failUnknown("backend", backend, {"scratchpad", "reference"});
    require(!isReference() || !(verify || output.needsTiming()),
            "--backend reference gives only values: --verify and the reports need --backend "
            "scratchpad");
    require(planning.precision.empty() || !needsValues(),
            "--precision is for timing alone: it cannot go with --outputs, --verify or --backend "
            "reference");
    require(outputFolder.empty() || !std::filesystem::is_regular_file(outputFolder),
            "--outputs {}: found a file, expected a folder", outputFolder);
    require(outputFolder != "-", "--outputs: found '-', expected a folder");
    output.check({model, loading.params, hardware.presetOrFile});
  }
};

void writeTensors(const std::filesystem::path& folder, const std::vector<Tensor>& tensors) {
  if (folder.empty()) return;
  std::filesystem::create_directories(folder);
  for (size_t position = 0; position < tensors.size(); ++position)
    writeNpy(folder / fmt::format("output_{}.npy", position), tensors[position]);
}

int runOnReference(const RunOptions& options, const Network& network,
                   const std::vector<Tensor>& inputs) {
  const std::vector<Tensor> outputs = within(options.model, [&] {
    const Progress progress("Computing values");
    return network.runReference(inputs);
  });
  writeTensors(options.outputFolder, outputs);
  options.output.writeGraph(network.graph());
  if (options.output.takesStandardOutput()) return 0;
  TextTable table("lll");
  for (size_t position = 0; position < outputs.size(); ++position)
    table.add({fmt::format("output_{}", position), network.graph().outputNames()[position],
               toString(outputs[position].type())});
  std::cout << table.text();
  return 0;
}

int runOnScratchpad(const RunOptions& options, const Network& network, const Hardware& hardware,
                    const std::vector<Tensor>& inputs) {
  Simulator simulator = within(options.model, [&] {
    const Progress progress("Planning");
    return Simulator(network, hardware);
  });
  std::vector<Tensor> outputs;
  std::optional<Mismatch> mismatch;
  if (options.needsValues()) {
    within(options.model, [&] {
      const Progress progress("Computing values");
      if (options.verify)
        mismatch = simulator.verify(inputs, &outputs);
      else
        outputs = simulator.run(inputs);
    });
  }
  writeTensors(options.outputFolder, outputs);
  if (mismatch) {
    note(
        fmt::format("verification failed at layer '{}': it differs from the reference backend by "
                    "{:.3g} of the largest value, expected at most {:.3g}",
                    mismatch->layer, mismatch->error, mismatch->tolerance));
    return kVerificationFailed;
  }
  options.output.write(simulator);
  if (options.verify)
    options.output.remarks() << "\nVerified: every layer matches the reference backend.\n";
  return 0;
}

}  // namespace

int runCommand(const Arguments& arguments) {
  RunOptions options;
  OptionParser parser(
      "run MODEL [PARAMS] [options]",
      "Plans a network for an accelerator, and reports its cycles, traffic and energy by layer.\n"
      "MODEL is a file or a built-in network; PARAMS holds the weights of a protobuf topology.");
  options.addTo(parser);
  if (!parser.parse(arguments)) return 0;
  options.check();

  const Options planning = options.planning.resolve();
  std::optional<Hardware> hardware;
  if (!options.isReference()) hardware = options.hardware.resolve();
  const LoadOptions load = options.loading.resolve();
  const Network network = loadNetwork(options.model, load, planning);
  std::vector<Tensor> inputs;
  if (options.needsValues() || network.hasBranches())
    inputs = within(options.model, [&] { return inputsOfRun(network.graph(), load.inputs); });
  return hardware ? runOnScratchpad(options, network, *hardware, inputs)
                  : runOnReference(options, network, inputs);
}

}  // namespace smaug::cli
