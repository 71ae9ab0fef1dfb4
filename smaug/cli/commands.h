#pragma once

#include "smaug/cli/option_parser.h"

namespace smaug::cli {

/// Each takes the arguments after its name, returns the exit status, and throws InputError for bad
/// usage or input. The table in command_line.cpp names them.
int runCommand(const Arguments& arguments);
int explainCommand(const Arguments& arguments);
int hwCommand(const Arguments& arguments);
int dramCommand(const Arguments& arguments);
int sweepCommand(const Arguments& arguments);
int convertCommand(const Arguments& arguments);
int scalesimCommand(const Arguments& arguments);
/// The original SMAUG's command line has no name, so it takes all the arguments.
int originalCommand(const Arguments& arguments);

}  // namespace smaug::cli
