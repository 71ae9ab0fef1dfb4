#pragma once

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "backends/reference/reference.h"
#include "tests/support/refusal.h"

namespace smaug {

/// Seeded choices for property tests.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  int64_t between(int64_t low, int64_t high) { return low + engine_() % (high - low + 1); }
  bool flip() { return between(0, 1) == 1; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  /// Integers take their whole range, up to 16 bits.
  Tensor tensor(const Dims& dims, DType dtype) {
    if (isFloat(dtype)) return randomTensor({dims, dtype}, engine_(), -1, 1);
    const auto [low, high] = rangeOf(bitsOf(dtype) > 16 ? DType::Int16 : dtype);
    return randomTensor({dims, dtype}, engine_(), std::max(low, rangeOf(dtype).min), high);
  }

 private:
  std::mt19937_64 engine_;
};

/// Calls `body(position)` for each point of `dims`, in row-major order.
template <class Body>
void forEachPoint(const Dims& dims, Body body) {
  Dims position(dims.size(), 0);
  for (int64_t left = product(dims); left > 0; --left) {
    body(position);
    for (size_t dim = dims.size(); dim-- > 0 && ++position[dim] == dims[dim];) position[dim] = 0;
  }
}

/// The row-major offset of `position`, by NumPy's broadcasting rule.
inline int64_t offsetOf(const Dims& position, const Dims& dims) {
  int64_t offset = 0;
  const int64_t* at = position.data() + position.size() - dims.size();
  for (const int64_t size : dims) offset = offset * size + (size == 1 ? 0 : *at), ++at;
  return offset;
}

/// Runs the kernel of `nest` on `whole`, cut at random. Each operand is a copy of exactly its
/// region, or for an input sometimes a part of the whole tensor.
inline void runCutUp(const Nest& nest, const Tile& whole, Dice& dice) {
  std::vector<Cut> cuts;
  Dims counts;
  for (const Axis& axis : nest.axes) {
    const bool cut = axis.kind != AxisKind::Whole && dice.flip() && product(counts) < 40;
    cuts.push_back({{0, axis.extent}, cut ? dice.between(1, axis.extent) : axis.extent});
    counts.push_back(cuts.back().count());
  }
  forEachPoint(counts, [&](const Dims& which) {
    Box axes;
    bool first = true;
    for (int axis = 0; axis < nest.rank(); ++axis) {
      axes[axis] = cuts[axis][which[axis]];
      first &= nest.axes[axis].kind != AxisKind::Reduction || which[axis] == 0;
    }
    std::vector<Block> parts, blocks;
    std::vector<std::vector<uint8_t>> memory;
    for (const Operand& operand : nest.operands) {
      const Box region = operand.region(axes);
      const Block part = whole.operands[parts.size()].part(region);
      parts.push_back(part);
      memory.emplace_back(part.size() * bytesOf(part.dtype), 0xff);
      blocks.push_back(Block::dense(memory.back().data(), part.dtype, part.rank, region));
      if (operand.isRead() && dice.flip()) {
        blocks.back() = part;
      } else if (operand.isRead() || (operand.role == Role::Accumulator && !first)) {
        copyBlock(blocks.back(), part);
      }
    }
    nest.kernel({axes, blocks, first});
    for (size_t i = 0; i < parts.size(); ++i)
      if (nest.operands[i].role == Role::Accumulator) copyBlock(parts[i], blocks[i]);
  });
}

/// One node. Its first operand is the graph's input; the others are inputs or constants at random.
class NodeUnderTest {
 public:
  NodeUnderTest(Dice& dice, std::string op, const std::vector<Tensor>& operands,
                Attributes attributes = {})
      : dice_(dice) {
    std::vector<ValueId> ids;
    for (const Tensor& tensor : operands) {
      if (!tensor) continue;
      const std::string name = "operand" + std::to_string(ids.size());
      const bool isInput = ids.empty() || dice.flip();
      ids.push_back(isInput ? graph_.addInput(name, tensor.type())
                            : graph_.addConstant(name, tensor));
      if (isInput) inputs_.push_back(tensor);
    }
    graph_.addOutput(graph_.add(std::move(op), ids, std::move(attributes)));
  }

  Workload workload() const { return lower(graph_, Fusion::WithinNodes); }

  /// Checks the result, computed whole and in random tiles. Integers must be equal; floats may
  /// differ by a few roundings of the result's type, relative to `magnitude`.
  void expect(const Dims& dims, DType dtype, const std::vector<double>& values,
              double magnitude = 1) const {
    const double epsilon = !isFloat(dtype)            ? 0
                           : dtype == DType::Float64  ? 1e-13
                           : dtype == DType::Float32  ? 1e-5
                           : dtype == DType::BFloat16 ? 0x1p-7
                                                      : 0x1p-10;
    for (const bool cutUp : {false, true}) {
      Workload work = workload();
      for (Nest& nest : work.nests) {
        if (cutUp && nest.kernel)
          nest.kernel = [own = nest, this](const Tile& tile) { runCutUp(own, tile, dice_); };
      }
      const Tensor result = runReference(work, inputs_).outputs[0];
      ASSERT_EQ(toString(result.type()), toString(TensorType{dims, dtype}));
      const std::vector<double> found = result.toDoubles();
      for (size_t i = 0; i < values.size(); ++i) {
        if (found[i] == values[i]) continue;
        ASSERT_NEAR(found[i], values[i], epsilon * std::max(magnitude, std::abs(values[i])))
            << "element " << i << (cutUp ? " in tiles" : " whole");
      }
    }
  }

 private:
  Dice& dice_;
  Graph graph_;
  std::vector<Tensor> inputs_;
};

/// The message with which a node on inputs of these types is refused, or "".
inline std::string refusal(const std::string& op, const std::vector<TensorType>& types,
                           const Attributes& attributes = {}) {
  Graph graph;
  std::vector<ValueId> ids;
  for (const TensorType& type : types)
    ids.push_back(graph.addInput("input" + std::to_string(ids.size()), type));
  return refusal([&] { graph.add(op, ids, attributes); });
}

}  // namespace smaug
