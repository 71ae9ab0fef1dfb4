#pragma once

#include "backends/scratchpad/cost/nest_costs.h"

namespace smaug {

/// What a tiling costs, summed over classes of equal tiles instead of walked. Bytes, commands and
/// busy cycles of the engines equal the program's; `cycles` is an estimate.
/// `resident` has a bit for each operand that lies whole in a scratchpad.
Figures closedForm(const NestCosts& costs, const Tiling& tiling, uint32_t resident);

}  // namespace smaug
