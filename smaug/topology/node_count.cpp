#include "smaug/topology/node_count.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "smaug/reading.h"
#include "smaug/topology/topology.pb.h"

namespace smaug::topology {
namespace {

/// The end of the quoted string that `at` opens, or of the text.
const char* pastString(const char* at) {
  const char quote = *at++;
  for (; *at != '\0' && *at != quote; ++at)
    if (*at == '\\' && at[1] != '\0') ++at;
  return *at == quote ? at + 1 : at;
}

}  // namespace

void checkNodeCountOfBinary(std::string_view bytes) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  int64_t nodes = 0;
  for (uint32_t tag; (tag = in.ReadTag()) != 0 && Wire::SkipField(&in, tag);)
    if (Wire::GetTagFieldNumber(tag) == proto::GraphProto::kNodesFieldNumber)
      requireNodeCount(++nodes);
}

void checkNodeCountOfText(const std::string& text) {
  int64_t nodes = 0, depth = 0;
  // One key may stand before a list of messages.
  bool keyIsNodes = false;
  for (const char* at = text.c_str(); *at != '\0';) {
    const std::string_view words(at, std::strcspn(at, "#\"'{}<>"));
    if (depth == 0 && std::ranges::any_of(words, [](uint8_t c) { return std::isalpha(c); }))
      keyIsNodes = words.find("nodes") != std::string_view::npos;
    at += words.size();
    if (*at == '#') {
      at += std::strcspn(at, "\r\n");
    } else if (*at == '"' || *at == '\'') {
      at = pastString(at);
    } else if (*at != '\0') {
      const bool opens = *at == '{' || *at == '<';
      if (opens && depth == 0 && keyIsNodes) requireNodeCount(++nodes);
      depth += opens ? 1 : -1;
      ++at;
    }
  }
}

}  // namespace smaug::topology
