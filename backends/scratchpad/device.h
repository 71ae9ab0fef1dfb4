#pragma once

#include "backends/reference/host_memory.h"
#include "backends/scratchpad/program.h"

namespace smaug {

/// The accelerator's memories, and what each command does to them. Kernels see only scratchpads.
class Device : public CommandSink {
 public:
  /// `schedule` must outlive the device.
  explicit Device(const Schedule& schedule);

  HostMemory dram;
  /// Whether results that stay on chip are also copied to `dram`, where they can be compared.
  bool exposesResults = false;

  void operator()(const Command& command) override;
  /// A scratchpad of exactly its configured size.
  std::span<std::byte> scratchpad(int core, int index);
  /// Frees the DRAM that holds a nest's partial sums.
  void dropSpills() { spills_.clear(); }

 private:
  /// Gives `block`, a region of an operand, its strides and its address in `site`.
  void locate(Block& block, const Command& command, int operand, const Site& site);
  /// `region` of an operand, in the buffer that `site` describes.
  Block onChip(const Command& command, int operand, const Site& site, const Box& region);
  Block inDram(const Command& command);
  std::byte* startOf(const Command& command, int operand, const Site& site);
  void transfer(const Command& command);
  void move(const Command& command);
  void compute(const Command& command);

  const Schedule& schedule_;
  const Workload& workload_;
  std::vector<std::shared_ptr<std::byte>> scratchpads_;
  /// By nest and operand.
  std::map<std::pair<int, int>, std::shared_ptr<std::byte>> spills_;
  std::vector<Block> blocks_;
  std::vector<std::byte> halo_;
};

}  // namespace smaug
