#include "smaug/topology/reader.h"

#include <algorithm>
#include <limits>

#include "core/text_proto.h"
#include "smaug/topology/importer.h"
#include "smaug/topology/node_count.h"

namespace smaug {
namespace {

/// The binary encoding of a node or a name has control characters that text never has.
bool isBinary(std::string_view bytes) {
  constexpr size_t kSampled = 1 << 16;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return false;
  return std::ranges::any_of(bytes.substr(0, kSampled), [](uint8_t byte) {
    return byte < '\t' || (byte > '\r' && byte < ' ');
  });
}

void parseText(const std::string& text, const std::string& origin,
               topology::proto::GraphProto& file) {
  within(origin, [&] { topology::checkNodeCountOfText(text); });
  try {
    parseTextProto(text, origin, file);
  } catch (const InputError&) {
    // A newer format has keys that are unknown here; its number is the better message.
    if (file.format() <= topology::kFormat) throw;
  }
}

void parseBinary(std::string_view bytes, topology::proto::GraphProto& file) {
  topology::checkNodeCountOfBinary(bytes);
  require(file.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          "is cut short, or is not a model: expected a protobuf topology, or a name that ends in "
          ".onnx, .tflite, .tosa or .csv");
}

Topology build(const topology::proto::GraphProto& file, const std::string& origin,
               const std::filesystem::path& path, const LoadOptions& options) {
  const topology::ParamFile params(options.params);
  return within(origin, [&] { return topology::importGraph(file, params, path, options.dims); });
}

}  // namespace

Topology readTopologyWithRecords(const std::filesystem::path& path, const LoadOptions& options) {
  google::protobuf::Arena arena;
  auto& file = *google::protobuf::Arena::CreateMessage<topology::proto::GraphProto>(&arena);
  const FileBytes bytes = readFile(path);
  require(bytes.size <= std::numeric_limits<int>::max(), "{}: a topology may hold at most 2 GiB",
          path.string());
  if (isBinary(bytes.view()))
    within(path.string(), [&] { parseBinary(bytes.view(), file); });
  else
    parseText(decodeText(bytes.view()), path.string(), file);
  if (file.name().empty()) file.set_name(path.stem().string());
  return build(file, path.string(), path, options);
}

Graph readTopology(const std::filesystem::path& path, const LoadOptions& options) {
  return readTopologyWithRecords(path, options).graph;
}

Graph graphFromTopologyText(const std::string& text, const std::string& origin,
                            const LoadOptions& options) {
  topology::proto::GraphProto file;
  parseText(text, origin, file);
  return build(file, origin, "./topology", options).graph;
}

std::vector<std::string> smaugOperators() {
  std::vector<std::string> names;
  for (int op = topology::proto::UnknownOp + 1; op <= topology::proto::OpType_MAX; ++op)
    names.push_back(topology::proto::OpType_Name(op));
  std::ranges::sort(names);
  return names;
}

}  // namespace smaug
