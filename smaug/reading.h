#pragma once

#include <filesystem>

#include "core/graph.h"

// The checks that the readers of several formats share.

namespace smaug {

/// Refuses a file with too many nodes before any is built.
void requireNodeCount(int64_t count);

/// Refuses states that have too many elements together.
void requireStateElements(int64_t total);

/// Refuses one more state of `type` if the states of `graph` would then pass their limit.
void requireRoomForState(const Graph& graph, const TensorType& type);

/// Refuses a size in `given` whose dimension is not among the model's `known` ones.
void requireKnownDims(const std::map<std::string, int64_t>& given,
                      const std::vector<std::string>& known);

/// Like `within`, for the node `name` and its operator `op`, if that is known. An error of the
/// graph names the node already, and stays as it is.
void withinNode(const std::string& name, std::string_view op, const std::function<void()>& body);

/// The file that `model` names as `location`, or nothing if it is missing. Refuses anything but a
/// regular file under the model's folder, once links are followed.
std::optional<std::filesystem::path> findExternalFile(const std::filesystem::path& model,
                                                      const std::string& location);

}  // namespace smaug
