#pragma once

#include "smaug/report/report.h"

namespace smaug {

struct TableStyle {
  /// Otherwise a large network shows only its costliest layers.
  bool allLayers = false;
  bool colour = false;
};

/// The report for a terminal: a row for each layer, then the totals.
std::string formatTable(const Report& report, const TableStyle& style = {});

}  // namespace smaug
