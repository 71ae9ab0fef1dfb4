// Generates docs/operators.md, and checks that the committed page is current.

#include <cstdlib>
#include <ostream>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/files.h"
#include "core/operator.h"
#include "smaug/onnx/reader.h"
#include "smaug/tflite/reader.h"
#include "smaug/topology/reader.h"
#include "smaug/tosa/reader.h"

namespace smaug {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kPage = "docs/operators.md";
constexpr const char* kUpdate =
    "SMAUG_UPDATE_DOCS=1 build/bin/test_smaug --gtest_filter='OperatorsPage.*'";

std::string section(std::string_view title, std::string_view page, const Names& names) {
  std::string text = fmt::format("\n## {}\n\n{} operators; see [{}]({}).\n\n", title, names.size(),
                                 page.substr(0, page.find('#')), page);
  std::string line;
  for (const std::string& name : names) {
    if (line.size() + name.size() + 3 > 100) text += std::exchange(line, "") + "\n";
    line += fmt::format("{}`{}`", line.empty() ? "" : " ", name);
  }
  return text + line + "\n";
}

/// `text` as Markdown shows it in a table.
std::string cell(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("|*<").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string page() {
  std::string text = fmt::format(
      "# Operators\n\n"
      "This page is generated from the readers' tables and the operator registry, by\n`{}`.\n",
      kUpdate);
  text += section("ONNX", "formats.md#onnx", onnxOperators());
  text += section("TensorFlow Lite", "tflite.md", tfliteOperators());
  text += section("TOSA", "tosa.md", tosaOperators());
  text += section("SMAUG", "topologies.md", smaugOperators());
  text +=
      "\n## The simulator's own\n\n"
      "Every format maps on these. Topologies and the builders name them directly. Inputs in\n"
      "brackets may be left out.\n\n"
      "| Operator | Inputs and result | Attributes |\n|---|---|---|\n";
  for (const Operator* op : allOperators())
    text += fmt::format("| `{}` | {} | {} |\n", op->name, cell(op->summary),
                        fmt::join(op->attributes, ", "));
  return text;
}

TEST(OperatorsPage, IsCurrent) {
  if (std::getenv("SMAUG_UPDATE_DOCS") != nullptr)
    writeFile(kPage, [](std::ostream& out) { out << page(); });
  EXPECT_TRUE(readText(kPage) == page()) << kPage << " is out of date; run " << kUpdate;
}

}  // namespace
}  // namespace smaug
