#pragma once

#include "smaug/topology/messages.h"
#include "smaug/topology/params.h"
#include "smaug/topology/reader.h"

namespace smaug::topology {

/// Builds the graph that `file` describes. Raw files are looked for beside `path`, and `dims` sizes
/// the inputs' named dimensions.
Topology importGraph(const proto::GraphProto& file, const ParamFile& params,
                     const std::filesystem::path& path, const std::map<std::string, int64_t>& dims);

}  // namespace smaug::topology
