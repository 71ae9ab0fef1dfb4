#pragma once

#include <string>
#include <variant>
#include <vector>

#include "backends/scratchpad/hardware/hardware.pb.h"

/// Reflection on a hardware description. A key is a path of field names, such as "array.rows"; an
/// element of a list is known by its name, as in "scratchpads.main.size".
namespace smaug::fields {

using Value = std::variant<bool, int64_t, double, std::string>;

/// Reads text protobuf in which a number may carry a size unit. Errors give `origin` and the line.
proto::Hardware parse(const std::string& text, const std::string& origin);
/// Gives each absent field its default, and refuses a value outside its range.
void resolve(proto::Hardware& hardware);

/// Every key with its value, in the schema's order.
std::vector<std::pair<std::string, Value>> list(const proto::Hardware& hardware);
/// These two refuse an unknown key; `set` also a malformed value, or one outside its range.
Value get(const proto::Hardware& hardware, const std::string& key);
void set(proto::Hardware& hardware, const std::string& key, const std::string& text);

/// `value` as `set` takes it.
std::string toString(const Value& value);

}  // namespace smaug::fields
