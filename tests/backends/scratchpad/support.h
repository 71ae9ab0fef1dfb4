#pragma once

#include <gmock/gmock.h>

#include "backends/scratchpad/timeline.h"
#include "smaug/testing/invariants.h"
#include "tests/support/refusal.h"

namespace smaug {

inline ValueId seeded(Graph& graph, const Dims& dims, DType dtype = DType::Float32) {
  const double most = isFloat(dtype) ? 1 : 127;
  return graph.addConstant("w", randomTensor({dims, dtype}, graph.values().size(), -most, most));
}

/// One node on an input called x, followed by seeded constants of the same type.
inline Graph oneNode(const std::string& op, DType dtype, const std::vector<Dims>& shapes,
                     const Attributes& attributes = {}) {
  Graph graph;
  std::vector<ValueId> inputs{graph.addInput("x", {shapes[0], dtype})};
  for (size_t i = 1; i < shapes.size(); ++i) inputs.push_back(seeded(graph, shapes[i], dtype));
  graph.addOutput(graph.add(op, inputs, attributes, "layer"));
  return graph;
}

inline Hardware edgeWith(int64_t bytes, Settings settings = {}) {
  settings.emplace_back("scratchpads.main.size", std::to_string(bytes));
  return Hardware("edge", settings);
}

inline Schedule scheduleOf(const Graph& graph, const Hardware& hardware,
                           const PlanOptions& options = {}) {
  const Fusion fusion = options.fusion ? Fusion::AcrossNodes : Fusion::WithinNodes;
  return makeSchedule(std::make_shared<const Workload>(lower(graph, fusion)), Machine(hardware),
                      options);
}

inline Figures totalOf(const Graph& graph, const Hardware& hardware,
                       const PlanOptions& options = {}) {
  return timeSchedule(scheduleOf(graph, hardware, options)).total;
}

inline PlanOptions forcing(NestPlan choices, Objective objective = Objective::Cycles) {
  return {.objective = objective, .forced = {.nests = {std::move(choices)}}};
}

/// The message with which planning is refused.
inline std::string refusalOf(const Graph& graph, const Hardware& hardware,
                             const PlanOptions& options = {}) {
  return refusal([&] { scheduleOf(graph, hardware, options); });
}

#define EXPECT_SOUND(...) EXPECT_EQ(::smaug::testing::brokenInvariant(__VA_ARGS__).value_or(""), "")

}  // namespace smaug
