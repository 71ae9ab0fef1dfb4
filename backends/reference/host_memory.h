#pragma once

#include "backends/reference/recycler.h"
#include "backends/reference/reference.h"

namespace smaug {

/// A workload's buffers in host memory, each made when it is first used.
class HostMemory {
 public:
  /// `workload` must outlive it.
  explicit HostMemory(const Workload& workload);

  /// Runs the prologue, and keeps the constants that the other nests read.
  void prepareConstants();
  /// Starts a run: takes one tensor for each of Workload::inputs, and makes new outputs.
  void bind(const std::vector<Tensor>& inputs);
  /// Runs all of `nest` as one tile.
  void run(const Nest& nest);
  /// Runs the nests at `positions` (see Workload::nestAt), with releaseAfter each.
  void runAll(Interval positions, Buffer::Kind transient);
  /// Frees the buffers of the kind `transient` that the nest at `position` is the last to use.
  void releaseAfter(int64_t position, Buffer::Kind transient);

  std::byte* data(int buffer);
  Block block(const View& view) { return view.on(data(view.buffer)); }
  /// With `keepValues`, also a copy of each value that lies in a buffer.
  RunResult result(bool keepValues);

 private:
  const Workload& workload_;
  std::vector<Interval> uses_;
  Recycler recycler_;
  std::vector<std::shared_ptr<std::byte>> buffers_;
};

}  // namespace smaug
