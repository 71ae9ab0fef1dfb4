#pragma once

#include "core/lowering.h"
#include "operators/kernels/convolve.h"

namespace smaug {

/// `view` with dimension `dim` split in two, of which the first has `groups` positions.
View splitGroups(const View& view, int dim, int64_t groups);

/// The zero points of a product's operands, in the form that its kernel keeps.
struct ZeroPoints {
  int64_t input = 0;
  /// None if all are zero; else one, or one for each output channel.
  std::shared_ptr<const Dims> weights;

  /// Points `filters` at those of a tile whose first output channel is `first`.
  void applyTo(Filters& filters, int64_t first, int64_t channelsPerGroup = 0) const;
};

/// What convolutions and matrix products share: their types, zero points, bias and result.
/// The node's inputs are the activations, the weights and an optional bias.
class Product {
 public:
  /// `channels` is the number of output channels.
  Product(Lowering& lowering, int64_t channels);

  /// `names`, and the attributes that this class reads.
  static std::vector<std::string> withAttributes(std::vector<std::string> names);

  DType sumType() const { return sumType_; }
  const ZeroPoints& zeroPoints() const { return zeroPoints_; }
  /// `weights` with their last dimension innermost in storage, if that can be done ahead of time.
  View repacked(const View& weights) const;
  /// `work` with the operands' types and density.
  MatrixWork describe(MatrixWork work) const;

  /// Where the nests put their sums.
  View allocate(const Dims& dims) const;
  /// Completes `nest`, whose accumulator is `sums`, and emits it. `target` follows `along`, and
  /// `bias`, if there is one, broadcasts to it.
  void emit(Nest nest, int sums, const View& bias, const View& target,
            const std::vector<int>& along) const;
  /// The same for a product with no terms.
  void emitEmpty(const View& bias, const View& target) const;
  /// The node's result from the allocated sums, whose last dimension has the output channels.
  View finish(const View& sums) const;

 private:
  Lowering& lowering_;
  const View &x_, &w_;
  bool requantized_;
  DType sumType_, storedType_;
  ZeroPoints zeroPoints_;
};

}  // namespace smaug
