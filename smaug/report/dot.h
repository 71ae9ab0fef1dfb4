#pragma once

#include <iosfwd>

#include "core/graph.h"

namespace smaug {

/// The dataflow graph in Graphviz's language.
void writeDot(std::ostream& out, const Graph& graph);

}  // namespace smaug
