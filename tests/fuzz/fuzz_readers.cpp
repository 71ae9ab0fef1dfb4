// A libFuzzer program for the reader that the environment variable SMAUG_FUZZ_READER names.
// A reader may refuse its input with an InputError; anything else is a finding. See fuzz.py.

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <map>

#include <unistd.h>

#include "core/demand.h"
#include "core/interrupt.h"
#include "smaug/npy.h"
#include "smaug/plan_file.h"
#include "smaug/scalesim/run.h"
#include "smaug/simulator.h"
#include "smaug/temporary_folder.h"
#include "tests/fuzz/mutations.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

/// One input may hold two files, for a reader that takes two.
std::pair<std::string_view, std::optional<std::string_view>> filesIn(std::string_view bytes) {
  constexpr std::string_view kNextFile = "\n--next file--\n";
  const size_t end = bytes.find(kNextFile);
  if (end == std::string_view::npos) return {bytes, std::nullopt};
  return {bytes.substr(0, end), bytes.substr(end + kNextFile.size())};
}

fs::path asFile(const char* name, std::string_view bytes) {
  static const TemporaryFolder folder;
  const fs::path path = folder.path() / name;
  remove(path);  // some file systems flush a file that is overwritten
  std::ofstream file(path, std::ios::binary);
  SMAUG_CHECK(file.write(bytes.data(), std::ssize(bytes)).flush().good());
  return path;
}

/// Plans and times. Weights are decoded only when values are needed, so a small network also runs,
/// on both backends. Wild weights make the two differ, so a mismatch is no finding.
void simulate(const Network& network, const Hardware& hardware) {
  constexpr double kMostWorkToRun = 2e5;
  Simulator simulator(network, hardware);
  simulator.report();
  if (stepsOf(*simulator.schedule().workload) > kMostWorkToRun) return;
  simulator.verify(defaultInputs(simulator.graph()));
}

const Hardware& defaultHardware() {
  static const Hardware hardware("edge");
  return hardware;
}

void useModel(const fs::path& path, const LoadOptions& options = {}) {
  simulate(Network(loadModel(path, options), {.threads = 1}), defaultHardware());
}

void useTopology(std::string_view bytes) {
  const auto [topology, params] = filesIn(bytes);
  LoadOptions options;
  if (params) options.params = asFile("params.pb", *params);
  useModel(asFile("topology.pbtxt", topology), options);
}

/// The network that hardware files and plans are tried on. fuzz.py saves its plans as seeds.
const Graph& smallNetwork() {
  static const Graph graph = loadModel(SMAUG_SMALL_NETWORK, {.dims = {{"size", 6}}});
  return graph;
}

void useHardware(std::string_view bytes) {
  static const Network network(smallNetwork(), {.threads = 1});
  simulate(network, Hardware(asFile("hardware.pbtxt", bytes)));
}

void usePlan(std::string_view bytes) {
  static const Hardware hardware("textbook", {{"cores", "2"}});
  const Plan plan = readPlan(asFile("plan.pbtxt", bytes));
  simulate(Network(smallNetwork(), {.plan = plan, .threads = 1}), hardware);
}

/// A layer table goes to `smaug run`, or after a configuration to `smaug scalesim`.
void useScalesim(std::string_view bytes) {
  const auto [first, second] = filesIn(bytes);
  if (!second) return useModel(asFile("layers.csv", first));
  const scalesim::Config config = scalesim::readConfig(asFile("scale.cfg", first));
  scalesim::run(config, scalesim::readTable(asFile("layers.csv", *second)));
}

void useOnnx(std::string_view bytes) { useModel(asFile("model.onnx", bytes)); }
void useTflite(std::string_view bytes) { useModel(asFile("model.tflite", bytes)); }
void useTosa(std::string_view bytes) { useModel(asFile("model.tosa", bytes)); }
void useNumpy(std::string_view bytes) { readNpy(asFile("tensor.npy", bytes)).toDoubles(); }

struct TooLong {};

struct Target {
  void (*use)(std::string_view);
  std::string (*mutate)(std::string, Random&);
};

const Target& chosenTarget() {
  static const std::map<std::string, Target> targets{
      {"topology", {useTopology, mutateText}}, {"onnx", {useOnnx, mutateOnnx}},
      {"tflite", {useTflite, mutateWords}},    {"tosa", {useTosa, mutateWords}},
      {"numpy", {useNumpy, mutateText}},       {"hardware", {useHardware, mutateText}},
      {"plan", {usePlan, mutateText}},         {"scalesim", {useScalesim, mutateText}},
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

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

/// Two changes in three keep the file well formed.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  smaug::Random random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, capacity);
  const std::string bytes = smaug::chosenTarget().mutate({data, data + size}, random);
  return bytes.copy(reinterpret_cast<char*>(data), capacity);
}

/// Undefined behaviour is a finding. A failed allocation is the library's to report.
extern "C" const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=1024:quarantine_size_mb=32:malloc_"
         "context_size=2";
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // A network may be as large as it likes, but work on it must stay open to interruption.
  const std::clock_t deadline = std::clock() + CLOCKS_PER_SEC;
  const smaug::InterruptScope scope([deadline] {
    if (std::clock() > deadline) throw smaug::TooLong{};
  });
  try {
    smaug::chosenTarget().use(bytes);
  } catch (const smaug::InputError&) {
    // A refusal is the right answer to most inputs.
  } catch (const smaug::TooLong&) {
    if (const char* folder = std::getenv("SMAUG_FUZZ_SLOW"))
      std::ofstream(fmt::format("{}/slow-{}", folder, deadline)) << bytes;
  }
  return 0;
}
