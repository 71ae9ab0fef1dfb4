#pragma once

#include "smaug/model.h"
#include "smaug/scalesim/table.h"

namespace smaug {

/// A SCALE-Sim layer table as a model: independent int8 layers, each with its own input, seeded
/// weights and output. Output sizes round down, as everywhere but in `smaug scalesim`.
Graph readScalesim(const std::filesystem::path& path, const LoadOptions& options);

namespace scalesim {

/// Adds the layer of `row` to `graph`. `pads` are extra rows and columns behind the input.
void addLayer(Graph& graph, const Row& row, std::array<int64_t, 2> pads = {});

}  // namespace scalesim
}  // namespace smaug
