#pragma once

#include "smaug/model.h"

namespace smaug {

/// Reads a protobuf topology, in text or binary: one of SMAUG's, or one in the extended format.
/// The parameter file is mapped, and a tensor is decoded only when its values are needed.
Graph readTopology(const std::filesystem::path& path, const LoadOptions& options = {});

/// A topology with what only the original command line needs.
struct Topology {
  /// What SMAUG's files state of a tensor beyond its sizes.
  struct Record {
    std::string tensorName;
    Layout layout = Layout::Any;
    int alignment = 0;
  };

  Graph graph;
  /// By the names of the graph's outputs.
  std::map<std::string, Record> outputRecords;
  /// `mem_policy`, as a value of the hardware key `host.access`; empty if the file has none.
  std::string hostAccess;
};
Topology readTopologyWithRecords(const std::filesystem::path& path, const LoadOptions& options);

/// A topology from text. `origin` names it in error messages.
Graph graphFromTopologyText(const std::string& text, const std::string& origin = "topology",
                            const LoadOptions& options = {});

/// The names of SMAUG's operators, sorted.
std::vector<std::string> smaugOperators();

}  // namespace smaug
