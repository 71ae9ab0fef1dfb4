#pragma once

#include "smaug/simulator.h"

namespace smaug {

/// For a terminal: what limits a layer, and for each of its nests the loops, the tiles and halos,
/// the scratchpad map and the plans that came next. `layer` is as Report::layer takes it, or
/// empty for the costliest.
std::string explainLayer(const Simulator& simulator, std::string_view layer);

}  // namespace smaug
