#pragma once

#include <array>

#include "backends/scratchpad/hardware/machine.h"
#include "smaug/scalesim/config.h"
#include "smaug/scalesim/table.h"

namespace smaug::scalesim {

/// The words that one operand moves, in the cycles from `start` up to `stop`.
/// Cycle 0 is the one in which the array starts.
struct Traffic {
  int64_t words = 0;
  Cycles start = 0, stop = 0;
};

struct LayerResult {
  std::string name;
  /// The layer as one matrix product, after sparsity.
  int64_t m = 0, n = 0, k = 0;
  /// From the array's first cycle to its last, and how many of them are stalls.
  Cycles cycles = 0, stallCycles = 0;
  /// With the first loads and the last stores.
  Cycles elapsedCycles = 0;
  /// For the input, the filters and the output.
  std::array<int64_t, 3> sramWords{};
  std::array<Traffic, 3> dram;
};

/// Simulates each layer by itself, with SCALE-Sim's conventions: output sizes round up, folds never
/// overlap, and a depthwise row is a layer for each channel. Errors give the row's line.
std::vector<LayerResult> run(const Config& config, const std::vector<Row>& rows);

/// Writes SCALE-Sim's compute, bandwidth and access reports into `folder`, which is created.
void writeReports(const std::filesystem::path& folder, const Config& config,
                  const std::vector<LayerResult>& layers);

}  // namespace smaug::scalesim
