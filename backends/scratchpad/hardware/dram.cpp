#include "backends/scratchpad/hardware/dram.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "core/text_proto.h"

namespace smaug {
namespace {

/// Geometry and timings are those of the devices that DRAMsim3 describes. Efficiencies are fitted
/// to its streams. Energies are Accelergy's, and for DDR4 that of Jouppi et al.
const char* standardText(proto::Dram::Standard standard) {
  switch (standard) {
    case proto::Dram::lpddr4:
      return "clock_mhz: 1600 gbps: 12.8 channel_gbps: 12.8 banks: 8 burst_bytes: 64 row_bytes: "
             "4096 "
             "efficiency: 0.93 activate_ns: 6.6 bank_cycle_ns: 45 latency_ns: 80 pj_per_bit: 8";
    case proto::Dram::ddr4:
      return "clock_mhz: 1600 gbps: 25.6 channel_gbps: 25.6 banks: 32 burst_bytes: 64 row_bytes: "
             "8192 "
             "efficiency: 0.92 activate_ns: 3.5 bank_cycle_ns: 50 latency_ns: 70 pj_per_bit: 20.3";
    case proto::Dram::hbm2:
      return "clock_mhz: 1000 gbps: 256 channel_gbps: 32 banks: 16 burst_bytes: 64 row_bytes: 2048 "
             "efficiency: 0.89 activate_ns: 7.5 bank_cycle_ns: 50 latency_ns: 100 pj_per_bit: 3.9";
    default:
      return "clock_mhz: 1000 gbps: 16 channel_gbps: 16 banks: 1 burst_bytes: 1 row_bytes: 4096 "
             "efficiency: 1 activate_ns: 0 bank_cycle_ns: 0 latency_ns: 0 pj_per_bit: 8";
  }
}

/// The greatest common divisor, quickly when `block` is a power of two.
int64_t commonStep(int64_t stride, int64_t block) {
  if ((block & (block - 1)) != 0) return std::gcd(stride, block);
  return int64_t{1} << std::countr_zero(static_cast<uint64_t>(stride | block));
}

}  // namespace

proto::Dram standardDram(proto::Dram::Standard standard) {
  proto::Dram dram;
  parseTextProto(standardText(standard), "dram.standard", dram);
  dram.set_channels(0);
  return dram;
}

Pattern::Pattern(const Transfer& transfer)
    : runs(static_cast<double>(transfer.runs)),
      runBytes(ceilDiv(transfer.bytes, transfer.runs)),
      strideBytes(std::abs(transfer.strideBytes)),
      scattered(transfer.runs > 1 && strideBytes == 0) {
  if (scattered) strideBytes = runBytes;
}

double Pattern::blocks(int64_t blockBytes) const {
  // Runs start equally often at each multiple of `step` within a block.
  const int64_t step = commonStep(strideBytes, blockBytes);
  return runs * static_cast<double>(roundUp(runBytes, step) + blockBytes - step) /
         static_cast<double>(blockBytes);
}

double Pattern::entries(int64_t blockBytes) const {
  const double apart = blocks(blockBytes);
  if (scattered) return apart;
  const double span = (runs - 1) * static_cast<double>(strideBytes) + static_cast<double>(runBytes);
  return std::min(apart, span / static_cast<double>(blockBytes));
}

Dram::Dram(const proto::Dram& description) : dram_(description) {
  const double channels = dram_.channels() > 0 ? static_cast<double>(dram_.channels())
                                               : dram_.gbps() / dram_.channel_gbps();
  wholeChannels_ = std::llround(std::clamp(channels, 1.0, 4096.0));
  byteNs_ = 1 / (dram_.gbps() * dram_.efficiency());
  channelActivationNs_ = dram_.activate_ns() / channels;
  bankActivationNs_ = dram_.bank_cycle_ns() / (channels * static_cast<double>(dram_.banks()));
}

double Dram::shareTouched(const Pattern& pattern, int64_t units) const {
  if (dram_.hashing() || pattern.scattered || pattern.runs == 1) return 1;
  const int64_t step = commonStep(pattern.strideBytes, units * dram_.row_bytes());
  const int64_t reached = roundUp(pattern.runBytes, dram_.row_bytes());
  return std::min(1.0, static_cast<double>(reached) / static_cast<double>(step));
}

Dram::Cost Dram::cost(const Pattern& pattern) const {
  const double bytes =
      pattern.blocks(dram_.burst_bytes()) * static_cast<double>(dram_.burst_bytes());
  const double opened = pattern.entries(dram_.row_bytes());
  const double channelNs = std::max(bytes * byteNs_, opened * channelActivationNs_) /
                           shareTouched(pattern, wholeChannels_);
  const double bankNs =
      opened * bankActivationNs_ / shareTouched(pattern, wholeChannels_ * dram_.banks());
  return {std::max(channelNs, bankNs), bytes};
}

}  // namespace smaug
