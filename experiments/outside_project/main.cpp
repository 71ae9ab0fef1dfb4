// Runs a network with this project's operator, strategy and engine, and prints its report as JSON.
// With a folder as its argument, it also writes the inputs and outputs there.

#include <iostream>

#include "smaug/builder.h"
#include "smaug/npy.h"
#include "smaug/simulator.h"

using namespace smaug;

int main(int argc, char** argv) try {
  Builder builder("nearest");
  const ValueId points = builder.input("points", {96, 160});
  const ValueId centres = builder.input("centres", {64, 160});
  const ValueId distances = builder.op("Distance", {points, centres}, {}, "distances");
  const ValueId scores = builder.denseLayer(distances, 32, /*bias=*/false, "scores");

  const Hardware hardware("edge",
                          {{"array.kind", "bit-serial"}, {"scratchpads.main.size", "64KiB"}});
  Simulator simulator(builder.finish({distances, scores}), hardware, {.strategy = "halving"});
  const std::vector<Tensor> inputs = defaultInputs(simulator.graph());
  std::vector<Tensor> outputs;
  if (const auto mismatch = simulator.verify(inputs, &outputs)) {
    std::cerr << mismatch->layer << " differs from the reference backend\n";
    return 1;
  }
  writeJson(std::cout, simulator.report());

  if (argc > 1) {
    const std::filesystem::path folder = argv[1];
    writeNpy(folder / "points.npy", inputs[0]);
    writeNpy(folder / "centres.npy", inputs[1]);
    writeNpy(folder / "distances.npy", outputs[0]);
  }
} catch (const InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
