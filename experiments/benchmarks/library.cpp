// Times calls of the C++ library on one thread, for the scripts beside this file.
//
//   benchmark_library FILE FOLDER JOB...
//
// For each job it prints the seconds of its fastest call. Those that write do so in FOLDER/JOB.

#include <chrono>
#include <iostream>

#include "backends/scratchpad/hardware/dram_trace.h"
#include "core/files.h"
#include "core/names.h"
#include "smaug/npy.h"
#include "smaug/plan_file.h"
#include "smaug/report/dot.h"
#include "smaug/report/explain.h"
#include "smaug/report/html.h"
#include "smaug/report/table.h"
#include "smaug/report/trace.h"
#include "smaug/scalesim/run.h"
#include "smaug/topology/writer.h"

namespace {

using namespace smaug;
using Path = std::filesystem::path;

/// Calls three times, and then for as long as a third of a second lasts.
double bestSeconds(const std::function<void()>& call) {
  double best = std::numeric_limits<double>::max(), spent = 0;
  for (int calls = 0; calls < 3 || spent < 0.3; ++calls) {
    const auto start = std::chrono::steady_clock::now();
    call();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    spent += taken.count();
  }
  return best;
}

Simulator simulate(const std::string& model) {
  return Simulator(loadModel(model), Hardware(), {.threads = 1});
}

void computeValues(const std::string& model, const Path& out) {
  Simulator simulator = simulate(model);
  writeNpy(out, simulator.run(defaultInputs(simulator.graph()))[0]);
}

void writeWholePage(const std::string& model, const Path& out) {
  const Simulator simulator = simulate(model);
  writeFile(out,
            [&](std::ostream& page) { writeHtml(page, simulator, suggestChanges(simulator)); });
}

/// What a writer writes is made once, outside its fastest call.
void timeJobs(const std::string& file, const Path& folder, std::span<char*> names) {
  Path out;
  std::optional<Simulator> simulator;
  const auto writer = [&](std::function<void(std::ostream&, const Simulator&)> write) {
    return [&, write] {
      if (!simulator) simulator.emplace(simulate(file));
      writeFile(out, [&](std::ostream& stream) { write(stream, *simulator); });
    };
  };
  std::optional<Graph> graph;
  Tensor tensor;
  const scalesim::Config array{.rows = 32,
                               .cols = 32,
                               .dataflow = "ws",
                               .inputWords = 1 << 16,
                               .filterWords = 1 << 16,
                               .outputWords = 1 << 16};
  std::vector<scalesim::LayerResult> layers;

  const std::map<std::string, std::function<void()>> jobs = {
      {"read-model", [&] { loadModel(file); }},
      {"read-npy", [&] { readNpy(file); }},
      {"read-plan", [&] { readPlan(file); }},
      {"read-hardware", [&] { const Hardware hardware(file); }},
      {"simulate", [&] { simulate(file).report(); }},
      {"values", [&] { computeValues(file, out); }},
      {"page", [&] { writeWholePage(file, out); }},
      {"table", writer([](auto& to, auto& sim) { to << formatTable(sim.report(), {true}); })},
      {"explain", writer([](auto& to, auto& sim) { to << explainLayer(sim, ""); })},
      {"csv", writer([](auto& to, auto& sim) { writeCsv(to, sim.report()); })},
      {"json", writer([](auto& to, auto& sim) { writeJson(to, sim.report()); })},
      {"plan", writer([](auto& to, auto& sim) { to << planToText(sim.schedule().plan()); })},
      {"dot", writer([](auto& to, auto& sim) { writeDot(to, sim.graph()); })},
      {"html", writer([](auto& to, auto& sim) { writeHtml(to, sim); })},
      {"trace", writer([](auto& to, auto& sim) { writeTrace(to, sim); })},
      {"dram-trace", writer([](auto& to, auto& sim) { writeDramTrace(sim.schedule(), to); })},
      {"convert", [&] { writeTopology(graph ? *graph : graph.emplace(loadModel(file)), out); }},
      {"npy", [&] { writeNpy(out, tensor ? tensor : tensor = readNpy(file)); }},
      {"scalesim",
       [&] {
         if (layers.empty()) layers = scalesim::run(array, scalesim::readTable(file, {}));
         scalesim::writeReports(out.parent_path(), array, layers);
       }},
  };
  for (const char* name : names) {
    if (!jobs.contains(name)) failUnknown("job", name, keysOf(jobs));
    out = folder / name / "result";
    create_directories(out.parent_path());
    std::cout << bestSeconds(jobs.at(name)) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  require(argc > 3, "usage: benchmark_library FILE FOLDER JOB...");
  timeJobs(argv[1], argv[2], {argv + 3, argv + argc});
} catch (const InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
