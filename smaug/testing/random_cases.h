#pragma once

#include "backends/scratchpad/strategy.h"

// Seeded inputs for property tests.
namespace smaug::testing {

/// A small int8 or fp32 network of `layers` layers: convolutions, pools, products, softmaxes,
/// gathers, residuals and concatenations.
Graph randomNetwork(uint64_t seed, int layers);

/// Seeded tensors for the inputs of `graph`.
std::vector<Tensor> randomInputs(const Graph& graph, uint64_t seed);

/// A small accelerator, on whose scratchpads those networks need many tiles.
Hardware randomHardware(uint64_t seed);

/// A strategy that takes any valid tiling: sizes, order, buffers, holds, slides and cores.
Strategy randomStrategy(uint64_t seed);

}  // namespace smaug::testing
