#pragma once

#include "operators/product.h"
#include "operators/sliding.h"

namespace smaug {

/// The operands of a convolution, with their channels split into groups.
struct Convolution {
  /// [batch, spatial..., group, channel]
  View x;
  /// [taps..., channel, group, column]
  View w;
  /// [group, column], if there is one.
  View bias;
  std::vector<Slide> slides;

  /// Checks the node's inputs. Leaves the slides' `outputs`.
  static Convolution of(Lowering& lowering, bool transposed);

  int64_t groups() const { return w.dims[w.rank() - 2]; }
  int64_t columns() const { return w.dims.back(); }
  /// [batch, outputs..., output channels]
  Dims outputDims() const;
  /// Emits the nest that fills `target`, which has those dimensions. `macs` is as in Nest.
  void emit(const Product& product, const View& target, int64_t macs = -1) const;
};

}  // namespace smaug
