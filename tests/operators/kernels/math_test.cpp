#include "operators/kernels/math.h"

#include <gtest/gtest.h>

namespace smaug {
namespace {

/// The worst relative error over floats of every magnitude between two bounds.
template <class F>
double worstError(F function, float low, float high) {
  double worst = 0;
  for (uint64_t bits = 0; bits < uint64_t{1} << 32; bits += 65537) {
    const auto x = std::bit_cast<float>(uint32_t(bits));
    if (!(x > low && x < high)) continue;
    const double exact = function(double{x});
    if (std::abs(exact) < 1e-37) continue;
    worst = math::max(worst, std::abs(function(x) / exact - 1));
  }
  return worst;
}

TEST(Math, AgreesWithTheCLibrary) {
  EXPECT_LT(worstError([](auto x) { return math::exp(x); }, -INFINITY, 88.7f), 1e-6);
  const auto below = [](auto x) { return math::expBelow(x, decltype(x){}); };
  EXPECT_LT(worstError(below, -87, 0), 1e-6);
  EXPECT_LT(worstError([](auto x) { return math::expm1(x); }, -INFINITY, 88), 1e-6);
  EXPECT_LT(worstError([](auto x) { return math::log(x); }, 0, INFINITY), 1e-6);
  EXPECT_LT(worstError([](auto x) { return math::log1p(x); }, -1, INFINITY), 1e-6);
  EXPECT_LT(worstError([](auto x) { return math::tanh(x); }, -INFINITY, INFINITY), 1e-6);
  EXPECT_LT(worstError([](auto x) { return math::erf(x); }, -INFINITY, INFINITY), 1e-6);
  EXPECT_LT(worstError([](auto x) { return math::sigmoid(x); }, -INFINITY, INFINITY), 1e-6);
  EXPECT_LT(worstError([](auto x) { return math::softplus(x); }, -INFINITY, INFINITY), 1e-6);
}

TEST(Math, KeepsSpecialValues) {
  EXPECT_EQ(math::exp(-INFINITY), 0);
  EXPECT_EQ(math::exp(89.f), INFINITY);
  EXPECT_EQ(math::exp(INFINITY), INFINITY);
  EXPECT_EQ(math::expBelow(-INFINITY, 1.f), 0);
  EXPECT_EQ(math::log(0.f), -INFINITY);
  EXPECT_EQ(math::log(INFINITY), INFINITY);
  EXPECT_EQ(math::tanh(-INFINITY), -1);
  EXPECT_EQ(math::erf(INFINITY), 1);
  for (const float y : {math::exp(NAN), math::expBelow(NAN, 1.f), math::log(NAN), math::log(-1.f),
                        math::tanh(NAN), math::erf(NAN), math::max(1.f, NAN), math::min(NAN, 1.f)})
    EXPECT_TRUE(std::isnan(y));
}

}  // namespace
}  // namespace smaug
