#pragma once

#include "smaug/sweep/table.h"

namespace smaug {

/// Evaluates the designs that `table` lacks, on as many threads as the sweep's options say.
/// Meanwhile the calling thread calls `tick` ten times a second; to stop the sweep, it throws.
void runSweep(SweepTable& table, const std::function<void()>& tick = {});

}  // namespace smaug
