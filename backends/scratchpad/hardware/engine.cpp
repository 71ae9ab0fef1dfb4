#include "backends/scratchpad/hardware/engine.h"

#include "core/registry.h"

namespace smaug {
namespace {

Registry<Engine>& registry() {
  static Registry<Engine> engines("array.kind");
  return engines;
}

}  // namespace

RegisterEngine::RegisterEngine(const std::string& kind, Engine engine) {
  registry().add(kind, std::move(engine));
}

const Engine& findEngine(const std::string& kind) { return registry().find(kind); }

}  // namespace smaug
