#include "backends/scratchpad/hardware/memory_system.h"

#include <cmath>

#include "backends/scratchpad/hardware/units.h"

namespace smaug {

MemorySystem::MemorySystem(const proto::Hardware& hardware)
    : dma_(hardware.dma()),
      cache_(hardware.cache()),
      host_(hardware.host()),
      dram_(hardware.dram()),
      burstBytes_(hardware.dram().burst_bytes()),
      cyclesPerNs_(hardware.clock_mhz() / 1000),
      dramLatencyCycles_(hardware.dram().latency_ns() * cyclesPerNs_),
      dramBytesPerCycle_(hardware.dram().gbps() * hardware.dram().efficiency() / cyclesPerNs_) {}

double MemorySystem::peakBytesPerCycle() const {
  return dramBytesPerCycle_ + (cache_.size() > 0 ? cache_.bytes_per_cycle() : 0);
}

/// A line is still there on a later visit if the data touched in between fits, and otherwise with
/// the chance that random replacement leaves it.
double MemorySystem::hitShare(const Transfer& transfer, const Pattern& pattern) const {
  if (cache_.size() == 0) return 0;
  const auto survives = [&](int64_t bytes) {
    return static_cast<double>(cache_.size()) / static_cast<double>(std::max(bytes, cache_.size()));
  };
  const bool isWarm = cache_.starts_with() == proto::Cache::everything ||
                      (cache_.starts_with() == proto::Cache::activations && !transfer.isWeight);
  // A line is one burst. Neighbouring tiles visit it too, if the runs are shorter than it.
  const int64_t shared = std::min(pattern.strideBytes, burstBytes_);
  const double visits =
      transfer.reuse.passes *
      std::max(1.0, static_cast<double>(shared) / static_cast<double>(pattern.runBytes));
  return std::lerp(survives(transfer.reuse.distanceBytes),
                   isWarm ? survives(transfer.workingSetBytes) : 0, 1 / visits);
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

double MemorySystem::requests(const Transfer& transfer, const Pattern& pattern) const {
  const int64_t most = transfer.isWrite ? dma_.write_bytes() : dma_.read_bytes();
  const double merged = pattern.blocks(most);
  if (!dma_.splits_rows() || transfer.rowBytes == 0) return merged;
  const double rows = static_cast<double>(transfer.bytes) / static_cast<double>(transfer.rowBytes);
  return std::max(merged, rows * static_cast<double>(ceilDiv(transfer.rowBytes, most)));
}

TransferCost MemorySystem::cost(const Transfer& transfer) const {
  if (transfer.bytes == 0) return {};
  const bool packed = host_.packs_tiles() && transfer.runs > 1;
  const Pattern pattern(packed ? Transfer{.bytes = transfer.bytes} : transfer);
  const auto bytes = static_cast<double>(transfer.bytes);
  const double hits = hitShare(transfer, pattern);
  const Dram::Cost dram = dram_.cost(pattern, transfer.isWrite);

  const double latency = std::lerp(dramLatencyCycles_, cache_.latency_cycles(), hits);
  double queue =
      std::max(bytes / dma_.bytes_per_cycle(), coherenceNs(transfer, pattern) * cyclesPerNs_);
  if (std::isfinite(dma_.requests_in_flight())) {
    queue = std::max(queue, requests(transfer, pattern) * latency / dma_.requests_in_flight());
  }
  if (dma_.page_cycles() > 0) queue += dma_.page_cycles() * pattern.entries(dma_.page_bytes());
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
