#pragma once

#include <gtest/gtest.h>

#include "smaug/testing/invariants.h"
#include "smaug/testing/random_cases.h"

namespace smaug::testing {

/// Puts a strategy through the simulator's invariants, on seeded networks and hardware:
///
///     TEST(MyStrategy, KeepsTheInvariants) { EXPECT_TRUE(keepsInvariants(myStrategy)); }
inline ::testing::AssertionResult keepsInvariants(const Strategy& strategy, int cases = 100,
                                                  int firstSeed = 0) {
  for (int seed = firstSeed; seed < firstSeed + cases; ++seed) {
    const int layers = 1 + seed % 3;
    const PlanOptions options{static_cast<Objective>(seed / 3 % 4), strategy, seed % 5 != 0};
    if (const auto broken =
            brokenInvariant(randomNetwork(seed, layers), randomHardware(seed), options, seed))
      return ::testing::AssertionFailure() << "seed " << seed << ": " << *broken;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace smaug::testing
