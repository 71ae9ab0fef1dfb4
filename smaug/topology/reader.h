#pragma once

#include "smaug/model.h"

namespace smaug {

/// Reads a protobuf topology, in text or binary: one of SMAUG's, or one in the extended format.
/// The parameter file is mapped, and a tensor is decoded only when its values are needed.
Graph readTopology(const std::filesystem::path& path, const LoadOptions& options = {});

/// The same from text. `origin` names it in error messages.
Graph graphFromTopologyText(const std::string& text, const std::string& origin = "topology",
                            const LoadOptions& options = {});

}  // namespace smaug
