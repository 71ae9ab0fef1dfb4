#pragma once

#include <string>

namespace google::protobuf {
class Message;
}

namespace smaug {

/// Reads protobuf's text format into `message`. An error gives `origin`, the line and the column,
/// and for a misspelt key the nearest match.
void parseTextProto(const std::string& text, const std::string& origin,
                    google::protobuf::Message& message);

}  // namespace smaug
