#pragma once

#include <span>
#include <variant>

#include "backends/scratchpad/figures.h"

namespace smaug {

using ResultValue = std::variant<int64_t, double, std::string_view>;

/// One figure as users see it, in JSON, CSV, sweeps, Python, the HTML page and the manual.
struct ResultKey {
  std::string_view name;
  /// "cycles", "s", "B", "J", "W", "mm2", "share" (from 0 to 1), or "" for a count or a word.
  std::string_view unit;
  std::string_view definition;
  ResultValue (*of)(const Figures&, const Machine&);
};

/// The keys of a network's total, in the order in which they are shown.
std::span<const ResultKey> totalKeys();
/// The keys of a layer: all but those that describe the hardware alone.
std::span<const ResultKey> layerKeys();
/// Refuses an unknown name.
const ResultKey& findResultKey(std::string_view name);

/// The shortest text that reads back as the same value.
std::string toString(const ResultValue& value);

/// What limits these figures: "compute", "dram", "scratchpad" or "host".
std::string_view boundOf(const Figures& figures);

}  // namespace smaug
