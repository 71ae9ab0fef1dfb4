#pragma once

#include "core/workload.h"

namespace smaug {

/// What an operator is given: its node's inputs and attributes, and the means to emit nests.
///
/// An operator may emit freely. Element-wise steps are merged into the nest before them, copies
/// become write offsets where strides allow, work on constants is done ahead of time, and nests
/// whose results nobody reads are dropped. Nests with an empty output are ignored.
class Lowering {
 public:
  /// `node` is the position of the node in its graph, and `name` its name.
  Lowering(Workload& workload, int node, std::string_view name, std::vector<View> inputs,
           const Attributes& attributes, std::optional<Element> result);

  const std::vector<View> inputs;
  const Attributes& attributes;
  /// The element type asked for the first output, if any.
  const std::optional<Element> result;

  bool has(int input) const { return input < std::ssize(inputs) && inputs[input]; }
  /// Refuses an input that was left out.
  const View& input(int position) const;
  /// A false view if it was left out.
  View optionalInput(int position) const { return has(position) ? inputs[position] : View{}; }
  bool isConstant(const View& view) const;
  /// The share of a sparse constant's elements that are stored; otherwise 1.
  double density(const View& view) const;

  /// A new row-major buffer. Write each element once; only a scatter may write one again.
  View allocate(const Dims& dims, DType dtype);
  /// The same, with its dimensions stored in the order of `like`'s, which has the same rank.
  View allocateLike(const View& like, const Dims& dims, DType dtype);
  View constant(Tensor tensor);
  /// For a constant that is costly to make: operators are also lowered just to infer types.
  View constant(TensorType type, TensorSource data);

  /// Adds a complete nest.
  void emit(Nest nest);
  /// Completes `nest` by writing an accumulator to a new row-major buffer, and adds it.
  View emit(Nest nest, int accumulator);

  /// Calls `step` with 0 to `count` - 1. From the second on, all must emit the same number of nests
  /// and give the same types: where types are only inferred, two stand for all.
  void unroll(int64_t count, const std::function<void(int64_t)>& step);

  /// Applies `function` to `operands`, which broadcast by NumPy's rule.
  View map(Function function, const std::vector<View>& operands, DType dtype);
  void mapInto(const View& target, Function function, const std::vector<View>& operands);
  /// `source` broadcasts to `target`. Their types may differ if their lanes are the same.
  void copy(const View& target, const View& source);
  void fill(const View& target, double value);
  /// `view` in another type with the same lanes, such as an fp32 accumulator as fp16.
  View storeAs(const View& view, DType dtype);
  /// A view where strides allow, else a row-major copy.
  View reshape(const View& view, const Dims& dims);

  /// result[i] = table[i with i[dim] replaced by indices[i]]. `indices` has `table`'s rank, and the
  /// two broadcast along the other dimensions. It costs a DMA descriptor for each index.
  View gather(const View& table, int dim, const View& indices);
  /// The reverse, onto a `target` that was allocated and filled here. Of equal indices, any wins.
  void scatter(const View& target, int dim, const View& indices, const View& updates);

  /// Lowers another operator in place, as part of this node.
  std::vector<View> callAll(std::string_view op, std::vector<View> operands,
                            const Attributes& settings = {}, std::optional<Element> element = {});
  /// The same; returns its first output.
  View call(std::string_view op, std::vector<View> operands, const Attributes& settings = {},
            std::optional<Element> element = {});

 private:
  Workload& workload_;
  int node_;
  std::string_view name_;
};

}  // namespace smaug
