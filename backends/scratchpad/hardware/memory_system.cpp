#include "backends/scratchpad/hardware/memory_system.h"

#include <cmath>

#include "backends/scratchpad/hardware/units.h"

namespace smaug {

MemorySystem::MemorySystem(const proto::Hardware& hardware)
    : dma_(hardware.dma()),
      cache_(hardware.cache()),
      host_(hardware.host()),
      dram_(hardware.dram()),
      cyclesPerNs_(hardware.clock_mhz() / 1000),
      dramLatencyCycles_(hardware.dram().latency_ns() * cyclesPerNs_),
      dramBytesPerCycle_(hardware.dram().gbps() * hardware.dram().efficiency() / cyclesPerNs_) {}

double MemorySystem::peakBytesPerCycle() const {
  return dramBytesPerCycle_ + (cache_.size() > 0 ? cache_.bytes_per_cycle() : 0);
}

/// The cache holds as much of a nest's data as fits.
double MemorySystem::hitShare(const Transfer& transfer) const {
  if (cache_.size() == 0 || (transfer.isWeight && !cache_.holds_weights())) return 0;
  if (transfer.workingSetBytes <= cache_.size()) return 1;
  return static_cast<double>(cache_.size()) / static_cast<double>(transfer.workingSetBytes);
}

/// The host reads and writes each byte of a tile that it packs. Weights are packed ahead of time.
double MemorySystem::packingNs(const Transfer& transfer) const {
  if (transfer.isWeight) return 0;
  return (2 * static_cast<double>(transfer.bytes) / host_.gbps() +
          static_cast<double>(transfer.runs) * host_.piece_ns()) /
         static_cast<double>(host_.threads());
}

/// DMA moves each line once the host's copy is flushed or invalidated; a coherent port need not
/// wait.
double MemorySystem::coherenceNs(const Transfer& transfer, const Pattern& pattern) const {
  if (host_.access() == proto::Host::coherent ||
      (host_.access() == proto::Host::coherent_activations && !transfer.isWeight)) {
    return static_cast<double>(transfer.bytes) / host_.coherent_gbps();
  }
  const double lineNs = transfer.isWrite ? host_.invalidate_ns() : host_.flush_ns();
  return lineNs > 0 ? lineNs * pattern.blocks(host_.line_bytes()) : 0;
}

TransferCost MemorySystem::cost(const Transfer& transfer) const {
  if (transfer.bytes == 0) return {};
  const bool packed = host_.packs_tiles() && transfer.runs > 1;
  const Pattern pattern(packed ? Transfer{.bytes = transfer.bytes} : transfer);
  const auto bytes = static_cast<double>(transfer.bytes);
  const double hits = hitShare(transfer);
  const Dram::Cost dram = dram_.cost(pattern);

  const double latency = std::lerp(dramLatencyCycles_, cache_.latency_cycles(), hits);
  double queue =
      std::max(bytes / dma_.bytes_per_cycle(), coherenceNs(transfer, pattern) * cyclesPerNs_);
  if (std::isfinite(dma_.requests_in_flight())) {
    const double requests = pattern.blocks(dma_.request_bytes());
    queue = std::max(queue, requests * latency / dma_.requests_in_flight());
  }
  const double bus = std::max((1 - hits) * dram.nanoseconds * cyclesPerNs_,
                              hits * bytes / cache_.bytes_per_cycle());
  const auto descriptors = static_cast<double>(packed ? 1 : transfer.descriptors);
  return {.host = packed ? wholeCount(packingNs(transfer) * cyclesPerNs_) : 0,
          .setup = wholeCount(descriptors * static_cast<double>(dma_.setup_cycles())),
          .queue = wholeCount(queue),
          .bus = wholeCount(bus),
          .latency = wholeCount(latency),
          .dramBytes = wholeCount((1 - hits) * dram.bytes),
          .cacheBytes = wholeCount(hits * bytes)};
}

}  // namespace smaug
