#include "backends/reference/reference.h"

#include "backends/reference/host_memory.h"
#include "core/demand.h"

namespace smaug {

RunResult runReference(const Workload& workload, const std::vector<Tensor>& inputs,
                       bool keepValues) {
  requireMemoryFor(workload, keepValues);
  HostMemory memory(workload);
  memory.bind(inputs);
  memory.prepareConstants();
  memory.runAll({0, std::ssize(workload.nests)},
                keepValues ? Buffer::Kind::Constant : Buffer::Kind::Intermediate);
  return memory.result(keepValues);
}

std::vector<Tensor> runReference(const Graph& graph, const std::vector<Tensor>& inputs) {
  return runReference(lower(graph, Fusion::WithinNodes), inputs).outputs;
}

Tensor evaluate(const Graph& graph, ValueId id, const std::vector<Tensor>& inputs) {
  const Value& value = graph.value(id);
  if (value.isConstant && value.producer < 0) {
    Tensor stored = value.data();
    if (stored.shape().storageSize() == stored.size()) return {value.type, stored.storage()};
  }
  return runReference(lower(graph, Fusion::WithinNodes, {id}), inputs).outputs.front();
}

}  // namespace smaug
