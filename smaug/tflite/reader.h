#pragma once

#include "smaug/model.h"

namespace smaug {

/// Reads the main subgraph of a `.tflite` file. One error lists every operator that is lacking.
Graph readTflite(const std::filesystem::path& path, const LoadOptions& options = {});

/// The builtin operators that readTflite takes, sorted.
std::vector<std::string> tfliteOperators();

}  // namespace smaug
