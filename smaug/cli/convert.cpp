#include <iostream>
#include <utility>

#include "smaug/cli/commands.h"
#include "smaug/cli/shared_options.h"
#include "smaug/cli/terminal.h"
#include "smaug/topology/writer.h"

namespace smaug::cli {

int convertCommand(const Arguments& arguments) {
  std::string model, prefix, third;
  bool noParams = false;
  ModelOptions loading;
  OptionParser parser("convert MODEL [PARAMS] PREFIX [options]",
                      "Writes any model as PREFIX_topo.pbtxt, which you can edit, and its weights "
                      "as PREFIX_params.pb.\nPARAMS holds the weights of a protobuf topology.");
  parser.positional("MODEL", model);
  parser.positional("PREFIX", prefix);
  parser.positional("PARAMS", third, false);
  parser.flag("no-params", noParams, "write only the topology, which is enough for timing");
  loading.addTo(parser);
  if (!parser.parse(arguments)) return 0;
  if (!third.empty()) loading.params = std::exchange(prefix, third);
  require(!prefix.empty(), "the prefix is empty");
  require(!prefix.ends_with('/'), "'{0}' is a folder; expected a prefix such as '{0}model'",
          prefix);
  require(!std::filesystem::is_regular_file(prefix) || !prefix.ends_with(".pb"),
          "'{}' looks like a parameter file; expected a PREFIX after it", prefix);

  const Graph graph = loadModel(model, loading.resolve());
  // A model may lack its weights, but a fault in a parameter file that was given is an error.
  if (!loading.params.empty() && !noParams)
    for (const Value& value : graph.values())
      if (value.data) value.data();
  const std::vector<std::string> missing = writeTopology(graph, prefix, !noParams);
  if (!missing.empty())
    note(fmt::format("{} tensors have no values, so the result can only be timed. The first: {}",
                     missing.size(), missing.front()));
  std::cout << prefix << "_topo.pbtxt\n";
  if (!noParams) std::cout << prefix << "_params.pb\n";
  return 0;
}

}  // namespace smaug::cli
