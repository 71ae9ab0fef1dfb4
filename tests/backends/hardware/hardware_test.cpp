#include "backends/scratchpad/hardware/hardware.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "tests/support/refusal.h"

namespace smaug {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::string_view kRoles = " inputs: true weights: true outputs: true }";

std::string refusalOf(const std::string& key, const std::string& value) {
  return refusal([&] { Hardware("edge", {{key, value}}); });
}

std::string refusalOfText(const std::string& text) {
  return refusal([&] { Hardware::fromText(text, "chip.pbtxt"); });
}

TEST(Hardware, EveryPresetSurvivesPrintingAndReading) {
  EXPECT_THAT(Hardware::presets(),
              ::testing::IsSupersetOf({"edge", "smv", "textbook", "gemmini", "nvdla-small",
                                       "nvdla-large", "ethos-u55", "tpu-v3", "tpu-v4"}));
  for (const std::string& name : Hardware::presets()) {
    const Hardware preset(name);
    EXPECT_EQ(preset.name(), name);
    EXPECT_EQ(Hardware::fromText(preset.toText()).toJson(), preset.toJson());
    Settings same;
    for (const std::string& key : preset.keys()) same.emplace_back(key, preset.get(key));
    EXPECT_EQ(preset.with(same).toText(), preset.toText());
  }
}

TEST(Hardware, SizesTakeUnitsInSettingsAndFiles) {
  for (const std::string size : {"65536", "64KiB", "64kb", "0.0625MiB", "64K"}) {
    EXPECT_EQ(Hardware("edge", {{"scratchpads.main.size", size}}).get("scratchpads.main.size"),
              "65536");
    for (const std::string& written : {size, '"' + size + '"'}) {
      const std::string text = "scratchpads { name: 'a' size: " + written + std::string(kRoles);
      EXPECT_EQ(Hardware::fromText(text).get("scratchpads.a.size"), "65536");
    }
  }
}

TEST(Hardware, FilesSpellValuesAsSettingsDo) {
  const Hardware hardware = Hardware::fromText(R"(
      name: "Mine, size: 4KB "  # it's a test
      array { kind: dot-product dataflow : "OS" rows: "8" }
      scratchpads { name: Main size : 64 KiB inputs: TRUE weights: true outputs: true }
      dram: { row_bytes:  # of one bank
              8KiB, gbps: INF })");
  const Settings expected{{"name", "Mine, size: 4KB "}, {"array.kind", "dot-product"},
                          {"array.dataflow", "os"},     {"array.rows", "8"},
                          {"dram.row_bytes", "8192"},   {"scratchpads.Main.size", "65536"},
                          {"dram.gbps", "inf"}};
  for (const auto& [key, value] : expected) EXPECT_EQ(hardware.get(key), value);
  for (const char* cut : {"name:", "name: '", "name: 'a\\", "cache { size: 4 ", ": 1"})
    EXPECT_THAT(refusalOfText(cut), HasSubstr("chip.pbtxt:1")) << cut;
}

TEST(Hardware, SettingsLeaveTheOriginalAlone) {
  const Hardware edge;
  const Hardware changed = edge.with({{"array.rows", "8"}, {"array.dataflow", "OS"}});
  EXPECT_EQ(changed.get("array.rows"), "8");
  EXPECT_EQ(changed.get("array.dataflow"), "os");
  EXPECT_EQ(edge.get("array.rows"), "32");
}

TEST(Hardware, ADramStandardSuppliesOnlyWhatIsNotGivenWithIt) {
  const Hardware hbm("edge", {{"dram.gbps", "100"}, {"dram.standard", "hbm2"}});
  EXPECT_EQ(hbm.get("dram.gbps"), "100");
  EXPECT_EQ(hbm.get("dram.row_bytes"), "2048");
  EXPECT_EQ(hbm.get("dram.standard"), "hbm2");
  EXPECT_EQ(hbm.with({{"dram.standard", "ddr4"}}).with({{"dram.standard", "lpddr4"}}).toText(),
            Hardware().toText());
}

TEST(Hardware, OffersTheNearestName) {
  EXPECT_THAT(refusalOf("array.row", "8"), HasSubstr("array.rows"));
  EXPECT_THAT(refusalOf("scratchpads.mian.size", "8"), HasSubstr("scratchpads.main.size"));
  EXPECT_THAT(refusalOf("array.kind", "sistolic"), HasSubstr("systolic"));
  EXPECT_THAT(refusal([] { Hardware("tpuv4"); }), HasSubstr("tpu-v4"));
  EXPECT_THAT(refusalOfText("\narray { colls: 4 }"),
              AllOf(HasSubstr("chip.pbtxt:2"), HasSubstr("cols")));
}

TEST(Hardware, RefusesBadValuesByKey) {
  const Settings bad{
      {"array.rows", "0"},   {"array.rows", "2.5"},    {"array.rows", "1e30"},
      {"array.rows", "4k"},  {"array.rows", ""},       {"clock_mhz", "inf"},
      {"dram.gbps", "0"},    {"dram.gbps", "nan"},     {"cores", "-1"},
      {"dram.hashing", "2"}, {"array.dataflow", "rs"}, {"dram.row_bytes", "8"},
      {"array", "8"},        {"array.rows.", "8"},     {"array.rates.int8", "0"},
      {"name", "\xff"},      {"cache.size", "lots"},   {"scratchpads.main.name", "x"}};
  for (const auto& [key, value] : bad) EXPECT_THAT(refusalOf(key, value), HasSubstr(key)) << value;
}

TEST(Hardware, RefusesContradictoryScratchpads) {
  const std::string one = "scratchpads { name: 'a' size: 64" + std::string(kRoles);
  EXPECT_THAT(refusalOfText(""), AllOf(HasSubstr("chip.pbtxt"), HasSubstr("0 scratchpads")));
  EXPECT_THAT(refusalOfText(one + one), HasSubstr("two scratchpads"));
  EXPECT_THAT(refusalOfText("scratchpads { name: 'a'" + std::string(kRoles)),
              HasSubstr("scratchpads.a.size is 0"));
  EXPECT_THAT(refusalOfText("scratchpads { name: 'a.b' size: 1" + std::string(kRoles)),
              HasSubstr("a.b"));
  EXPECT_THAT(refusalOf("scratchpads.main.weights", "false"), HasSubstr("weights"));
}

}  // namespace
}  // namespace smaug
