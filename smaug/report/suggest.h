#pragma once

#include "smaug/simulator.h"

namespace smaug {

/// One change to the hardware, and what the network then costs.
struct Suggestion {
  /// As `--set` takes them.
  std::string key, from, to;
  /// Each as a multiple of what it was.
  double seconds = 1, dramBytes = 1, joules = 1, area = 1;
};

/// Plans the network again for each of about ten single changes, and returns the few that improve
/// its objective most, the best first. Those that gain under 1% are left out.
std::vector<Suggestion> suggestChanges(const Simulator& simulator);

/// For a terminal.
std::string formatSuggestions(const std::vector<Suggestion>& suggestions);

}  // namespace smaug
