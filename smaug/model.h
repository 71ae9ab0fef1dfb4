#pragma once

#include <filesystem>
#include <map>

#include "core/graph.h"

namespace smaug {

struct LoadOptions {
  /// The parameter file of a protobuf topology.
  std::filesystem::path params;
  /// Sizes of symbolic dimensions, and the settings of built-in networks.
  std::map<std::string, int64_t> dims;
  /// Inputs known at load time, for models whose shapes or branches depend on them.
  /// Those with an empty name go in the model's input order.
  std::vector<std::pair<std::string, Tensor>> inputs;
  /// Round TFLite's fully connected layers as LiteRT 1.3 and later do.
  bool litertRounding = false;
};

/// Reads a model file of any format, or builds a built-in network by its name.
Graph loadModel(const std::string& fileOrName, const LoadOptions& options = {});

}  // namespace smaug
