#pragma once

#include "backends/scratchpad/hardware/machine.h"
#include "backends/scratchpad/plan.h"

namespace smaug {

/// The reuse that all transfers of one operand carry under `tiling`. Quick if there is no cache.
Reuse reuseOf(const Machine& machine, const Nest& nest, const Tiling& tiling, int operand);

}  // namespace smaug
