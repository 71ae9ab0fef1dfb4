#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace smaug::scalesim {

enum class Form { Convolution, Gemm };

/// One row of a layer table. A GEMM is a 1x1 convolution on an M x 1 image with K channels.
struct Row {
  std::string name;
  int line = 0;
  Form form = Form::Convolution;
  int64_t height = 1, width = 1, filterHeight = 1, filterWidth = 1;
  int64_t channels = 1, filters = 1, stride = 1, batch = 1;
  /// `kept` of each `block` weights are not zero.
  int64_t kept = 1, block = 1;

  /// SCALE-Sim's mark for a layer that gives each channel its own `filters` filters.
  bool isDepthwise() const { return form == Form::Convolution && name.find("DP") != name.npos; }
};

/// Reads a table as SCALE-Sim ships them or a spreadsheet saves them. Without `form`, the header or
/// the number of columns decides. Errors give the file and the line.
std::vector<Row> readTable(const std::filesystem::path& path, std::optional<Form> form = {});

}  // namespace smaug::scalesim
