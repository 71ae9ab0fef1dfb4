#pragma once

#include <cstdio>
#include <string_view>

namespace smaug::cli {

/// Whether a person is watching `stream`, so that progress may be drawn on it.
bool isTerminal(std::FILE* stream);
/// True on a terminal, unless NO_COLOR is set.
bool wantsColour(std::FILE* stream);

/// One line on standard error.
void note(std::string_view message);

/// While it lives, a terminal shows what the program is busy with.
class Progress {
 public:
  explicit Progress(std::string_view activity);
  Progress(const Progress&) = delete;
  ~Progress();
};

}  // namespace smaug::cli
