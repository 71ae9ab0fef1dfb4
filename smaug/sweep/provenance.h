#pragma once

#include "smaug/sweep/sweep.h"

namespace smaug {

/// As JSON, all that a sweep's rows depend on besides their own settings: the simulator's version,
/// the base hardware, the options and a fingerprint of each model.
std::string provenanceOf(const Sweep& sweep);

/// Refuses, saying what differs, unless rows of the `recorded` provenance hold for `sweep` too.
/// The simulator's version may differ; returns whether it is the same.
bool checkProvenance(const std::string& recorded, const Sweep& sweep);

}  // namespace smaug
