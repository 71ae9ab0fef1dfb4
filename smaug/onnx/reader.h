#pragma once

#include "smaug/model.h"

namespace smaug {

/// Reads an ONNX model of opset 7 or later. Weights stay in their files until values are needed.
Graph readOnnx(const std::filesystem::path& path, const LoadOptions& options = {});

/// The ONNX operators that readOnnx takes, sorted.
std::vector<std::string> onnxOperators();

}  // namespace smaug
