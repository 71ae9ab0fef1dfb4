#pragma once

#include "core/workload.h"

// What computing a workload's values asks of the host, known before any is computed.

namespace smaug {

/// The elements of all buffers, and the points of all nests.
double stepsOf(const Workload& workload);

/// For each buffer, the nests from its first use to its last, as positions in Workload::nests.
/// The prologue's nests come before position zero.
std::vector<Interval> usesOf(const Workload& workload);

/// Refuses a workload whose buffers do not fit in this machine's memory together. Unless a run
/// `keepsValues`, it frees each intermediate tensor after its last use. `runs` hold their buffers
/// at the same time.
void requireMemoryFor(const Workload& workload, bool keepsValues, int runs = 1);

/// Refuses more than this machine has.
void requireMemory(double bytes);

}  // namespace smaug
