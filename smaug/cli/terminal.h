#pragma once

#include <cstdio>

namespace smaug::cli {

/// Whether a person is watching `stream`, so that progress may be drawn on it.
bool isTerminal(std::FILE* stream);
/// True on a terminal, unless NO_COLOR is set.
bool wantsColour(std::FILE* stream);

}  // namespace smaug::cli
