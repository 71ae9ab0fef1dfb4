#pragma once

#include "core/graph.h"
#include "core/nest.h"

namespace smaug {

/// A flat array that views refer to.
struct Buffer {
  enum class Kind : uint8_t { Intermediate, Input, Output, Constant };

  std::string name;
  Kind kind = Kind::Intermediate;
  DType dtype = DType::Float32;
  int64_t size = 0;
  /// Bits for each element in DRAM: an average, if the buffer is sparse.
  double storedBits = 0;
  /// Bits for each element in a scratchpad.
  int heldBits = 0;
  /// The share of the elements that are stored.
  double density = 1;
  /// A stored constant's values. The prologue computes the other constants.
  TensorSource data;
};

/// A graph lowered to nests: all that a backend needs, whatever the hardware.
struct Workload {
  std::vector<Buffer> buffers;
  /// Nests that read only constants. They run once, ahead of time, and cost nothing.
  std::vector<Nest> prologue;
  std::vector<Nest> nests;
  /// Dense buffers for the graph's inputs and outputs, each followed by those of its states.
  std::vector<View> inputs, outputs;
  /// Where each value of the graph lies. False for one that fusion removed or nothing needs.
  std::vector<View> values;
  /// False once the types were changed for timing alone.
  bool executable = true;
  /// A trial only infers types and counts nests, so it leaves out those that repeat.
  bool isTrial = false;
  int64_t leftOutNests = 0;

  /// A negative position counts back from the end of the prologue.
  const Nest& nestAt(int64_t position) const {
    return position < 0 ? prologue.end()[position] : nests[position];
  }
};

enum class Fusion {
  /// Every node reads and writes whole tensors.
  WithinNodes,
  /// Element-wise nodes join their producer's finish, and copies become write offsets.
  AcrossNodes,
};

Workload lower(const Graph& graph, Fusion fusion);
/// Lowers only what `wanted` depends on, and makes those values the outputs.
/// Inputs that they do not depend on are false.
Workload lower(const Graph& graph, Fusion fusion, const std::vector<ValueId>& wanted);

/// `workload` as if its activations and weights had the type `precision`. It cannot be executed.
Workload withPrecision(Workload workload, DType precision);

}  // namespace smaug
