#pragma once

#include <functional>
#include <string>
#include <vector>

namespace smaug {

/// The positions of a file's nodes: each after its `parents`, and otherwise as in the file.
/// Negative parents are passed over. Refuses a cycle, with the message that `describeCycle` gives
/// for a node and a parent that depends on it.
std::vector<int> dependencyOrder(
    const std::vector<std::vector<int>>& parents,
    const std::function<std::string(int node, int parent)>& describeCycle);

}  // namespace smaug
