#pragma once

#include "smaug/cli/option_parser.h"
#include "smaug/simulator.h"

namespace smaug::cli {

/// `--dim`, `--input` and `--litert-rounding`. The subcommand binds `params` to a positional.
struct ModelOptions {
  std::string params;
  std::vector<std::string> dims, inputs;
  bool litertRounding = false;

  void addTo(OptionParser& parser);
  /// Reads the input files.
  LoadOptions resolve() const;
};

/// `--hw` and `--set`.
struct HardwareOptions {
  std::string presetOrFile = "edge";
  std::vector<std::string> settings;

  void addTo(OptionParser& parser);
  Hardware resolve() const;
};

/// `--objective`, `--strategy`, `--no-fusion`, `--precision`, `--plan` and `--threads`.
struct PlanningOptions {
  std::string objective = "cycles", strategy = "search", precision, planFile;
  bool noFusion = false;
  int64_t threads = 0;

  void addTo(OptionParser& parser);
  /// Reads the plan file.
  Options resolve() const;
};

/// bindInputs, with a note on standard error if any input gets random values.
std::vector<Tensor> inputsOfRun(const Graph& graph, const NamedTensors& given);

/// Loads a model and resolves its branches with the inputs that `load` names.
Network loadNetwork(const std::string& model, const LoadOptions& load, const Options& options);

}  // namespace smaug::cli
