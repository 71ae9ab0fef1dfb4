#pragma once

#include <deque>

#include "backends/scratchpad/program.h"

namespace smaug::testing {

/// A program held whole, with the waits that follow from the addresses that its commands touch.
class RecordedProgram : private CommandSink {
 public:
  /// Refuses a command that leaves its scratchpad, or reads a byte that nothing has written.
  explicit RecordedProgram(const Schedule& schedule);

  std::vector<Command> commands;
  /// For each command, the earlier ones that must end before it starts.
  std::vector<std::vector<int>> waits;

  /// The commands in a seeded order that keeps nothing but the waits.
  std::vector<int> shuffled(uint64_t seed) const;

 private:
  /// What last happened to a word of a scratchpad, or to a tensor in DRAM.
  struct History {
    std::vector<int> writers, readers;
  };

  void operator()(const Command& command) override;
  void touch(History& history, bool writes, bool keepsWriters = false);
  void touchSite(int operand, const Site& site, bool writes);
  void touchDram(int operand, bool writes);

  const Schedule& schedule_;
  std::deque<std::vector<Site>> sites_;
  /// By core and scratchpad.
  std::map<std::pair<int, int>, std::vector<History>> words_;
  /// By buffer, or by the nest, operand and first position of spilled sums.
  std::map<std::vector<int64_t>, History> dram_;
};

}  // namespace smaug::testing
