#pragma once

#include "core/graph.h"

namespace smaug {

/// Turns the float layers between DequantizeLinear and QuantizeLinear nodes into layers on the
/// codes. It reads scales and zero points, but no weights. Layers that it cannot turn stay.
Graph useIntegerLayers(Graph graph);

}  // namespace smaug
