#pragma once

#include <iosfwd>

#include "backends/scratchpad/schedule.h"

namespace smaug {

/// Writes each burst that the schedule's loads and stores ask for, as DRAMsim3 reads traces: a line
/// "0x1F40 READ 52" gives the address, the direction and the cycle of DRAM's clock, in time order.
void writeDramTrace(const Schedule& schedule, std::ostream& out);

}  // namespace smaug
