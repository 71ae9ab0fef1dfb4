#include <sstream>

#include "backends/scratchpad/hardware/dram_trace.h"
#include "core/files.h"
#include "smaug/python/bindings.h"
#include "smaug/report/explain.h"
#include "smaug/report/html.h"
#include "smaug/report/table.h"
#include "smaug/report/trace.h"

namespace smaug::python {
namespace {

/// The arrays bound to the graph's inputs, and defaults for the others. For one run only.
std::vector<Tensor> inputsFor(const Network& network, const NamedArrays& arrays) {
  return bindInputs(network.unsimplified(), toTensors(arrays, Ownership::Borrowed));
}

/// What `compute` returns, while other Python threads run.
template <class Compute>
std::vector<Array> outputsOf(Compute compute) {
  std::vector<Tensor> outputs;
  {
    const LongCall call;
    outputs = compute();
  }
  return toArrays(outputs);
}

/// Names need not be valid UTF-8.
nb::bytes toBytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

template <void (*write)(std::ostream&, const Report&)>
nb::bytes written(const Report& report) {
  std::ostringstream out;
  write(out, report);
  return toBytes(out.view());
}

void bindHardware(nb::module_& module) {
  nb::class_<Hardware>(module, "Hardware")
      .def(nb::init<const std::string&, const Settings&>())
      .def("with_settings", &Hardware::with)
      .def("get", &Hardware::get)
      .def("keys", &Hardware::keys)
      .def("to_text", &Hardware::toText)
      .def("to_json", &Hardware::toJson)
      .def("area_mm2", [](const Hardware& hardware) { return Machine(hardware).area().mm2(); });
  module.def("hardware_from_text",
             [](const std::string& text) { return Hardware::fromText(text); });
  module.def("presets", Hardware::presets);
}

void bindReport(nb::module_& module) {
  nb::class_<Report>(module, "Report")
      .def("model", [](const Report& report) { return toBytes(report.model); })
      .def("total",
           [](const Report& report) {
             std::vector<std::pair<std::string_view, ResultValue>> total;
             for (const ResultKey& key : totalKeys())
               total.emplace_back(key.name, key.of(report.total, report.machine));
             return total;
           })
      .def("json", written<writeJson>)
      .def("csv", written<writeCsv>)
      .def("table", [](const Report& report, bool allLayers) {
        return toBytes(formatTable(report, {allLayers}));
      });
  module.def("result_keys", [] {
    std::vector<std::array<std::string_view, 3>> keys;
    for (const ResultKey& key : totalKeys()) keys.push_back({key.name, key.unit, key.definition});
    return keys;
  });
}

void bindViews(nb::class_<Simulator>& simulator) {
  using Self = const Simulator&;
  const nb::call_guard<LongCall> longCall;
  simulator.def("explain", explainLayer, longCall)
      .def(
          "suggest",
          [](Self self) {
            std::vector<std::pair<std::array<std::string, 3>, std::array<double, 4>>> all;
            for (const Suggestion& each : suggestChanges(self))
              all.push_back({{each.key, each.from, each.to},
                             {each.seconds, each.dramBytes, each.joules, each.area}});
            return all;
          },
          longCall)
      .def(
          "write_html",
          [](Self self, const std::string& path, bool suggest) {
            const auto changes = suggest ? std::optional(suggestChanges(self)) : std::nullopt;
            writeFile(path, [&](std::ostream& out) { writeHtml(out, self, changes); });
          },
          longCall)
      .def(
          "write_trace",
          [](Self self, const std::string& path, const std::vector<std::string>& layers) {
            writeFile(path, [&](std::ostream& out) { writeTrace(out, self, layers); });
          },
          longCall)
      .def(
          "write_dram_trace",
          [](Self self, const std::string& path) {
            writeFile(path, [&](std::ostream& out) { writeDramTrace(self.schedule(), out); });
          },
          longCall);
}

}  // namespace

void bindSimulators(nb::module_& module) {
  bindHardware(module);
  bindReport(module);

  nb::class_<Network>(module, "Network")
      .def(
          "__init__",
          [](Network* self, const Graph& graph, const Options& options, const NamedArrays& arrays) {
            const std::vector<Tensor> inputs = givenInputs(graph, toTensors(arrays));
            const LongCall call;
            new (self) Network(graph, options, inputs);
          })
      .def_prop_ro("unsimplified", &Network::unsimplified)
      .def("run_reference", [](const Network& network, const NamedArrays& arrays) {
        const std::vector<Tensor> inputs = inputsFor(network, arrays);
        return outputsOf([&] { return network.runReference(inputs); });
      });

  nb::class_<Simulator> simulators(module, "Simulator");
  bindViews(simulators);
  simulators.def(nb::init<Network, const Hardware&>(), nb::call_guard<LongCall>())
      .def("report", &Simulator::report, nb::rv_policy::copy)
      .def("plan", [](const Simulator& simulator) { return simulator.schedule().plan(); })
      .def("reset", &Simulator::reset)
      .def("has_branches", [](const Simulator& self) { return self.network().hasBranches(); })
      .def("run",
           [](Simulator& simulator, const NamedArrays& arrays) {
             const std::vector<Tensor> inputs = inputsFor(simulator.network(), arrays);
             return outputsOf([&] { return simulator.run(inputs); });
           })
      .def("verify", [](Simulator& simulator, const NamedArrays& arrays) {
        const std::vector<Tensor> inputs = inputsFor(simulator.network(), arrays);
        std::optional<std::tuple<std::string, double, double>> found;
        const std::vector<Array> outputs = outputsOf([&] {
          std::vector<Tensor> results;
          if (const std::optional<Mismatch> mismatch = simulator.verify(inputs, &results))
            found = {mismatch->layer, mismatch->error, mismatch->tolerance};
          return results;
        });
        return std::pair(outputs, found);
      });
}

}  // namespace smaug::python
