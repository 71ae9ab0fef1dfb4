#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace smaug::topology {

/// Decodes packed varints to their low 32 bits. False unless `bytes` holds exactly as many as
/// `values` has room for.
///
/// SMAUG stores fp16 weights this way. Their signs make the lengths unpredictable, which slows
/// protobuf's own parser several times over; this one does not branch on a length.
[[nodiscard]] bool decodeVarints(std::string_view bytes, std::span<uint32_t> values);

}  // namespace smaug::topology
