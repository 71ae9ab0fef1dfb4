#include "smaug/networks/families.h"

namespace smaug::networks {
namespace {

constexpr Sliding kHalving{.stride = {2, 2}};
/// The scale of the batch norm that ends a residual branch, so that sums of branches grow slowly.
constexpr double kBranchGain = 0.25;

ValueId image(Builder& b, const NetworkSizes& sizes, int64_t channels) {
  return b.input("image", {sizes.at("batch"), channels, sizes.at("size"), sizes.at("size")});
}

/// Fully connected layers with ReLUs, then one that gives the logits.
Graph classify(Builder& b, ValueId x, const Dims& hidden, const NetworkSizes& sizes) {
  x = b.flatten(x, "flatten");
  for (size_t i = 0; i < hidden.size(); ++i) {
    const std::string name = fmt::format("fc{}", i + 1);
    x = b.relu(b.denseLayer(x, hidden[i], true, name), name + ".relu");
  }
  b.graph().addOutput(b.denseLayer(x, sizes.at("classes"), true, "classifier"), "logits");
  return b.finish();
}

Graph poolAndClassify(Builder& b, ValueId x, const NetworkSizes& sizes) {
  return classify(b, b.poolMean(x, {b.dims(x)[2], b.dims(x)[3]}, {}, "avgpool"), {}, sizes);
}

ValueId convNorm(Builder& b, ValueId x, ConvLayer layer, const std::string& name, double gain = 1) {
  layer.bias = false;
  return b.batchNormLayer(b.convLayer(x, layer, name), gain, name + ".bn");
}

ValueId residualBlock(Builder& b, ValueId x, const std::vector<ConvLayer>& branch, int64_t stride,
                      const std::string& name) {
  ValueId shortcut = x;
  const int64_t channels = branch.back().channels;
  if (stride != 1 || channels != b.dims(x)[1])
    shortcut = convNorm(b, x, {channels, 1, stride}, name + ".downsample");
  for (size_t i = 0; i < branch.size(); ++i) {
    const std::string conv = fmt::format("{}.conv{}", name, i + 1);
    x = i + 1 < branch.size() ? b.relu(convNorm(b, x, branch[i], conv), conv + ".relu")
                              : convNorm(b, x, branch[i], conv, kBranchGain);
  }
  return b.relu(b.add(x, shortcut, name + ".add"), name + ".relu");
}

Graph resnet(const NetworkSizes& sizes, const Dims& blocks, bool bottleneck) {
  Builder b;
  ValueId x = b.relu(convNorm(b, image(b, sizes, 3), {64, 7, 2}, "conv1"), "conv1.relu");
  x = b.poolMax(x, {3, 3}, {.pad = {1, 1}, .stride = {2, 2}}, "maxpool");
  for (size_t stage = 0; stage < blocks.size(); ++stage) {
    const int64_t width = int64_t{64} << stage;
    for (int64_t block = 0; block < blocks[stage]; ++block) {
      const int64_t stride = stage > 0 && block == 0 ? 2 : 1;
      const auto branch =
          bottleneck ? std::vector<ConvLayer>{{width, 1}, {width, 3, stride}, {4 * width, 1}}
                     : std::vector<ConvLayer>{{width, 3, stride}, {width, 3}};
      x = residualBlock(b, x, branch, stride, fmt::format("layer{}.{}", stage + 1, block));
    }
  }
  return poolAndClassify(b, x, sizes);
}

ValueId convNormRelu6(Builder& b, ValueId x, const ConvLayer& layer, const std::string& name) {
  return b.clippedRelu(convNorm(b, x, layer, name), 0, 6, name + ".relu6");
}

ValueId invertedResidual(Builder& b, ValueId x, int64_t expansion, int64_t channels, int64_t stride,
                         const std::string& name) {
  const int64_t wide = expansion * b.dims(x)[1];
  const bool residual = stride == 1 && channels == b.dims(x)[1];
  ValueId y = expansion == 1 ? x : convNormRelu6(b, x, {wide, 1}, name + ".expand");
  y = convNormRelu6(b, y, {.channels = wide, .stride = stride, .groups = wide},
                    name + ".depthwise");
  y = convNorm(b, y, {channels, 1}, name + ".project", residual ? kBranchGain : 0.7);
  return residual ? b.add(y, x, name + ".add") : y;
}

}  // namespace

Graph minerva(const NetworkSizes& sizes) {
  Builder b;
  return classify(b, image(b, sizes, 1), {256, 256, 256}, sizes);
}

Graph lenet5(const NetworkSizes& sizes) {
  Builder b;
  ValueId x = b.relu(b.convLayer(image(b, sizes, 1), {6, 5}, "conv1"), "conv1.relu");
  x = b.poolMax(x, {2, 2}, kHalving, "pool1");
  x = b.relu(b.convLayer(x, {.channels = 16, .kernel = 5, .pad = 0}, "conv2"), "conv2.relu");
  return classify(b, b.poolMax(x, {2, 2}, kHalving, "pool2"), {120, 84}, sizes);
}

Graph vgg16(const NetworkSizes& sizes) {
  constexpr std::pair<int64_t, int> kStages[]{{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}};
  Builder b;
  ValueId x = image(b, sizes, 3);
  int stage = 1;
  for (const auto& [channels, convs] : kStages) {
    for (int conv = 1; conv <= convs; ++conv) {
      const std::string name = fmt::format("conv{}_{}", stage, conv);
      x = b.relu(b.convLayer(x, {channels}, name), name + ".relu");
    }
    x = b.poolMax(x, {2, 2}, kHalving, fmt::format("pool{}", stage++));
  }
  return classify(b, x, {4096, 4096}, sizes);
}

Graph resnet18(const NetworkSizes& sizes) { return resnet(sizes, {2, 2, 2, 2}, false); }

Graph resnet50(const NetworkSizes& sizes) { return resnet(sizes, {3, 4, 6, 3}, true); }

Graph mobileNetV2(const NetworkSizes& sizes) {
  struct Stage {
    int64_t expansion, channels, blocks, stride;
  };
  constexpr Stage kStages[]{{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                            {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};
  Builder b;
  ValueId x = convNormRelu6(b, image(b, sizes, 3), {32, 3, 2}, "stem");
  int number = 1;
  for (const Stage& stage : kStages)
    for (int64_t block = 0; block < stage.blocks; ++block)
      x = invertedResidual(b, x, stage.expansion, stage.channels, block == 0 ? stage.stride : 1,
                           fmt::format("block{}", number++));
  return poolAndClassify(b, convNormRelu6(b, x, {1280, 1}, "head"), sizes);
}

}  // namespace smaug::networks
