// Builds a small network from all thirteen of HPVM's tensor operations, then times and verifies it.
// With an argument PREFIX, it also writes the network as PREFIX_topo.pbtxt and PREFIX_params.pb.

#include <iostream>

#include "smaug/builder.h"
#include "smaug/report/table.h"
#include "smaug/simulator.h"
#include "smaug/topology/writer.h"

namespace {

using namespace smaug;

Graph buildNetwork() {
  Builder b("hpvm");
  // For HPVM's trained weights, use b.rawWeights("conv1_w.bin", {dims}) instead.
  const auto weights = [&](const char* name, Dims dims) {
    return b.random({std::move(dims)}, -0.5, 0.5, name);
  };
  const Dims channels{1, 16, 1, 1};

  ValueId x = b.input("image", {2, 3, 32, 28});
  x = b.convolution(x, weights("filter", {16, 3, 5, 3}), {.pad = {2, 1}, .stride = {2, 1}}, "conv");
  x = b.add(x, weights("bias", channels), "add");
  x = b.relu(x, "relu");
  x = b.poolMax(x, {3, 2}, {.pad = {1, 0}, .stride = {1, 2}}, "pool_max");

  x = b.groupConvolution(x, weights("depthwise", {16, 1, 3, 3}), {.pad = {1, 1}}, "group_conv");
  const ValueId gamma = weights("gamma", channels), beta = weights("beta", channels);
  const ValueId mean = weights("mean", channels);
  x = b.batchNorm(x, gamma, beta, mean, b.random({channels}, 0.5, 2, "variance"), 1e-3, "norm");
  x = b.clippedRelu(x, 0, 1, "clipped_relu");
  x = b.poolMean(x, {3, 3}, {.pad = {1, 1}, .stride = {2, 2}}, "pool_mean");
  x = b.sigmoid(x, "sigmoid");
  x = b.poolMin(x, {2, 3}, {.pad = {0, 1}, .stride = {2, 2}}, "pool_min");

  x = b.mul(x, weights("dense", {1, 1, 16 * 4 * 4, 10}), "mul");
  x = b.tanh(x, "tanh");
  return b.finish({b.softmax(x, "softmax")});
}

}  // namespace

int main(int argc, char** argv) try {
  const Graph graph = buildNetwork();
  if (argc > 1) writeTopology(graph, argv[1]);

  Simulator simulator(graph, Hardware("edge"));
  std::cout << formatTable(simulator.report());
  if (const std::optional<Mismatch> mismatch = simulator.verify(defaultInputs(graph))) {
    std::cerr << "layer " << mismatch->layer << " differs from the reference backend\n";
    return 1;
  }
  return 0;
} catch (const InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
