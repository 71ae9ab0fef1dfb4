#pragma once

#include <nlohmann/json.hpp>

#include "smaug/report/results.h"

/// Shared by the writers in this folder. Not part of the public interface.
namespace smaug {

using Json = nlohmann::ordered_json;

/// An ordered object copies all its values whenever it grows, so make room for large ones first.
Json objectWithRoom(size_t keys);

Json toJson(const ResultValue& value);

/// Broken UTF-8 is replaced. With a negative `indent`, all is on one line.
std::string toText(const Json& json, int indent = -1);

}  // namespace smaug
