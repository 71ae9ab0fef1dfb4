#pragma once

#include "backends/scratchpad/cost/nest_costs.h"
#include "backends/scratchpad/schedule.h"

namespace smaug {

/// The kind, scratchpad and size of each operand's buffers under `tiling`, without addresses.
/// `resident` has a bit for each operand that needs none.
std::vector<Placement> buffersFor(const NestCosts& costs, const Tiling& tiling, uint32_t resident);

/// The bytes of all tile buffers in each scratchpad.
ScratchpadBytes footprintOf(const std::vector<Placement>& buffers, const Tiling& tiling);

bool fitsIn(const ScratchpadBytes& needed, const ScratchpadBytes& capacity);

/// Why `tiling` is no tiling of the problem's nest, whatever the room; or nothing if it is one.
std::optional<std::string> whyMalformed(const TilingProblem& problem, const Tiling& tiling);

/// Why `needed` does not fit `capacity`, or nothing if it does.
std::optional<std::string> whyTooLarge(const Machine& machine, const ScratchpadBytes& needed,
                                       const ScratchpadBytes& capacity);

}  // namespace smaug
