#include "smaug/report/results.h"

#include <algorithm>

#include "core/names.h"

namespace smaug {
namespace {

/// Past this multiple of its least traffic, a layer is short of room rather than of bandwidth.
constexpr double kRefetchFactor = 1.5;

double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

template <int64_t Figures::*field>
ResultValue count(const Figures& figures, const Machine&) {
  return figures.*field;
}

template <double Energy::*part>
ResultValue energy(const Figures& figures, const Machine& machine) {
  return machine.energy(figures.activity, figures.cycles).*part;
}

template <double Area::*part>
ResultValue area(const Figures&, const Machine& machine) {
  return machine.area().*part;
}

constexpr ResultKey kKeys[] = {
    {"cycles", "cycles", "Elapsed time in accelerator cycles, first load and last store included.",
     count<&Figures::cycles>},
    {"seconds", "s", "Elapsed time: cycles over the clock rate.",
     [](const Figures& f, const Machine& m) -> ResultValue { return f.cycles / m.clockHz; }},
    {"compute_cycles", "cycles",
     "Cycles in which a compute engine is busy; with several cores, the busiest core's.",
     count<&Figures::computeCycles>},
    {"stall_cycles", "cycles",
     "Cycles spent waiting for transfers: elapsed time less compute and host time.",
     [](const Figures& f, const Machine&) -> ResultValue { return f.transferCycles(); }},
    {"host_cycles", "cycles", "Cycles in which the accelerator waits for the host.",
     count<&Figures::hostCycles>},
    {"bound", "",
     "What takes longest: compute, host, dram (transfers), or scratchpad (transfers, with over 1.5 "
     "times the least traffic because data is fetched again).",
     [](const Figures& f, const Machine&) -> ResultValue { return boundOf(f); }},
    {"macs", "",
     "Multiply-accumulates of the convolutions and matrix products, as the model defines them.",
     count<&Figures::macs>},
    {"utilization", "share", "Multiply-accumulates over cycles times the peak rate of all cores.",
     [](const Figures& f, const Machine&) -> ResultValue { return ratio(f.peakCycles, f.cycles); }},
    {"dram_read_bytes", "B", "Payload read from DRAM, before rounding up to bursts.",
     count<&Figures::dramReadBytes>},
    {"dram_write_bytes", "B", "Payload written to DRAM, before rounding up to bursts.",
     count<&Figures::dramWriteBytes>},
    {"dram_bytes", "B", "Payload read and written: what the traffic objective minimises.",
     [](const Figures& f, const Machine&) -> ResultValue { return f.dramBytes(); }},
    {"tiles", "", "Kernel calls.", count<&Figures::tiles>},
    {"transfers", "", "DMA commands to and from DRAM.", count<&Figures::transfers>},
    {"scratchpad_peak_bytes", "B", "The most scratchpad in use at once in one core.",
     count<&Figures::scratchpadPeakBytes>},
    {"lower_bound_cycles", "cycles",
     "No plan is faster. A layer's bound takes as given the tensors that stay on chip.",
     count<&Figures::lowerBoundCycles>},
    {"lower_bound_bytes", "B",
     "No plan moves less payload. A layer's bound takes as given the tensors that stay on chip.",
     count<&Figures::lowerBoundBytes>},
    {"engine_busy_cycles", "cycles", "Busy time of the compute engines, summed over the cores.",
     count<&Figures::engineCycles>},
    {"load_busy_cycles", "cycles", "Busy time of the load queues, summed over the cores.",
     count<&Figures::loadCycles>},
    {"store_busy_cycles", "cycles", "Busy time of the store queues, summed over the cores.",
     count<&Figures::storeCycles>},
    {"dram_busy_cycles", "cycles", "Busy time of the memory system that all cores share.",
     count<&Figures::busCycles>},
    {"power_watts", "W", "Average power: energy over elapsed time.",
     [](const Figures& f, const Machine& m) -> ResultValue {
       return ratio(m.energy(f.activity, f.cycles).joules(), f.cycles / m.clockHz);
     }},
    {"energy_joules", "J", "Energy: the sum of the parts that follow.",
     [](const Figures& f, const Machine& m) -> ResultValue {
       return m.energy(f.activity, f.cycles).joules();
     }},
    {"energy_matrix_joules", "J", "Energy of the multiply-accumulates.",
     energy<&Energy::matrixJoules>},
    {"energy_vector_joules", "J", "Energy of the vector operations.",
     energy<&Energy::vectorJoules>},
    {"energy_scratchpad_joules", "J", "Energy of scratchpad reads and writes.",
     energy<&Energy::scratchpadJoules>},
    {"energy_cache_joules", "J", "Energy of the transfers that a cache serves.",
     energy<&Energy::cacheJoules>},
    {"energy_dram_joules", "J", "Energy of DRAM, in whole bursts.", energy<&Energy::dramJoules>},
    {"energy_host_joules", "J", "Energy of the host while it works.", energy<&Energy::hostJoules>},
    {"energy_leakage_joules", "J", "Static energy over the elapsed time.",
     energy<&Energy::leakageJoules>},
    {"area_mm2", "mm2", "Silicon area: the sum of the parts that follow.",
     [](const Figures&, const Machine& m) -> ResultValue { return m.area().mm2(); }},
    {"area_matrix_mm2", "mm2", "Area of the matrix engines.", area<&Area::matrixMm2>},
    {"area_vector_mm2", "mm2", "Area of the vector units.", area<&Area::vectorMm2>},
    {"area_scratchpad_mm2", "mm2", "Area of the scratchpads.", area<&Area::scratchpadMm2>},
    {"area_cache_mm2", "mm2", "Area of the cache.", area<&Area::cacheMm2>},
    {"area_other_mm2", "mm2", "Area of DMA and control.", area<&Area::otherMm2>},
};

}  // namespace

std::span<const ResultKey> totalKeys() { return kKeys; }

std::span<const ResultKey> layerKeys() { return {std::begin(kKeys), &findResultKey("area_mm2")}; }

const ResultKey& findResultKey(std::string_view name) {
  return kKeys[positionNamed("result key", name, kKeys, &ResultKey::name)];
}

std::string toString(const ResultValue& value) {
  return std::visit([](auto held) { return fmt::format("{}", held); }, value);
}

std::string_view boundOf(const Figures& figures) {
  const double coresAtWork = std::max(1.0, ratio(figures.engineCycles, figures.computeCycles));
  const auto queueCycles =
      static_cast<Cycles>(std::max(figures.loadCycles, figures.storeCycles) / coresAtWork);
  const Cycles transfers = std::max({figures.transferCycles(), figures.busCycles, queueCycles});
  if (figures.hostCycles > std::max(figures.computeCycles, transfers)) return "host";
  // In a chain, a layer's transfers also run during the other layers' cycles.
  const bool neverWaits = ratio(figures.computeCycles, figures.cycles) >= 0.95;
  if (figures.computeCycles >= transfers || neverWaits) return "compute";
  return figures.dramBytes() > kRefetchFactor * figures.lowerBoundBytes ? "scratchpad" : "dram";
}

}  // namespace smaug
