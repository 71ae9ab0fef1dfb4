#include "smaug/cli/command_line.h"

int main(int argc, char** argv) { return smaug::runCommandLine(argc, argv); }
