#pragma once

#include "core/graph.h"

namespace smaug {

/// Replaces attention, layer and RMS norm, GELU, SiLU and hard swish that are written out in
/// primitives, as exporters do, by one node each. It reads only scalar constants.
Graph recognizeComposites(Graph graph);

}  // namespace smaug
