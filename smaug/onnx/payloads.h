#pragma once

#include <string>
#include <string_view>

namespace smaug::onnx {

/// Keys of a tensor's `external_data` that place its bytes in the model's own file.
constexpr std::string_view kOwnOffset = "own_offset", kOwnLength = "own_length";

/// A serialised model in which the bytes of each large tensor are replaced by their place in
/// `model`, so that parsing it copies no weights. Those bytes are never touched.
std::string withoutPayloads(std::string_view model);

}  // namespace smaug::onnx
