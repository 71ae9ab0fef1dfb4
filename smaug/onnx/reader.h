#pragma once

#include "smaug/model.h"

namespace smaug {

/// Reads an ONNX model of opset 7 or later. Weights stay in their files until values are needed.
/// Where a shape or setting depends on the values of `options.inputs`, the graph is built for
/// those values, and must be run with them.
Graph readOnnx(const std::filesystem::path& path, const LoadOptions& options = {});

/// The ONNX operators that readOnnx takes, sorted.
std::vector<std::string> onnxOperators();

}  // namespace smaug
