#pragma once

#include <filesystem>

#include "core/tensor.h"

namespace smaug {

/// Reads a NumPy `.npy` file of numbers or booleans, in either byte order and either element order.
Tensor readNpy(const std::filesystem::path& path);

/// Types that NumPy lacks are widened: see numpyTypeOf.
void writeNpy(const std::filesystem::path& path, const Tensor& tensor);

/// The type that stands for `dtype` in NumPy: fp32 for bf16, int8 for int4, int64 for int48.
DType numpyTypeOf(DType dtype);

}  // namespace smaug
