#include "smaug/scalesim/run.h"

#include <map>

#include "backends/scratchpad/hardware/units.h"
#include "smaug/scalesim/reader.h"
#include "smaug/simulator.h"

namespace smaug::scalesim {
namespace {

/// SCALE-Sim counts a partial sum as one word; ours take four bytes.
constexpr int64_t kSumBytes = 4;

/// SCALE-Sim's array, with memories that never hold it up.
Hardware idealHardware(const Config& config) {
  constexpr std::string_view kFixed = R"(
    name: "scalesim"
    array { kind: "systolic" overlap: none }
    vector { cycles { move: 0 add: 0 multiply: 0 divide: 0 special: 0 } }
    scratchpads { name: "input" size: 1TiB inputs: true }
    scratchpads { name: "weight" size: 1TiB weights: true }
    scratchpads { name: "output" size: 1TiB outputs: true }
    dma { setup_cycles: 0 copy_bytes_per_cycle: inf }
    dram { standard: ideal gbps: inf })";
  return Hardware::fromText(std::string(kFixed))
      .with({{"array.rows", std::to_string(config.rows)},
             {"array.cols", std::to_string(config.cols)},
             {"array.dataflow", config.dataflow},
             {"array.shift_cycles", config.dataflow == "os" ? "0" : "1"},
             {"array.sparse_speedup", "1000"}});
}

/// The same array with its real buffers. Without a bandwidth, tiles get half of each buffer: the
/// other half is what hides the transfers.
Hardware bufferedHardware(const Config& config, const Hardware& ideal) {
  const auto size = [&](int64_t bytes) {
    return std::to_string(config.bandwidth ? bytes : bytes / 2);
  };
  return ideal.with(
      {{"scratchpads.input.size", size(config.inputWords)},
       {"scratchpads.weight.size", size(config.filterWords)},
       {"scratchpads.output.size", size(config.outputWords * kSumBytes)},
       {"dma.bytes_per_cycle", config.bandwidth ? std::to_string(*config.bandwidth) : "inf"}});
}

/// The rows or columns that let a last, partial window fit.
int64_t overhang(int64_t size, int64_t filter, int64_t stride) {
  return roundUp(size - filter, stride) - (size - filter);
}

/// Depthwise rows multiply, so the reader's limit on rows is not enough.
void checkLayerCount(const std::vector<Row>& rows) {
  int64_t layers = 0;
  for (const Row& row : rows) {
    layers += row.isDepthwise() ? row.channels : 1;
    require(layers <= kMaxNodes, "line {}: there are over {} layers", row.line, kMaxNodes);
  }
}

/// Fills in what does not depend on the buffers: the layer runs as one tile.
void runWithoutStalls(const Graph& graph, const Hardware& ideal, LayerResult& result) {
  const auto oneTile = [](const TilingProblem& problem) {
    return std::vector{wholeTiling(problem.nest)};
  };
  const Simulator simulator(graph, ideal, {.customStrategy = oneTile, .fusion = false});
  result.cycles = result.elapsedCycles = simulator.total().cycles;

  const Value& weights = graph.value(graph.nodes().front().inputs[1]);
  result.n = graph.dims(graph.outputs().front()).back();
  result.m = graph.type(graph.outputs().front()).shape.size() / result.n;
  const int64_t denseK = weights.type.shape.size() / result.n;
  result.k =
      wholeCount(static_cast<double>(denseK) * weights.sparsity.value_or(Sparsity{}).density);
  const MatrixCost cost =
      simulator.schedule().machine.matrix({.m = result.m, .n = result.n, .k = result.k});
  // Every write of a sum but its first also reads it.
  const int64_t sumWrites = (cost.sumBytes / kSumBytes + result.m * result.n) / 2;
  result.sramWords = {cost.inputBytes, cost.weightBytes, sumWrites};
}

/// Fills in DRAM traffic and, if the bandwidth is limited, stalls.
void runWithBuffers(const Graph& graph, const Hardware& buffered, bool stalls,
                    LayerResult& result) {
  const Objective objective = stalls ? Objective::Cycles : Objective::Traffic;
  const Simulator simulator(graph, buffered, {.objective = objective, .fusion = false});
  const auto note = [](Traffic& traffic, const Event& event, int64_t words) {
    if (traffic.words == 0) traffic.start = event.start;
    traffic.stop = event.end;
    traffic.words += words;
  };
  Traffic array;
  timeSchedule(simulator.schedule(), [&](const Event& event) {
    if (event.kind == CommandKind::Compute) return note(array, event, 1);
    const Role role = simulator.schedule().workload->nests[event.nest].operands[event.operand].role;
    if (event.kind == CommandKind::Store) {
      note(result.dram[2], event, event.bytes / (role == Role::Output ? 1 : kSumBytes));
    } else if (event.kind == CommandKind::Load && role != Role::Accumulator) {
      note(result.dram[role == Role::Weight ? 1 : 0], event, event.bytes);
    }
  });
  if (stalls) {
    result.stallCycles = std::max<Cycles>(array.stop - array.start - result.cycles, 0);
    result.cycles += result.stallCycles;
    result.elapsedCycles = std::max(simulator.total().cycles, result.cycles);
  }
  for (Traffic& traffic : result.dram) {
    for (Cycles* cycle : {&traffic.start, &traffic.stop}) {
      *cycle = std::min(*cycle - array.start, result.elapsedCycles - array.start);
    }
  }
}

}  // namespace

std::vector<LayerResult> run(const Config& config, const std::vector<Row>& rows) {
  checkLayerCount(rows);
  const Hardware ideal = idealHardware(config), buffered = bufferedHardware(config, ideal);
  std::map<Dims, LayerResult> known;
  std::vector<LayerResult> results;
  for (Row row : rows) {
    within(fmt::format("line {}", row.line), [&] {
      const int64_t copies = row.isDepthwise() ? std::exchange(row.channels, 1) : 1;
      if (!config.sparsity) row.kept = row.block = 1;
      const auto [place, isNew] =
          known.try_emplace({row.height, row.width, row.filterHeight, row.filterWidth, row.channels,
                             row.filters, row.stride, row.batch, row.kept, row.block});
      if (isNew) {
        Graph graph;
        addLayer(graph, row,
                 {overhang(row.height, row.filterHeight, row.stride),
                  overhang(row.width, row.filterWidth, row.stride)});
        runWithoutStalls(graph, ideal, place->second);
        runWithBuffers(graph, buffered, config.bandwidth.has_value(), place->second);
      }
      for (int64_t i = 0; i < copies; ++i) {
        results.push_back(place->second);
        results.back().name = row.name + (row.isDepthwise() ? fmt::format("Channel_{}", i) : "");
      }
    });
  }
  return results;
}

}  // namespace smaug::scalesim
