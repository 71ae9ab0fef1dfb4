#pragma once

#include "smaug/model.h"

namespace smaug {

/// Reads the main block of a `.tosa` file of version 1.x, and refuses a graph that TOSA calls an
/// error. One message lists every operator, type and extension that is lacking.
Graph readTosa(const std::filesystem::path& path, const LoadOptions& options = {});

/// The operators that readTosa takes, sorted.
std::vector<std::string> tosaOperators();

}  // namespace smaug
