#include <nanobind/stl/shared_ptr.h>

#include "smaug/plan_file.h"
#include "smaug/python/bindings.h"
#include "smaug/simulator.h"

namespace smaug::python {
namespace {

/// A script may keep a problem after its strategy has returned; this then refuses to use it.
struct LentProblem {
  const TilingProblem* lent;

  const TilingProblem& get() const {
    require(lent != nullptr, "a tiling problem can be used only while its strategy runs");
    return *lent;
  }
  const TilingProblem& fitFor(const Tiling& tiling) const {
    if (const auto reason = whyInvalid(get(), tiling)) fail("{}", *reason);
    return get();
  }
};

using PythonStrategy = std::function<std::vector<Tiling>(std::shared_ptr<LentProblem>)>;

Strategy strategyFrom(PythonStrategy function) {
  // Shared, because copying a Python function needs the interpreter's lock.
  return [shared =
              std::make_shared<PythonStrategy>(std::move(function))](const TilingProblem& problem) {
    std::vector<Tiling> tilings;
    callPython([&] {
      const auto lent = std::make_shared<LentProblem>(&problem);
      const std::shared_ptr<void> onReturn(nullptr, [&](void*) { lent->lent = nullptr; });
      tilings = (*shared)(lent);
    });
    return tilings;
  };
}

std::map<std::string, int64_t> byScratchpad(const Machine& machine, const ScratchpadBytes& bytes) {
  std::map<std::string, int64_t> named;
  for (size_t pad = 0; pad < machine.scratchpads.size(); ++pad)
    named[machine.scratchpads[pad].name] = bytes[pad];
  return named;
}

void bindPlanValues(nb::module_& module) {
  nb::class_<NestPlan::Operand>(module, "OperandPlan")
      .def(nb::init<>())
      .def_rw("depth", &NestPlan::Operand::depth)
      .def_rw("hold", &NestPlan::Operand::hold)
      .def_rw("slide", &NestPlan::Operand::slide);
  nb::class_<NestPlan>(module, "NestPlan")
      .def(nb::init<>())
      .def_rw("name", &NestPlan::name)
      .def_rw("tile", &NestPlan::tile)
      .def_rw("first_tile", &NestPlan::firstTile)
      .def_rw("last_tile", &NestPlan::lastTile)
      .def_rw("order", &NestPlan::order)
      .def_rw("split_axis", &NestPlan::splitAxis)
      .def_rw("cores", &NestPlan::cores)
      .def_rw("operands", &NestPlan::operands)
      .def_rw("keep", &NestPlan::keep)
      .def_rw("chain", &NestPlan::chain)
      .def_rw("stripe_rows", &NestPlan::stripeRows)
      .def_rw("serpentine", &NestPlan::serpentine);
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<>())
      .def_rw("fusion", &Plan::fusion)
      .def_rw("nests", &Plan::nests)
      .def("to_text", planToText)
      .def("write", [](const Plan& plan, const std::string& path) { writePlan(path, plan); });
  module.def("plan_from_text", [](const std::string& text) { return planFromText(text); });
  module.def("read_plan", [](const std::string& path) { return readPlan(path); });
}

void bindProblems(nb::module_& module) {
  nb::class_<Buffering>(module, "Buffering")
      .def(nb::init<int, int, bool>())
      .def_ro("depth", &Buffering::depth)
      .def_ro("hold", &Buffering::hold)
      .def_ro("slide", &Buffering::slide);
  nb::class_<Tiling>(module, "Tiling")
      .def(nb::init<Dims, Dims, Dims, std::vector<int>, int, int, std::vector<Buffering>, bool>())
      .def_ro("tile", &Tiling::tile)
      .def_ro("first_tile", &Tiling::firstTile)
      .def_ro("last_tile", &Tiling::lastTile)
      .def_ro("order", &Tiling::order)
      .def_ro("split_axis", &Tiling::splitAxis)
      .def_ro("cores", &Tiling::cores)
      .def_ro("buffering", &Tiling::buffering)
      .def_ro("serpentine", &Tiling::serpentine);

  using Lent = const LentProblem&;
  nb::class_<LentProblem>(module, "TilingProblem")
      .def("name", [](Lent self) { return self.get().nest.name; })
      .def("objective", [](Lent self) { return nameOf(self.get().objective); })
      .def("hardware", [](Lent self) { return self.get().machine.hardware; })
      .def("capacity",
           [](Lent self) { return byScratchpad(self.get().machine, self.get().capacity); })
      .def("axes",
           [](Lent self) {
             constexpr std::string_view kKinds[] = {"parallel", "reduction", "whole"};
             std::vector<std::tuple<std::string, int64_t, std::string_view>> axes;
             for (const Axis& axis : self.get().nest.axes)
               axes.emplace_back(axis.name, axis.extent, kKinds[static_cast<int>(axis.kind)]);
             return axes;
           })
      .def("operands",
           [](Lent self) {
             constexpr std::string_view kRoles[] = {"input", "weight", "accumulator", "scratch",
                                                    "output"};
             std::vector<std::tuple<std::string, std::string_view, std::string_view, AxisSet>> all;
             for (const Operand& operand : self.get().nest.operands)
               all.emplace_back(operand.name, kRoles[static_cast<int>(operand.role)],
                                nameOf(operand.view.dtype), operand.axes());
             return all;
           })
      .def("why_invalid",
           [](Lent self, const Tiling& tiling) { return whyInvalid(self.get(), tiling); })
      .def("footprint",
           [](Lent self, const Tiling& tiling) {
             return byScratchpad(self.get().machine, footprint(self.fitFor(tiling), tiling));
           })
      .def("time",
           [](Lent self, const Tiling& tiling) {
             const Figures figures = timeTiling(self.fitFor(tiling), tiling);
             std::map<std::string_view, ResultValue> results;
             for (const ResultKey& key : layerKeys())
               results[key.name] = key.of(figures, self.get().machine);
             return results;
           })
      .def("ask", [](Lent self, std::string_view name) { return findStrategy(name)(self.get()); });
  module.def("strategies", strategyNames);
}

void bindOptions(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(
          "__init__",
          [](Options* self, std::string_view objective, const std::string& strategy,
             PythonStrategy custom, bool fusion, const std::optional<std::string>& precision,
             const Plan& plan, int threads) {
            require(threads >= 0, "threads: found {}, expected 0 (all) or more", threads);
            if (!custom) findStrategy(strategy);
            new (self) Options{parseObjective(objective),
                               strategy,
                               custom ? strategyFrom(std::move(custom)) : Strategy(),
                               fusion,
                               precision ? std::optional(parseDType(*precision)) : std::nullopt,
                               plan,
                               threads};
          },
          nb::arg("objective"), nb::arg("strategy"), nb::arg("custom").none(), nb::arg("fusion"),
          nb::arg("precision").none(), nb::arg("plan"), nb::arg("threads"));
}

}  // namespace

void bindPlans(nb::module_& module) {
  bindPlanValues(module);
  bindProblems(module);
  bindOptions(module);
}

}  // namespace smaug::python
