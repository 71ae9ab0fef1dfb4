#include "smaug/report/explain.h"

#include <iostream>

#include "smaug/cli/commands.h"
#include "smaug/cli/shared_options.h"

namespace smaug::cli {

int explainCommand(const Arguments& arguments) {
  std::string model, layer;
  ModelOptions loading;
  HardwareOptions hardware;
  PlanningOptions planning;
  OptionParser parser(
      "explain MODEL [PARAMS] [--layer NAME] [options]",
      "Shows how one layer runs: its loop nest, tiles and halos, scratchpad map and "
      "reuse, its\ndistance from the lower bound, and the plans that came next.");
  parser.positional("MODEL", model);
  parser.positional("PARAMS", loading.params, false);
  parser.value("layer", "NAME", layer, "a layer, or a node that it covers; default the costliest");
  loading.addTo(parser);
  hardware.addTo(parser);
  planning.addTo(parser);
  if (!parser.parse(arguments)) return 0;

  const Hardware design = hardware.resolve();
  const Network network = loadNetwork(model, loading.resolve(), planning.resolve());
  std::cout << within(model, [&] { return explainLayer(Simulator(network, design), layer); });
  return 0;
}

}  // namespace smaug::cli
