#include "backends/scratchpad/plan.h"

#include <algorithm>

#include "core/error.h"

namespace smaug {
namespace {

constexpr std::array<std::string_view, 4> kObjectives{"cycles", "traffic", "energy", "edp"};

}  // namespace

Objective parseObjective(std::string_view name) {
  const auto found = std::ranges::find(kObjectives, name);
  if (found == kObjectives.end())
    failUnknown("objective", name, {kObjectives.begin(), kObjectives.end()});
  return static_cast<Objective>(found - kObjectives.begin());
}

std::string_view nameOf(Objective objective) { return kObjectives[static_cast<int>(objective)]; }

}  // namespace smaug
