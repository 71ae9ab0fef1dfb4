#pragma once

#include "core/function.h"

/// Arithmetic that many operators share. Integers wrap.
namespace smaug {

Function addition(DType dtype);
Function multiplication(DType dtype);
Function maximum(DType dtype);
Function minimum(DType dtype);
/// a x b + c, on floats.
Function multiplyAdd(DType dtype);

}  // namespace smaug
