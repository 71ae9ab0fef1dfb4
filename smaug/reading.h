#pragma once

#include <filesystem>

#include "core/graph.h"

// What the readers of several formats must not let a model do.

namespace smaug {

/// Refuses a file with too many nodes before any is built.
void requireNodeCount(int64_t count);

/// Refuses one more state of `type` if the states of `graph` would then pass their limit.
void requireRoomForState(const Graph& graph, const TensorType& type);

/// The values of a constant that gives a shape or setting. Refuses one that takes long to compute.
Tensor settingOf(const Graph& graph, ValueId constant);

/// The file that `model` names as `location`, or nothing if it is missing. Refuses anything but a
/// regular file under the model's folder, once links are followed.
std::optional<std::filesystem::path> findExternalFile(const std::filesystem::path& model,
                                                      const std::string& location);

}  // namespace smaug
