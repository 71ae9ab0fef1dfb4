#include "core/files.h"
#include "smaug/python/bindings.h"
#include "smaug/report/destinations.h"
#include "smaug/sweep/runner.h"
#include "smaug/sweep/summary.h"

namespace smaug::python {
namespace {

using Loader = std::function<Network(DimSizes, Options)>;

void makeSweep(Sweep* self, const std::vector<std::pair<std::string, Loader>>& models,
               const Hardware& hardware, const Options& options,
               const std::vector<std::pair<std::string, Cells>>& variables, int64_t samples,
               uint64_t seed) {
  SweepSpec spec{.hardware = hardware, .options = options, .samples = samples, .seed = seed};
  for (const auto& [keys, values] : variables) spec.variables.push_back({parseKeys(keys), values});
  for (const auto& model : models) {
    const auto load = [loader = model.second](const DimSizes& dims, const Options& chosen) {
      std::optional<Network> network;
      callPython([&] { network = loader(dims, chosen); });
      return *network;
    };
    spec.models.push_back({model.first, load});
  }
  const LongCall call;
  new (self) Sweep(std::move(spec));
}

}  // namespace

// A sweep's threads call Python, so whatever may wait for them must let go of the interpreter.
void bindSweeps(nb::module_& module) {
  const nb::call_guard<LongCall> longCall;
  module.def("parse_values", parseValues);
  module.def("check_destinations", checkDestinations);

  nb::class_<Sweep>(module, "Sweep")
      .def("__init__", makeSweep)
      .def("size", &Sweep::size)
      .def("tasks",
           [](const Sweep& sweep) {
             std::set<Sweep::Task> tasks;
             for (int64_t index = 0; index < sweep.size(); ++index)
               tasks.insert(sweep.design(index).task());
             return std::vector(tasks.begin(), tasks.end());
           })
      .def("network", &Sweep::network, longCall)
      .def("evaluate", &Sweep::evaluate, longCall);

  nb::class_<Ranking>(module, "Ranking").def(nb::init<const Cells&, const Cells&>());

  nb::class_<SweepTable>(module, "SweepTable")
      .def(nb::init<const Sweep&, const Ranking&, const std::string&, bool>(),
           nb::keep_alive<1, 2>(), longCall)
      .def("rows", &SweepTable::rows)
      .def("claim", &SweepTable::claim)
      .def("add", &SweepTable::add)
      .def("close", &SweepTable::close)
      .def("run", runSweep, longCall)
      .def(
          "finish",
          [](SweepTable& table, const std::string& html) {
            const SweepSummary summary(table);
            if (!html.empty())
              writeFile(html, [&](std::ostream& out) { writeHtml(out, summary.page()); });
            return summary.text();
          },
          longCall);
}

}  // namespace smaug::python
