#include "smaug/model.h"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>

#include "smaug/networks/networks.h"
#include "smaug/onnx/reader.h"
#include "smaug/scalesim/reader.h"
#include "smaug/tflite/reader.h"
#include "smaug/topology/reader.h"
#include "smaug/tosa/reader.h"

namespace smaug {
namespace {

using Reader = Graph (*)(const std::filesystem::path&, const LoadOptions&);

/// A file with any other ending is a topology.
Reader readerFor(const std::filesystem::path& path) {
  const std::string ending = boost::to_lower_copy(path.extension().string());
  if (ending == ".onnx") return readOnnx;
  if (ending == ".tflite") return readTflite;
  if (ending == ".tosa") return readTosa;
  if (ending == ".csv" || ending == ".tsv") return readScalesim;
  return readTopology;
}

/// A bare word that names no file. A folder does not hide a network: it may hold its outputs.
bool isNetworkName(const std::string& text) {
  std::error_code ignored;
  const auto status = std::filesystem::status(text, ignored);
  return text.find_first_of("./") == std::string::npos && (!exists(status) || is_directory(status));
}

/// "ResNet-50" and "mobilenet_v2" are taken too.
std::string networkName(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '-' || letter == '_'; });
  return boost::to_lower_copy(text);
}

}  // namespace

Graph loadModel(const std::string& fileOrName, const LoadOptions& options) {
  const Reader read = isNetworkName(fileOrName) ? nullptr : readerFor(fileOrName);
  const std::vector<std::string> names = builtInNetworkNames();
  if (read == nullptr && std::ranges::count(names, networkName(fileOrName)) == 0)
    failUnknown("model file or built-in network", fileOrName, names);
  require(options.params.empty() || read == readTopology,
          "{}: only a protobuf topology takes a parameter file, but '{}' was given", fileOrName,
          options.params.string());
  if (read == nullptr) return buildNetwork(networkName(fileOrName), options.dims);

  Graph graph = read(fileOrName, options);
  if (graph.name.empty()) graph.name = std::filesystem::path(fileOrName).stem().string();
  return graph;
}

}  // namespace smaug
