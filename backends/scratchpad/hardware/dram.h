#pragma once

#include "backends/scratchpad/hardware/hardware.pb.h"
#include "backends/scratchpad/hardware/machine.h"

namespace smaug {

/// The values that `standard` supplies.
proto::Dram standardDram(proto::Dram::Standard standard);

/// Runs of equal length at equal distances, the first of which starts on every boundary.
struct Pattern {
  explicit Pattern(const Transfer& transfer);

  /// How many aligned blocks of `blockBytes` the runs touch, each run counted by itself.
  double blocks(int64_t blockBytes) const;
  /// How often they move on to another such block.
  double entries(int64_t blockBytes) const;

  double runs;
  int64_t runBytes, strideBytes;
  /// The runs lie at unknown places.
  bool scattered;
};

/// A transfer takes the longest of three times: that of its bursts on the channels that it touches,
/// that of its activations on those channels, and that of its activations on the banks it touches.
class Dram {
 public:
  struct Cost {
    double nanoseconds = 0;
    /// Rounded up to bursts.
    double bytes = 0;
  };

  explicit Dram(const proto::Dram& description);
  Cost cost(const Pattern& pattern, bool isWrite) const;

 private:
  /// Channels, banks or bank groups, which take `bytes` of the address space in turn.
  struct Interleaving {
    int64_t units, bytes;
  };

  /// The share of the units that `pattern` ever reaches.
  double shareReached(const Pattern& pattern, Interleaving by) const;
  /// The share that it keeps at work at once, through queues of limited depth.
  double shareBusy(const Pattern& pattern, Interleaving by) const;

  const proto::Dram& dram_;
  /// A fraction stands for a narrower or slower channel.
  double channels_;
  int64_t wholeChannels_;
};

}  // namespace smaug
