#include "smaug/networks/networks.h"

#include <algorithm>

#include "core/names.h"
#include "smaug/networks/families.h"
#include "smaug/reading.h"

namespace smaug {
namespace {

/// Small enough that the sum or product of two sizes cannot overflow.
constexpr int64_t kMaxSize = int64_t{1} << 30;
constexpr int64_t kMaxLayers = 10'000;

NetworkSizes withOverrides(NetworkSizes sizes, const NetworkSizes& overrides) {
  std::vector<std::string> known;
  for (const auto& size : sizes) known.push_back(size.first);
  requireKnownDims(overrides, known);
  for (const auto& [key, value] : overrides) {
    const int64_t least = sizes[key] == 0 ? 0 : 1, most = key == "layers" ? kMaxLayers : kMaxSize;
    require(value >= least && value <= most, "dimension '{}' is {}; expected {} to {}", key, value,
            least, most);
    sizes[key] = value;
  }
  return sizes;
}

}  // namespace

const std::vector<BuiltInNetwork>& builtInNetworks() {
  static const NetworkSizes kMnist{{"batch", 1}, {"size", 28}, {"classes", 10}};
  static const NetworkSizes kImageNet{{"batch", 1}, {"size", 224}, {"classes", 1000}};
  static const std::vector<BuiltInNetwork> kNetworks{
      {"minerva", "three hidden layers of 256 units", kMnist, networks::minerva},
      {"lenet5", "LeNet-5", kMnist, networks::lenet5},
      {"vgg16", "VGG-16", kImageNet, networks::vgg16},
      {"resnet18", "ResNet-18", kImageNet, networks::resnet18},
      {"resnet50", "ResNet-50 v1.5", kImageNet, networks::resnet50},
      {"mobilenetv2", "MobileNetV2", kImageNet, networks::mobileNetV2},
      {"lstm",
       "stacked LSTMs and a classifier",
       {{"batch", 1},
        {"steps", 32},
        {"features", 128},
        {"hidden", 256},
        {"layers", 2},
        {"classes", 10}},
       networks::lstm},
      {"bert",
       "the BERT-base encoder",
       {{"batch", 1},
        {"tokens", 128},
        {"layers", 12},
        {"hidden", 768},
        {"heads", 12},
        {"intermediate", 3072},
        {"vocabulary", 30522}},
       networks::bert},
      {"llama",
       "a Llama-style decoder in fp16, by default with 7 billion parameters",
       {{"batch", 1},
        {"tokens", 128},
        {"past", 0},
        {"layers", 32},
        {"hidden", 4096},
        {"heads", 32},
        {"kv_heads", 0},
        {"intermediate", 11008},
        {"vocabulary", 32000}},
       networks::llama},
  };
  return kNetworks;
}

std::vector<std::string> builtInNetworkNames() {
  return namesOf(builtInNetworks(), &BuiltInNetwork::name);
}

Graph buildNetwork(std::string_view name, const NetworkSizes& sizes) {
  const BuiltInNetwork& network =
      builtInNetworks()[positionNamed("network", name, builtInNetworks(), &BuiltInNetwork::name)];
  Graph graph = within(name, [&] { return network.build(withOverrides(network.defaults, sizes)); });
  graph.name = network.name;
  return graph;
}

}  // namespace smaug
