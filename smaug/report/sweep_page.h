#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace smaug {

struct SweepPage {
  std::string title;
  /// As in the sweep's CSV: `model`, the varied keys, the keys of the total, `pareto` and `error`.
  std::vector<std::string> columns;
  /// A cell for each column. `pareto` is "1" or "true" on the front.
  std::vector<std::vector<std::string>> rows;
  /// The figures over which the front was taken. The plot opens on the first two.
  std::vector<std::string> objectives;
  /// Those of them that are better high.
  std::vector<std::string> maximised;
  /// Of the whole sweep, if `rows` has only some.
  int64_t designs = 0;
};

/// One offline page: the Pareto plot, with each design's settings on hover, and the front's table.
void writeHtml(std::ostream& out, const SweepPage& page);

}  // namespace smaug
