#pragma once

#include "core/lowering.h"

namespace smaug {

/// `names` and the attributes that all pools take.
std::vector<std::string> withPoolAttributes(std::vector<std::string> names = {});

/// For a node with a pool's first input and attributes: how many taps of each window count towards
/// its average. A constant of `dtype` that broadcasts to the pool's result.
View windowCounts(Lowering& lowering, DType dtype = DType::Int32);

}  // namespace smaug
