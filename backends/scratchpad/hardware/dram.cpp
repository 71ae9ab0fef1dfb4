#include "backends/scratchpad/hardware/dram.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "core/text_proto.h"

namespace smaug {
namespace {

/// The geometry is that of the devices that DRAMsim3 describes. `efficiency`, `activate_ns`,
/// `bank_cycle_ns` and `write_recovery_ns` are fitted to its results. Latencies are assumed.
/// Energies are Accelergy's, and for DDR4 that of Jouppi et al.
const char* standardText(proto::Dram::Standard standard) {
  switch (standard) {
    case proto::Dram::lpddr4:
      return R"(gbps: 12.8 channel_gbps: 12.8 clock_mhz: 1600 banks: 8 burst_bytes: 64
          row_bytes: 4096 efficiency: 0.95 activate_ns: 6.8 bank_cycle_ns: 41 write_recovery_ns: 31
          latency_ns: 80 pj_per_bit: 8)";
    case proto::Dram::ddr4:
      return R"(gbps: 25.6 channel_gbps: 25.6 clock_mhz: 1600 banks: 32 burst_bytes: 64
          row_bytes: 8192 efficiency: 0.93 activate_ns: 3.4 bank_cycle_ns: 49 write_recovery_ns: 9
          bank_groups: 4 same_group_slowdown: 2 latency_ns: 70 pj_per_bit: 20.3)";
    case proto::Dram::hbm2:
      return R"(gbps: 256 channel_gbps: 32 clock_mhz: 1000 banks: 16 burst_bytes: 64
          row_bytes: 2048 efficiency: 0.91 activate_ns: 8.4 bank_cycle_ns: 51 write_recovery_ns: 5
          latency_ns: 100 pj_per_bit: 3.9)";
    default:
      return R"(gbps: 16 channel_gbps: 16 clock_mhz: 1000 banks: 1 burst_bytes: 1
          row_bytes: 4096 efficiency: 1 activate_ns: 0 bank_cycle_ns: 0 write_recovery_ns: 0
          latency_ns: 0 pj_per_bit: 8)";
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

Dram::Dram(const proto::Dram& description)
    : dram_(description),
      channels_(dram_.channels() > 0 ? static_cast<double>(dram_.channels())
                                     : dram_.gbps() / dram_.channel_gbps()),
      wholeChannels_(std::llround(std::clamp(channels_, 1.0, 4096.0))) {}

double Dram::shareReached(const Pattern& pattern, Interleaving by) const {
  if (dram_.hashing() || pattern.scattered || pattern.runs == 1) return 1;
  const int64_t step = commonStep(pattern.strideBytes, by.units * by.bytes);
  const int64_t reached = roundUp(pattern.runBytes, by.bytes);
  return std::min(1.0, static_cast<double>(reached) / static_cast<double>(step));
}

double Dram::shareBusy(const Pattern& pattern, Interleaving by) const {
  if (dram_.hashing()) return 1;
  // While requests dwell on `width` units, each must drain all of its `bursts` that do not fit its
  // queue. The other units meanwhile empty theirs.
  const auto whileDwelling = [&](double width, double bursts) {
    const double unqueued = 1 - static_cast<double>(dram_.queue_bursts()) / bursts;
    return unqueued > 0 ? width / unqueued / static_cast<double>(by.units) : 1;
  };
  const double runBursts = pattern.blocks(dram_.burst_bytes()) / pattern.runs;
  const double runUnits = static_cast<double>(pattern.runBytes) / static_cast<double>(by.bytes);
  const double width = std::max(runUnits, 1.0);
  const double share = std::min(shareReached(pattern, by), whileDwelling(1, runBursts / width));
  if (pattern.scattered || pattern.runs == 1) return share;

  // A stride that is nearly a whole turn of the units drifts over them slowly.
  const int64_t turn = by.units * by.bytes, ahead = pattern.strideBytes % turn;
  const int64_t drift = std::min(ahead, turn - ahead);
  if (drift == 0) return share;
  const double runsPerUnit = static_cast<double>(by.bytes) / static_cast<double>(drift);
  return std::min(share, whileDwelling(width, runBursts * std::min(runsPerUnit, pattern.runs)));
}

Dram::Cost Dram::cost(const Pattern& pattern, bool isWrite) const {
  const double bytes =
      pattern.blocks(dram_.burst_bytes()) * static_cast<double>(dram_.burst_bytes());
  const double activations = pattern.entries(dram_.row_bytes());

  const double groups = static_cast<double>(dram_.bank_groups()) *
                        shareBusy(pattern, {dram_.bank_groups(), dram_.group_bytes()});
  const double slowdown = dram_.hashing() ? 1 : std::max(dram_.same_group_slowdown() / groups, 1.0);
  const double burstNs = bytes * slowdown / (dram_.gbps() * dram_.efficiency());
  const double channelNs = std::max(burstNs, activations * dram_.activate_ns() / channels_) /
                           shareBusy(pattern, {wholeChannels_, dram_.row_bytes()});

  const double banks = channels_ * static_cast<double>(dram_.banks()) *
                       shareReached(pattern, {wholeChannels_ * dram_.banks(), dram_.row_bytes()});
  const double cycleNs = dram_.bank_cycle_ns() + (isWrite ? dram_.write_recovery_ns() : 0);
  return {std::max(channelNs, activations * cycleNs / banks), bytes};
}

}  // namespace smaug
