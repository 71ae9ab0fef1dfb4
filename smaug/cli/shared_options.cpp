#include "smaug/cli/shared_options.h"

#include "smaug/cli/terminal.h"
#include "smaug/npy.h"
#include "smaug/parse_integer.h"
#include "smaug/plan_file.h"
#include "smaug/report/text.h"

namespace smaug::cli {
namespace {

constexpr int64_t kMostThreads = 4096;

int64_t parseDim(const std::string& name, const std::string& text) {
  const int64_t size = parseInteger(text).value_or(-1);
  require(size >= 0, "--dim {}: found '{}', expected a whole number", name, text);
  return size;
}

/// A path may itself hold '=', so an argument that names a file as it stands has no NAME.
std::pair<std::string, Tensor> readInput(const std::string& argument) {
  std::error_code ignored;
  if (argument.find('=') == std::string::npos || std::filesystem::exists(argument, ignored))
    return {"", readNpy(argument)};
  const auto [name, file] = splitAssignment(argument, "--input", "[NAME=]FILE.npy");
  return {name, readNpy(file)};
}

}  // namespace

void ModelOptions::addTo(OptionParser& parser) {
  parser.section("Model");
  parser.value("dim", "NAME=N", dims,
               "bind a symbolic dimension, or a setting of a built-in network; repeatable");
  parser.value(
      "input", "[NAME=]FILE.npy", inputs,
      "an input; unnamed ones go in the model's order. Default: stored values, else seeded "
      "random ones");
  parser.flag("litert-rounding", litertRounding,
              "round TFLite's fully connected layers as LiteRT 1.3 and later do");
}

LoadOptions ModelOptions::resolve() const {
  LoadOptions options;
  options.params = params;
  options.litertRounding = litertRounding;
  for (const std::string& dim : dims) {
    const auto [name, size] = splitAssignment(dim, "--dim", "NAME=N");
    options.dims[name] = parseDim(name, size);
  }
  for (const std::string& input : inputs) options.inputs.push_back(readInput(input));
  return options;
}

void HardwareOptions::addTo(OptionParser& parser) {
  parser.section("Hardware");
  parser.value("hw", "NAME|FILE", presetOrFile,
               "a preset (see `smaug hw`) or a hardware file; default " + presetOrFile);
  parser.value("set", "KEY=VALUE", settings,
               "override a hardware field, such as array.rows=64; repeatable");
}

Hardware HardwareOptions::resolve() const {
  Settings pairs;
  for (const std::string& setting : settings)
    pairs.push_back(splitAssignment(setting, "--set", "KEY=VALUE"));
  return Hardware(presetOrFile, pairs);
}

void PlanningOptions::addTo(OptionParser& parser) {
  parser.section("Planning");
  parser.value("objective", "NAME", objective,
               "cycles, traffic, energy or edp; default " + objective);
  parser.value(
      "strategy", "NAME", strategy,
      "who proposes tilings: search, smaug (the original's heuristic) or a registered one; "
      "default " +
          strategy);
  parser.flag("no-fusion", noFusion,
              "every node reads its inputs from DRAM and writes its result there");
  parser.value("precision", "TYPE", precision,
               "time the network as if activations and weights had this type, such as int8");
  parser.value("plan", "FILE", planFile, "replay a plan; what it leaves out is searched");
  parser.value("threads", "N", threads, "host threads; default all");
}

Options PlanningOptions::resolve() const {
  require(threads >= 0 && threads <= kMostThreads, "--threads: found {}, expected 0 (all) to {}",
          threads, kMostThreads);
  Options options;
  options.objective = parseObjective(objective);
  options.strategy = strategy;
  options.fusion = !noFusion;
  if (!precision.empty())
    options.precision = within("--precision", [&] { return parseDType(precision); });
  if (!planFile.empty()) options.plan = readPlan(planFile);
  options.threads = static_cast<int>(threads);
  return options;
}

std::vector<Tensor> inputsOfRun(const Graph& graph, const NamedTensors& given) {
  std::vector<std::string> random;
  std::vector<Tensor> inputs = bindInputs(graph, given, &random);
  constexpr size_t kMostListed = 8;
  if (const size_t count = random.size(); count > kMostListed) {
    random.resize(kMostListed);
    random.back() = fmt::format("and {} more", count - kMostListed + 1);
  }
  if (!random.empty()) note("using seeded random values for input " + joined(random, ", "));
  return inputs;
}

Network loadNetwork(const std::string& model, const LoadOptions& load, const Options& options) {
  Graph graph = loadModel(model, load);
  return within(model, [&] {
    const std::vector<Tensor> inputs = givenInputs(graph, load.inputs);
    return Network(std::move(graph), options, inputs);
  });
}

}  // namespace smaug::cli
