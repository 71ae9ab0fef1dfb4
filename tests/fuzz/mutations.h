#pragma once

#include <random>
#include <string>

// Changes that keep a file well formed. Most of libFuzzer's own get no further than the parser.

namespace smaug {

using Random = std::mt19937;

/// Replaces a number or a word, or drops or repeats a line.
std::string mutateText(std::string text, Random& random);
/// Replaces an aligned integer or float, as in a FlatBuffer.
std::string mutateWords(std::string bytes, Random& random);
/// Replaces, drops or repeats a field at any depth.
std::string mutateOnnx(std::string bytes, Random& random);

}  // namespace smaug
