#pragma once

#include <string>

namespace google::protobuf {
class Descriptor;
}

// How people may write the values of a hardware description.
namespace smaug::fields {

/// Whether the value of `key` is in bytes, and so may carry a unit.
bool takesSize(std::string_view key);

/// In lower case, and without blanks around it.
std::string normalised(std::string_view text);

/// A text protobuf of `schema` whose values may be spelt as --set takes them, in protobuf's own
/// spelling: `size: 64 KiB`, `standard: DDR4`, `dataflow: "ws"`, `kind: systolic`. Lines stay where
/// they are, and all that is not understood is left for the parser to refuse.
std::string respelt(std::string_view text, const google::protobuf::Descriptor& schema);

}  // namespace smaug::fields
