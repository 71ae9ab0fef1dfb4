#include "smaug/cli/command_line.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iostream>

#include "core/error.h"
#include "core/names.h"
#include "smaug/cli/commands.h"
#include "smaug/cli/terminal.h"
#include "smaug/networks/networks.h"
#include "smaug/report/text.h"
#include "smaug/version.h"

namespace smaug {
namespace {

using cli::Arguments;

constexpr int kBadInput = 2, kInternalFault = 3;

struct Command {
  std::string_view name, arguments, summary;
  int (*run)(const Arguments&);
};

constexpr Command kCommands[] = {
    {"run", "MODEL [PARAMS]", "simulate one network", cli::runCommand},
    {"sweep", "MODEL... --vary KEY=A,B,C", "simulate many designs", cli::sweepCommand},
    {"explain", "MODEL --layer NAME", "a layer's tiles, buffers and loop nest, and what limits it",
     cli::explainCommand},
    {"hw", "[NAME]", "list the hardware presets, or print one as an editable file", cli::hwCommand},
    {"dram", "--run BYTES --stride BYTES", "the bandwidth that an access pattern wins",
     cli::dramCommand},
    {"convert", "MODEL PREFIX", "write any model as a protobuf topology and its parameters",
     cli::convertCommand},
    {"scalesim", "-c CFG -t CSV -p DIR", "SCALE-Sim's inputs, flags and reports",
     cli::scalesimCommand},
};

std::string help() {
  TextTable commands("ll");
  for (const Command& command : kCommands)
    commands.add({fmt::format("smaug {} {}", command.name, command.arguments),
                  std::string(command.summary)});
  commands.add({"smaug TOPO PARAMS", "as the original SMAUG binary, with its flags"});
  TextTable networks("ll");
  for (const BuiltInNetwork& network : builtInNetworks())
    networks.add({network.name, network.summary});
  return fmt::format(R"(smaug simulates neural networks, tile by tile, on a scratchpad accelerator.

{}
MODEL is a protobuf topology, an .onnx, .tflite or .tosa file, a SCALE-Sim layer table, or the name
of a built-in network:

{}
`smaug COMMAND --help` lists a command's options; `smaug --version` gives the version. To start:

  smaug run resnet50 --html report.html
)",
                     commands.text("  "), networks.text("  "));
}

/// The original's flags may come first, but so may those of someone who means a command.
int runFromFlags(const Arguments& arguments) try {
  return cli::originalCommand(arguments);
} catch (const InputError&) {
  for (const Command& command : kCommands)
    require(std::ranges::count(arguments, command.name) == 0,
            "options come after the command: smaug {} {} [options]", command.name,
            command.arguments);
  throw;
}

int dispatch(const Arguments& arguments) {
  require(!arguments.empty(), "no command given; try `smaug run resnet50` or `smaug --help`");
  const std::string& first = arguments.front();
  if (first == "help" && arguments.size() > 1) return dispatch({arguments[1], "--help"});
  if (first == "--help" || first == "-h" || first == "help") {
    std::cout << help();
    return 0;
  }
  if (first == "--version") {
    std::cout << "smaug " << version() << '\n';
    return 0;
  }
  for (const Command& command : kCommands)
    if (command.name == first) return command.run({arguments.begin() + 1, arguments.end()});
  // The original's first argument is a file or a flag. A bare word is a misspelt command.
  if (first.starts_with('-')) return runFromFlags(arguments);
  if (first.find_first_of("./") != std::string::npos || std::filesystem::exists(first))
    return cli::originalCommand(arguments);
  require(std::ranges::count(builtInNetworkNames(), first) == 0,
          "'{0}' is a network, not a command; try `smaug run {0}`", first);
  failUnknown("command", first, namesOf(kCommands, &Command::name));
}

}  // namespace

int runCommandLine(int argc, const char* const* argv) {
  // Past a limit on file size, a write then fails as it does on a full disk, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = dispatch({argv + std::min(argc, 1), argv + argc});
    require(bool(std::cout.flush()), "cannot write to standard output");
    return status;
  } catch (const InputError& error) {
    cli::note(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    cli::note(fmt::format("{}: {}", error.path1().string(), error.code().message()));
  } catch (const std::bad_alloc&) {
    cli::note("out of memory");
  } catch (const std::exception& error) {
    cli::note(fmt::format("internal error: {}", error.what()));
    return kInternalFault;
  }
  return kBadInput;
}

}  // namespace smaug
