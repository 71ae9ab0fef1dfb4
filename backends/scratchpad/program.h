#pragma once

#include <span>

#include "backends/scratchpad/timeline.h"

namespace smaug {

/// One nest, or one chain of nests, with its addresses.
struct Step {
  const Workload& workload;
  const Machine& machine;
  /// The position of its first nest in the workload.
  int first = 0;
  std::span<const ScheduledNest> nests;

  const ScheduledNest& scheduled(int nest) const { return nests[nest - first]; }
  int end() const { return first + static_cast<int>(nests.size()); }
};

/// Calls `visit` on each step of `schedule`, in order.
void forEachStep(const Schedule& schedule, const std::function<void(const Step&)>& visit);

/// What one of an operand's buffers holds.
struct Site {
  /// Which of its `depth` buffers.
  int buffer = 0;
  /// In tile buffers: the region, stored row-major.
  Box region;
  /// In a window: the element of the tensor's storage that lies first.
  int64_t firstElement = 0;
};

/// One command of a program. It reads and writes whole buffers as far as waiting goes:
///
///   kind     reads                                   writes
///   Load     DRAM; a gather's indices                the operand's site
///   Move     `from`                                  the operand's site
///   Compute  the inputs' sites, and the sums         the sums; if it finishes, the output
///   Store    the operand's site; a scatter's indices DRAM
struct Command {
  CommandKind kind = CommandKind::Compute;
  int nest = 0, core = 0, operand = -1;
  /// The axes of a call, or the region that a load, move or store carries. A move in a window
  /// carries the storage elements in box[0], and a resident tensor is loaded whole.
  Box box;
  /// For each operand of the nest. Valid only while the command is visited.
  std::span<const Site> sites;
  Site from;
  /// A call that starts, or ends, the reduction of its tile.
  bool first = true, finishes = true;
};

/// Where commands go as they are made.
class CommandSink {
 public:
  virtual ~CommandSink() = default;
  virtual void operator()(const Command& command) = 0;

  /// Says, before a very long walk, that at least so many calls will come whatever is skipped.
  virtual void expect(double /*calls*/) {}

  /// Marks the start of a period of the tile loop along `axis`. The next `repeats` periods have
  /// commands of the same sizes on the same buffers, and so had the one since the last mark of this
  /// axis if it `continues`. Returns how many of them the sink has accounted for unseen.
  virtual int64_t skip(int /*axis*/, bool /*continues*/, int64_t /*repeats*/) { return 0; }
};

/// Expands a step into its commands, in program order. Cores take turns, a call at a time.
void expand(const Step& step, CommandSink& sink);

}  // namespace smaug
