#pragma once

#include <map>

#include "core/graph.h"

namespace smaug {

/// A network's settings by name, as `--dim` gives them.
using NetworkSizes = std::map<std::string, int64_t>;

/// A network that is built from code. Its weights are seeded, and made only when they are read.
struct BuiltInNetwork {
  std::string name;
  std::string summary;
  /// Every size that it takes.
  NetworkSizes defaults;
  Graph (*build)(const NetworkSizes&);
};

const std::vector<BuiltInNetwork>& builtInNetworks();
std::vector<std::string> builtInNetworkNames();

/// `sizes` override the defaults. Refuses an unknown name or size.
Graph buildNetwork(std::string_view name, const NetworkSizes& sizes = {});

}  // namespace smaug
