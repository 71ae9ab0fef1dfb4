#pragma once

#include "backends/scratchpad/hardware/hardware.h"

namespace smaug {

/// One axis of a design space. All its keys take each value together.
struct Variable {
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

/// The parts of `text`, trimmed. Refuses an empty one.
std::vector<std::string> splitList(const std::string& text, char separator);

/// A finite number, or a size such as "64KiB" in bytes.
double parseNumber(const std::string& text);

/// "array.rows+array.cols" as its keys.
std::vector<std::string> parseKeys(const std::string& text);

/// A comma-separated list of values and ranges. A range is FROM:TO or FROM:TO:STEP, both ends
/// included, and a step of `x2` doubles: "1,2,4", "8:64:8", "64KiB:4MiB:x2".
std::vector<std::string> parseValues(const std::string& text);

/// The grid of some variables, or a random sample of it. Points are computed, never stored.
class DesignSpace {
 public:
  /// With `samples` > 0, that many different points. More samples from one seed begin with the
  /// same points.
  explicit DesignSpace(std::vector<Variable> variables, int64_t samples = 0, uint64_t seed = 0);

  int64_t size() const { return size_; }
  std::vector<std::string> keys() const;
  /// A value for each key. On the grid, the last variable changes fastest.
  Settings operator[](int64_t point) const;

 private:
  std::vector<Variable> variables_;
  int64_t gridSize_ = 1, size_ = 1;
  uint64_t seed_;
};

}  // namespace smaug
