#pragma once

#include "operators/operands.h"

namespace smaug {

/// A nest that reads `x` as operand 0, in storage order, and works on its lines along one
/// dimension.
struct LineNest {
  Nest nest;
  Dims order;
  /// The lines' dimension in the operand, which is also their axis in the nest.
  int dim;
  /// The axis of each of the operand's dimensions.
  std::vector<int> axes;

  LineNest(const View& x, int axis, AxisKind kind)
      : order(x.storageOrder()), dim(inverseOrder(order)[axis]) {
    for (const int64_t d : order) {
      axes.push_back(nest.parallel(fmt::format("d{}", d), x.dims[d]));
    }
    nest.axes[dim].kind = kind;
    nest.read("x", x.permute(order), {axes.begin(), axes.end()});
  }

  /// `axes`, with the lines' own replaced by `other`.
  std::vector<int> axesWith(int other) const {
    std::vector<int> result = axes;
    result[dim] = other;
    return result;
  }

  /// Returns the accumulator, with its dimensions in the order of those of `x`.
  View emit(Lowering& lowering, int accumulator) {
    return lowering.emit(std::move(nest), accumulator).permute(inverseOrder(order));
  }
};

}  // namespace smaug
