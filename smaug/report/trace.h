#pragma once

#include <iosfwd>

#include "smaug/simulator.h"

namespace smaug {

/// Streams the timeline as Trace Event JSON, for Perfetto: a process for each core, with a track
/// for each engine and DMA queue, and counters of DRAM bandwidth and scratchpad occupancy. If
/// `layers` names any, as Report::layer takes them, only those are written.
void writeTrace(std::ostream& out, const Simulator& simulator,
                const std::vector<std::string>& layers = {});

}  // namespace smaug
