#pragma once

#include "backends/scratchpad/program.h"
#include "backends/scratchpad/stripes.h"

namespace smaug {

/// The buffers of a chain of nests, with addresses that count from the start of their room.
struct ChainLayout {
  std::vector<ScheduledNest> nests;
  ScratchpadBytes footprint{};
};

/// Lays out the chain of `stripes`, which starts at nest `first`, for stripes of `rows`. `resident`
/// has a mask of operands for each nest. Gives nothing if the chain needs more than `capacity`.
std::optional<ChainLayout> layOutChain(const Workload& workload, const Machine& machine, int first,
                                       Stripes& stripes, int64_t rows,
                                       std::span<const uint32_t> resident,
                                       const ScratchpadBytes& capacity);

}  // namespace smaug
