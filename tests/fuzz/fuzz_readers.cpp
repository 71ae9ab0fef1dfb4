// A libFuzzer program for the reader that the environment variable SMAUG_FUZZ_READER names.
// A reader may refuse its input with an InputError; anything else is a finding. See fuzz.py.

#include <cstdlib>
#include <fstream>
#include <map>

#include <unistd.h>

#include "backends/reference/reference.h"
#include "smaug/networks/networks.h"
#include "smaug/npy.h"
#include "smaug/passes/passes.h"
#include "smaug/plan_file.h"
#include "smaug/scalesim/config.h"
#include "smaug/simulator.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

/// Parts a topology from its parameters, where one input holds both.
constexpr std::string_view kParamsFollow = "\n--params--\n";

/// A private folder for the files that readers are given.
class Folder {
 public:
  Folder() {
    std::string pattern = fs::temp_directory_path() / "smaug-fuzz-XXXXXX";
    SMAUG_CHECK(mkdtemp(pattern.data()) != nullptr);
    path_ = pattern;
  }
  ~Folder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  fs::path write(const char* name, std::string_view bytes) const {
    remove(path_ / name);  // some file systems flush a file that is overwritten
    std::ofstream file(path_ / name, std::ios::binary);
    SMAUG_CHECK(file.write(bytes.data(), std::ssize(bytes)).flush().good());
    return path_ / name;
  }

 private:
  fs::path path_;
};

fs::path asFile(const char* name, std::string_view bytes) {
  static const Folder folder;
  return folder.write(name, bytes);
}

bool isQuickToRun(const Workload& workload) {
  double work = 0;
  for (const Buffer& buffer : workload.buffers) work += static_cast<double>(buffer.size);
  for (const auto* nests : {&workload.prologue, &workload.nests}) {
    for (const Nest& nest : *nests) {
      double points = 1;
      for (const Axis& axis : nest.axes) points *= static_cast<double>(axis.extent);
      work += points;
    }
  }
  return work < 1e6;
}

/// Weights are decoded only when values are needed, so small models are also run.
void useModel(const fs::path& path, const LoadOptions& options = {}) {
  const Graph graph = loadModel(path, options);
  if (hasBranches(graph)) return;
  const Workload workload = lower(simplify(graph), Fusion::AcrossNodes);
  if (!isQuickToRun(workload)) return;
  std::vector<Tensor> inputs = defaultInputs(graph);
  for (const Tensor& state : initialStates(graph)) inputs.push_back(state);
  runReference(workload, inputs);
}

void useTopology(std::string_view bytes) {
  const size_t end = bytes.find(kParamsFollow);
  LoadOptions options;
  if (end != std::string_view::npos)
    options.params = asFile("params.pb", bytes.substr(end + kParamsFollow.size()));
  useModel(asFile("topology.pbtxt", bytes.substr(0, end)), options);
}

/// The network that hardware files and plans are tried on. fuzz.py saves its plans as seeds.
const Graph& smallNetwork() {
  static const Graph graph = buildNetwork("lenet5");
  return graph;
}

void useHardware(std::string_view bytes) {
  Simulator(smallNetwork(), Hardware(asFile("hardware.pbtxt", bytes))).report();
}

void usePlan(std::string_view bytes) {
  static const Hardware hardware("textbook");
  Simulator(smallNetwork(), hardware, {.plan = readPlan(asFile("plan.pbtxt", bytes))}).report();
}

using Target = void (*)(std::string_view);

Target chosenTarget() {
  const std::map<std::string, Target> targets{
      {"topology", useTopology},
      {"onnx", [](std::string_view bytes) { useModel(asFile("model.onnx", bytes)); }},
      {"tflite", [](std::string_view bytes) { useModel(asFile("model.tflite", bytes)); }},
      {"tosa", [](std::string_view bytes) { useModel(asFile("model.tosa", bytes)); }},
      {"numpy", [](std::string_view bytes) { readNpy(asFile("tensor.npy", bytes)).toDoubles(); }},
      {"hardware", useHardware},
      {"plan", usePlan},
      {"scalesim-table", [](std::string_view bytes) { useModel(asFile("layers.csv", bytes)); }},
      {"scalesim-config",
       [](std::string_view bytes) { scalesim::readConfig(asFile("scale.cfg", bytes)); }},
  };
  const char* name = std::getenv("SMAUG_FUZZ_READER");
  if (const auto found = targets.find(name != nullptr ? name : ""); found != targets.end())
    return found->second;
  fmt::print(stderr, "set SMAUG_FUZZ_READER to one of:");
  for (const auto& [known, target] : targets) fmt::print(stderr, " {}", known);
  fmt::print(stderr, "\n");
  _exit(2);
}

}  // namespace
}  // namespace smaug

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const smaug::Target target = smaug::chosenTarget();
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const smaug::InputError&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
