#include "backends/scratchpad/hardware/engine.h"

#include <map>

#include "core/error.h"

namespace smaug {
namespace {

/// Filled before main starts, and only read afterwards.
std::map<std::string, Engine>& registry() {
  static std::map<std::string, Engine> engines;
  return engines;
}

}  // namespace

RegisterEngine::RegisterEngine(std::string kind, Engine engine) {
  SMAUG_CHECK(registry().emplace(std::move(kind), std::move(engine)).second);
}

const Engine& findEngine(const std::string& kind) {
  if (const auto found = registry().find(kind); found != registry().end()) return found->second;
  std::vector<std::string> kinds;
  for (const auto& [known, engine] : registry()) kinds.push_back(known);
  failUnknown("array.kind", kind, kinds);
}

}  // namespace smaug
