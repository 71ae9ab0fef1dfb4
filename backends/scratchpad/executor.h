#pragma once

#include "backends/reference/reference.h"
#include "backends/scratchpad/schedule.h"

namespace smaug {

class Device;

/// Runs a schedule's program on scratchpads of their configured size.
/// Constants are loaded by the first run and kept. One run at a time.
class Executor {
 public:
  /// `schedule` must outlive the executor.
  explicit Executor(const Schedule& schedule);
  ~Executor();

  /// `inputs` has one tensor for each of Workload::inputs. With `keepValues`, every finished tile
  /// is also copied out, so that tensors which never leave the chip can be compared.
  RunResult run(const std::vector<Tensor>& inputs, bool keepValues = false);

 private:
  const Schedule& schedule_;
  std::unique_ptr<Device> device_;
  bool hasConstants_ = false;
};

}  // namespace smaug
