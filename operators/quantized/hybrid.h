#pragma once

#include "core/lowering.h"

namespace smaug {

/// Floats as int8 codes whose scales were chosen at run time.
struct DynamicCodes {
  /// The scales and zero points broadcast against the codes. Symmetric codes have no zero points.
  View codes, scales, zeroPoints;
};

/// Quantises each row, the last dimension of `x`, by its own range.
DynamicCodes quantizeRows(Lowering& lowering, const View& x, bool asymmetric);

/// x times the transpose of `weights`, which are [..., outputs, inputs] and quantised, in fp32.
View hybridProduct(Lowering& lowering, const DynamicCodes& x, const View& weights);

/// x times the transpose of `weights`, plus an optional bias. `x` is in floats, and is quantised
/// first if the weights are.
View floatOrHybridProduct(Lowering& lowering, const View& x, const View& weights, const View& bias,
                          bool asymmetric);

}  // namespace smaug
