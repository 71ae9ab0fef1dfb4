#include "smaug/report/text.h"

#include <gtest/gtest.h>

#include "smaug/report/results.h"

namespace smaug {
namespace {

TEST(Text, PrefixesKeepThreeDigitsAcrossTheirBorders) {
  EXPECT_EQ(withPrefix(0, "B"), "0 B");
  EXPECT_EQ(withPrefix(999, ""), "999");
  EXPECT_EQ(withPrefix(999'600, "B"), "1.00 MB");
  EXPECT_EQ(withPrefix(9'996, "B"), "10.0 kB");
  EXPECT_EQ(withPrefix(0.0012, "s"), "1.20 ms");
  EXPECT_EQ(withCommas(-123'456), "-123,456");
}

TEST(Text, ControlsAndBrokenUtf8AreEscaped) {
  EXPECT_EQ(printable("a\x1b[2J\n層\xff\xc2\x9b"), "a\\x1b[2J\\x0a層\\xff\\u009b");
}

TEST(Text, WideCharactersTakeTwoColumns) {
  TextTable table("lr");
  table.add({"層é", "1"});
  table.add({"abcd", "22"});
  EXPECT_EQ(table.text(), "層é    1\nabcd  22\n");
}

TEST(Results, TheLongestActivityBounds) {
  Figures figures{.cycles = 100,
                  .computeCycles = 60,
                  .engineCycles = 60,
                  .busCycles = 50,
                  .dramReadBytes = 1000,
                  .lowerBoundBytes = 1000};
  EXPECT_EQ(boundOf(figures), "compute");
  figures.busCycles = 95;  // Only 40 cycles stall, but the transfers take longer than compute.
  EXPECT_EQ(boundOf(figures), "dram");
  figures.lowerBoundBytes = 500;
  EXPECT_EQ(boundOf(figures), "scratchpad");
  figures.cycles += 200;
  figures.hostCycles = 200;
  EXPECT_EQ(boundOf(figures), "host");
  EXPECT_EQ(boundOf({.cycles = 100, .computeCycles = 96, .loadCycles = 300}), "compute");
}

}  // namespace
}  // namespace smaug
