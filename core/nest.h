#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/function.h"
#include "core/view.h"

namespace smaug {

enum class AxisKind : uint8_t {
  Parallel,   ///< tiles are independent
  Reduction,  ///< tiles add to the same accumulators; in ascending order, unless of a product
  Whole,      ///< never cut: the kernel needs all of it at once
};

struct Axis {
  std::string name;
  int64_t extent = 1;
  AxisKind kind = AxisKind::Parallel;
};

/// A bit for each axis of a nest.
using AxisSet = uint32_t;
AxisSet axisSet(const std::vector<int>& axes);
constexpr bool contains(AxisSet set, int axis) { return (set >> axis & 1) != 0; }

enum class Role : uint8_t {
  Input,
  Weight,       ///< an input that the hardware keeps with its weights
  Accumulator,  ///< written by the kernel; lasts across a reduction, and may be spilled
  Scratch,      ///< working space of one kernel call
  Output,
};

/// Makes a load a gather and a store a scatter: each element lies `stride` x index further on,
/// where the index is the matching element of another operand. Negative indices count from `limit`.
struct Indirection {
  int indices = -1;
  int64_t stride = 0;
  int64_t limit = 0;
};

struct Operand {
  std::string name;
  Role role = Role::Input;
  /// Accumulators and scratch have a type and dimensions, but no buffer.
  View view;
  /// One for each dimension. An axis appears in at most one of them.
  std::vector<Index> index;
  /// Only the finish uses it, so it is not needed until a reduction ends.
  bool finishOnly = false;
  std::optional<Indirection> indirection;

  bool isRead() const { return role == Role::Input || role == Role::Weight; }
  AxisSet axes() const;
  /// The elements that `tile` touches.
  Box region(const Box& tile) const;
};

/// What a kernel sees: a range of each axis, and the matching region of each operand.
struct Tile {
  const Box& axes;
  /// In the nest's order. A region is clipped to its tensor, so the kernel supplies the padding;
  /// it may be empty. Inputs have any strides. Accumulators and scratch are row-major and dense.
  std::span<const Block> operands;
  /// No earlier call has added to these accumulators: the kernel overwrites them.
  bool first;
};

/// Adds one tile to the accumulators. It keeps no state, and may use parallelFor.
using Kernel = std::function<void(const Tile&)>;

/// Where a stage, or the output, takes its elements from.
struct Source {
  bool isStage = false;
  int id = 0;
  bool operator==(const Source&) const = default;
};

/// One element-wise step of the finish. fp16 and bf16 results stay fp32 between stages.
struct Stage {
  Function function;
  std::vector<Source> sources;
  DType dtype = DType::Float32;
};

/// A batch of matrix products in each kernel call: [m x (k, taps)] times [(k, taps) x n].
struct MatrixWork {
  AxisSet groups = 0, m = 0, n = 0, k = 0, taps = 0;
  DType inputType = DType::Float32, weightType = DType::Float32;
  /// The share of the weights that are stored, for hardware that skips the others.
  double density = 1;
};

/// Vector operations in each kernel call, for each point of `axes`.
struct VectorWork {
  AxisSet axes = 0;
  VectorCost cost;
  DType dtype = DType::Float32;
};

/// A loop nest, stated as data so that any backend can tile it. The kernel runs on each tile and
/// writes only accumulators. When a tile's reduction ends, the finish computes the one output
/// element-wise, through the stages. An element-wise nest has no kernel.
///
/// Each accumulator, and the output, must follow every parallel axis and no reduction.
struct Nest {
  /// Unique in its workload; plans refer to it.
  std::string name;
  /// The graph's nodes that it computes; the first does the main work.
  std::vector<int> nodes;

  std::vector<Axis> axes;
  /// The output comes last.
  std::vector<Operand> operands;
  Kernel kernel;
  std::vector<Stage> stages;
  Source result;

  std::vector<MatrixWork> matrixWork;
  std::vector<VectorWork> vectorWork;
  /// Multiply-accumulates as the model defines them. If left negative: the size of matrixWork.
  int64_t macs = -1;

  /// Each returns the new axis. Declare axes from the outermost in storage to the innermost.
  int parallel(std::string name, int64_t extent);
  int reduction(std::string name, int64_t extent);
  int whole(std::string name, int64_t extent);

  /// Each returns the new operand's position in `operands` and in Tile::operands.
  int read(std::string name, View view, std::vector<Index> index, Role role = Role::Input);
  int accumulate(std::string name, DType dtype, const std::vector<int>& along);
  int scratch(std::string name, DType dtype, const std::vector<int>& along);

  /// Adds a stage on accumulators or earlier stages.
  Source stage(Function function, std::vector<Source> sources, DType dtype);
  /// Completes the nest: `view`, whose dimensions follow `along`, receives `source`.
  void write(View view, const std::vector<int>& along, Source source);

  int rank() const { return static_cast<int>(axes.size()); }
  const Operand& output() const { return operands.back(); }
  AxisSet axesOfKind(AxisKind kind) const;
  /// All of every axis.
  Box box() const;
};

/// Runs the stages of `nest` on one tile and writes its output. The output may lie over the first
/// accumulator, each of its rows starting where the accumulator's row does.
void finishTile(const Nest& nest, const Tile& tile);

/// The two directions of an indirect operand. `table` is the operand's region at index zero, and
/// `indices` has the same dimensions, or size one where it is constant. Refuses a bad index.
void gatherBlock(const Block& target, const Block& table, const Block& indices, Indirection how);
void scatterBlock(const Block& table, const Block& source, const Block& indices, Indirection how);

}  // namespace smaug
