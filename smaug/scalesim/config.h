#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace smaug::scalesim {

/// What matters in a configuration of SCALE-Sim v2 or v3.
struct Config {
  /// The folder that receives the reports.
  std::string runName;
  int64_t rows = 1, cols = 1;
  /// "os", "ws" or "is".
  std::string dataflow;
  /// In words of one byte.
  int64_t inputWords = 0, filterWords = 0, outputWords = 0;
  /// Words in a cycle. Absent in CALC mode, which never stalls.
  std::optional<int64_t> bandwidth;
  bool sparsity = false;
  /// The layer table that it names, if any.
  std::filesystem::path topology;
  /// Whether it asks for layouts or Ramulator traces, which are not modelled.
  bool wantsMemoryDetail = false;
};

/// Errors give the file, and the line or key.
Config readConfig(const std::filesystem::path& path);

}  // namespace smaug::scalesim
