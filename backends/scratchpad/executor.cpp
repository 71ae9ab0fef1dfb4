#include "backends/scratchpad/executor.h"

#include "backends/scratchpad/device.h"
#include "core/demand.h"

namespace smaug {

Executor::Executor(const Schedule& schedule)
    : schedule_(schedule), device_(std::make_unique<Device>(schedule)) {}
Executor::~Executor() = default;

RunResult Executor::run(const std::vector<Tensor>& inputs, bool keepValues) {
  Device& device = *device_;
  if (!hasConstants_ || keepValues) requireMemoryFor(*schedule_.workload, keepValues);
  if (!hasConstants_) device.dram.prepareConstants();
  hasConstants_ = true;
  device.dram.bind(inputs);
  device.exposesResults = keepValues;
  forEachStep(schedule_, [&](const Step& step) {
    within(step.workload.nests[step.first].name, [&] { expand(step, device); });
    device.dropSpills();
    if (keepValues) return;
    for (int nest = step.first; nest < step.end(); ++nest)
      device.dram.releaseAfter(nest, Buffer::Kind::Intermediate);
  });
  return device.dram.result(keepValues);
}

}  // namespace smaug
