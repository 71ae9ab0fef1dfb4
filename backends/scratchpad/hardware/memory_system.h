#pragma once

#include "backends/scratchpad/hardware/dram.h"

namespace smaug {

/// All that lies between a scratchpad and DRAM: the host's caches, the DMA and the shared cache.
class MemorySystem {
 public:
  /// `hardware` must outlive it.
  explicit MemorySystem(const proto::Hardware& hardware);

  TransferCost cost(const Transfer& transfer) const;
  double peakBytesPerCycle() const;

 private:
  double hitShare(const Transfer& transfer, const Pattern& pattern) const;
  double requests(const Transfer& transfer, const Pattern& pattern) const;
  double packingNs(const Transfer& transfer) const;
  double coherenceNs(const Transfer& transfer, const Pattern& pattern) const;

  const proto::Dma& dma_;
  const proto::Cache& cache_;
  const proto::Host& host_;
  Dram dram_;
  int64_t burstBytes_;
  double cyclesPerNs_, dramLatencyCycles_, dramBytesPerCycle_;
};

}  // namespace smaug
