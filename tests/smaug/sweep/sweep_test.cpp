#include <random>

#include <gmock/gmock.h>

#include "smaug/networks/networks.h"
#include "smaug/sweep/ranking.h"

namespace smaug {
namespace {

using testing::ElementsAre;

TEST(SweepValues, ListsAndRangesIncludeBothEnds) {
  EXPECT_THAT(parseValues("os, ws"), ElementsAre("os", "ws"));
  EXPECT_THAT(parseValues("1:3,8:25:8"), ElementsAre("1", "2", "3", "8", "16", "24"));
  EXPECT_THAT(parseValues("0.1:0.3:0.1"), ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(parseValues("512KiB:2MiB:x2"), ElementsAre("512KiB", "1MiB", "2MiB"));
  EXPECT_THAT(parseValues("1MiB:2MiB:512KiB"), ElementsAre("1MiB", "1536KiB", "2MiB"));
  EXPECT_THAT(parseValues("1:1000:x10"), ElementsAre("1", "10", "100", "1000"));
}

TEST(SweepValues, RefusesRangesThatAreEmptyOrEndless) {
  for (const char* text : {"", "1,,2", "4:1", "1:4:0", "1:4:-1", "0:4:x2", "1:4:x1", "1:inf", "a:b",
                           "1:2:3:4", "1:1e12", "1:nan", "1KiB:1e300:x2"})
    EXPECT_THROW(parseValues(text), InputError) << text;
}

TEST(DesignSpace, TheLastVariableChangesFastestAndJoinedKeysTogether) {
  const DesignSpace space({{{"a", "b"}, {"1", "2"}}, {{"c"}, {"x", "y", "z"}}});
  ASSERT_EQ(space.size(), 6);
  EXPECT_EQ(space[1], (Settings{{"a", "1"}, {"b", "1"}, {"c", "y"}}));
  EXPECT_EQ(space[3], (Settings{{"a", "2"}, {"b", "2"}, {"c", "x"}}));
}

TEST(DesignSpace, SamplesAreDistinctAndMoreOfThemExtendFewer) {
  for (const int count : {3, 4, 5, 16, 17, 1000}) {
    const std::vector<Variable> variables = {{{"a"}, parseValues(fmt::format("1:{}", count))}};
    const DesignSpace most(variables, count - 1, 7), few(variables, 2, 7);
    std::set<Settings> seen;
    for (int point = 0; point < most.size(); ++point) seen.insert(most[point]);
    EXPECT_EQ(seen.size(), count - 1);
    EXPECT_EQ(few[0], most[0]);
    EXPECT_EQ(few[1], most[1]);
  }
}

TEST(DesignSpace, SamplesCoverEachVariableEvenly) {
  const Cells digits = parseValues("0:9");
  const DesignSpace space({{{"a"}, digits}, {{"b"}, parseValues("1:99999")}, {{"c"}, digits}},
                          5000);
  std::map<std::pair<std::string, std::string>, int> counts;
  for (int point = 0; point < space.size(); ++point)
    for (const int key : {0, 2}) ++counts[space[point][key]];
  // Each count is binomial: 500, with a deviation of sqrt(5000 x 0.1 x 0.9) = 21.
  ASSERT_EQ(counts.size(), 20);
  for (const auto& [value, count] : counts) EXPECT_NEAR(count, 500, 4 * 21);
}

TEST(ParetoFront, HoldsExactlyTheScoresThatNothingBeats) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<Score> scores(100, Score(1 + trial % 4));
    ParetoFront front;
    for (Score& score : scores) {
      for (double& part : score) part = random() % 8;
      front.add(score);
    }
    for (const Score& score : scores) {
      const bool beaten = std::ranges::any_of(scores, [&](const Score& other) {
        return other != score && std::ranges::equal(other, score, std::less_equal());
      });
      EXPECT_EQ(front.contains(score), !beaten);
    }
  }
}

TEST(Sweep, LoadsOneNetworkForEachSizeAndPrecision) {
  int loads = 0;
  const auto load = [&](const DimSizes& dims, const Options& options) {
    ++loads;
    return Network(buildNetwork("minerva", dims), options);
  };
  const Sweep sweep({.models = {{"minerva", load}},
                     .variables = {{{"cores"}, {"1", "2", "3"}},
                                   {{"dim.batch"}, {"1", "4"}},
                                   {{"precision"}, {"int8", "fp16"}}}});
  // The first load checks the model.
  EXPECT_EQ(std::exchange(loads, 0), 1);
  for (int design = 0; design < sweep.size(); ++design)
    EXPECT_EQ(sweep.evaluate(design).back(), "");
  EXPECT_EQ(loads, 2 * 2);
}

}  // namespace
}  // namespace smaug
