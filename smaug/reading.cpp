#include "smaug/reading.h"

#include <algorithm>

namespace smaug {
namespace {

namespace fs = std::filesystem;

/// States get their memory when the model is read.
constexpr int64_t kMaxStateElements = int64_t{1} << 28;

bool isUnder(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

void requireNodeCount(int64_t count) {
  require(count <= kMaxNodes, "the model has more than {} nodes", kMaxNodes);
}

void requireStateElements(int64_t total) {
  require(total <= kMaxStateElements,
          "with it, the model's states have more than the limit of 2^28 elements");
}

void requireRoomForState(const Graph& graph, const TensorType& type) {
  int64_t elements = type.shape.size();
  for (const State& state : graph.states()) elements += graph.type(state.current).shape.size();
  requireStateElements(elements);
}

void requireKnownDims(const std::map<std::string, int64_t>& given,
                      const std::vector<std::string>& known) {
  for (const auto& [name, size] : given)
    if (std::ranges::count(known, name) == 0) failUnknown("dimension", name, known);
}

void withinNode(const std::string& name, std::string_view op, const std::function<void()>& body) {
  try {
    body();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with("node '" + name)) throw;
    if (op.empty()) fail("node '{}': {}", name, error.what());
    fail("node '{}' ({}): {}", name, op, error.what());
  }
}

std::optional<fs::path> findExternalFile(const fs::path& model, const std::string& location) {
  const fs::path relative = fs::path(location).lexically_normal();
  require(!relative.empty() && relative.is_relative() && *relative.begin() != "..",
          "its external data '{}' lies outside the model's folder", location);
  std::error_code error;
  const fs::path folder = fs::absolute(model, error).parent_path();
  const fs::path file = fs::canonical(folder / relative, error);
  if (error) return {};
  // In a model hub's cache the model and its data are both links into another folder.
  require(isUnder(file, fs::canonical(folder, error)) ||
              isUnder(file, fs::canonical(model, error).parent_path()),
          "its external data '{}' links to a file outside the model's folder", location);
  require(fs::is_regular_file(file, error), "its external data '{}' is not a file", location);
  return file;
}

}  // namespace smaug
