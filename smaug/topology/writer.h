#pragma once

#include <filesystem>

#include "core/graph.h"

namespace smaug {

/// Writes `graph` in the extended format as PREFIX_topo.pbtxt and, unless `withParams` is false,
/// its weights and stored inputs as PREFIX_params.pb. Tensors whose values cannot be had are marked
/// as missing there, so the result can still be timed; returns the reason for each. `lastLines` end
/// the topology.
std::vector<std::string> writeTopology(const Graph& graph, const std::string& prefix,
                                       bool withParams = true, std::string_view lastLines = {});

/// The topology alone. It reads no weights, and reads back as a graph with the same timing.
std::string topologyText(const Graph& graph);

}  // namespace smaug
