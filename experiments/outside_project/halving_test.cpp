#include "smaug/testing/strategy_test_helper.h"

TEST(Halving, KeepsTheInvariants) {
  EXPECT_TRUE(smaug::testing::keepsInvariants(smaug::findStrategy("halving")));
}
