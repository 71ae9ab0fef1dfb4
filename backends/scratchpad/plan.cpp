#include "backends/scratchpad/plan.h"

#include <algorithm>

#include "core/error.h"
#include "core/names.h"

namespace smaug {
namespace {

constexpr std::array<std::string_view, 4> kObjectives{"cycles", "traffic", "energy", "edp"};

}  // namespace

Objective parseObjective(std::string_view name) {
  return static_cast<Objective>(positionNamed("objective", name, kObjectives));
}

std::string_view nameOf(Objective objective) { return kObjectives[static_cast<int>(objective)]; }

}  // namespace smaug
