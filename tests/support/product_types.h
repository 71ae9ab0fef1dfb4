#pragma once

#include "tests/support/node_under_test.h"

namespace smaug {

/// The types and zero points of a product, chosen at random.
struct RandomProduct {
  DType x, w, result;
  int64_t xZero = 0;
  Dims wZeros{0};

  RandomProduct(Dice& dice, int64_t channels) {
    using enum DType;
    std::tie(x, w, result) = dice.among<std::tuple<DType, DType, DType>>({
        {Float32, Float32, Float32},
        {Float32, Float32, Float32},
        {Float16, Float16, Float16},
        {BFloat16, BFloat16, BFloat16},
        {Float64, Float64, Float64},
        {Int8, Int8, Int32},
        {UInt8, Int8, Int32},
        {UInt8, UInt8, Int32},
        {Int8, Int4, Int32},
        {Int16, Int8, Int64},
        {Int16, Int16, Int64},
        {Int64, Int64, Int64},
    });
    if (isFloat(x)) return;
    if (dice.flip()) xZero = dice.tensor({1}, x).toIntegers()[0];
    if (dice.flip()) wZeros = dice.tensor({dice.flip() ? channels : 1}, w).toIntegers();
  }

  Attributes attributes() const { return {{"x_zero_point", xZero}, {"w_zero_point", wZeros}}; }
  double term(double input, double weight, int64_t channel) const {
    return (input - xZero) * (weight - wZeros[channel % wZeros.size()]);
  }
};

}  // namespace smaug
