#include "backends/scratchpad/executor.h"

#include "backends/scratchpad/device.h"
#include "core/demand.h"

namespace smaug {

class Executor::State {
 public:
  explicit State(const Schedule& schedule) : schedule(schedule), device(schedule) {
    const Workload& workload = *schedule.workload;
    lastUse.resize(workload.buffers.size());
    for (int index = 0; index < std::ssize(workload.nests); ++index)
      for (const Operand& operand : workload.nests[index].operands)
        if (operand.view) lastUse[operand.view.buffer] = index;
  }

  void releaseAfter(const Step& step) {
    for (int index = step.first; index < step.end(); ++index)
      for (const Operand& operand : step.workload.nests[index].operands)
        if (const int id = operand.view.buffer;
            id >= 0 && lastUse[id] == index &&
            step.workload.buffers[id].kind == Buffer::Kind::Intermediate)
          device.dram.release(id);
  }

  const Schedule& schedule;
  Device device;
  std::vector<int> lastUse;
  bool hasConstants = false;
};

Executor::Executor(const Schedule& schedule) : state_(std::make_unique<State>(schedule)) {}
Executor::~Executor() = default;

RunResult Executor::run(const std::vector<Tensor>& inputs, bool keepValues) {
  requireMemoryFor(*state_->schedule.workload, keepValues);
  Device& device = state_->device;
  if (!state_->hasConstants) device.dram.prepareConstants();
  state_->hasConstants = true;
  device.dram.bind(inputs);
  device.exposesResults = keepValues;
  forEachStep(state_->schedule, [&](const Step& step) {
    within(step.workload.nests[step.first].name, [&] { expand(step, device); });
    device.dropSpills();
    if (!keepValues) state_->releaseAfter(step);
  });
  return device.dram.result(keepValues);
}

}  // namespace smaug
