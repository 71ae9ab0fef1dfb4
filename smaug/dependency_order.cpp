#include "smaug/dependency_order.h"

#include "core/error.h"

namespace smaug {

/// Depth first, on a stack of its own, since a chain may be a million nodes long.
std::vector<int> dependencyOrder(const std::vector<std::vector<int>>& parents,
                                 const std::function<std::string(int, int)>& describeCycle) {
  enum class Mark : uint8_t { New, Open, Done };
  std::vector<Mark> marks(parents.size());
  std::vector<size_t> nextParent(parents.size());
  std::vector<int> order, path;
  for (int start = 0; start < std::ssize(parents); ++start) {
    if (marks[start] == Mark::New) path.push_back(start);
    while (!path.empty()) {
      const int node = path.back();
      marks[node] = Mark::Open;
      if (nextParent[node] == parents[node].size()) {
        marks[node] = Mark::Done;
        order.push_back(node);
        path.pop_back();
        continue;
      }
      const int parent = parents[node][nextParent[node]++];
      if (parent < 0 || marks[parent] == Mark::Done) continue;
      if (marks[parent] == Mark::Open) throw InputError(describeCycle(node, parent));
      path.push_back(parent);
    }
  }
  return order;
}

}  // namespace smaug
