#pragma once

#include <iosfwd>

#include "backends/scratchpad/timeline.h"
#include "smaug/report/results.h"

namespace smaug {

/// A run of consecutive nests that do the main work of the same node.
struct Layer {
  /// Unique in its report.
  std::string name;
  std::string op;
  /// The model's nodes that it covers, including those that were fused into it or are views.
  std::vector<std::string> nodes;
  Figures figures;
  /// The position of its first nest in the schedule.
  int firstNest = 0;
  /// One for each of its nests.
  std::vector<NestPlan> plan;

  int endNest() const { return firstNest + static_cast<int>(plan.size()); }
};

/// What one network costs on one accelerator. A plain value.
struct Report {
  std::string model;
  /// Its `hardware` has every field as resolved.
  Machine machine;
  Figures total;
  std::vector<Layer> layers;

  /// The figure called `key`, of the total or of one layer.
  ResultValue result(std::string_view key) const;
  ResultValue result(std::string_view key, const Layer& layer) const;
  /// The layer with this name, or else the one that covers this node. Refuses any other name.
  const Layer& layer(std::string_view name) const;
};

/// `schedule` was planned for `graph`, and `timing` is its timing.
Report makeReport(const Graph& graph, const Schedule& schedule, const Timing& timing);

/// `format`, `model`, `hardware`, `total` and `layers`.
void writeJson(std::ostream& out, const Report& report);
/// A row for each layer.
void writeCsv(std::ostream& out, const Report& report);

}  // namespace smaug
