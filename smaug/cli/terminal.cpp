#include "smaug/cli/terminal.h"

#include <cstdlib>
#include <iostream>

#include <unistd.h>

#include "smaug/report/text.h"

namespace smaug::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

bool isTerminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && environment("TERM") != "dumb";
}

bool wantsColour(std::FILE* stream) {
  return isTerminal(stream) && environment("NO_COLOR").empty();
}

void note(std::string_view message) { std::cerr << "smaug: " + printable(message) + '\n'; }

Progress::Progress(std::string_view activity) {
  if (isTerminal(stderr)) std::cerr << kClearLine << activity << "...";
}

Progress::~Progress() {
  if (isTerminal(stderr)) std::cerr << kClearLine;
}

}  // namespace smaug::cli
