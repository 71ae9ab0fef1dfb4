// TFLite's integer softmax over the last dimension: the maximum of each row, the sum of its
// exponentials, then each exponential times the reciprocal of that sum.

#include <array>

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "core/operator.h"
#include "operators/quantized/fixed_point.h"
#include "operators/quantized/requantize.h"
#include "operators/quantized/row_sums.h"

namespace smaug {
namespace {

using namespace quantized;

/// A positive sum as fraction x 2^-zeros, where the fraction fills 32 bits.
struct Normalized {
  int zeros;
  uint32_t fraction;

  explicit Normalized(uint64_t sum)
      : zeros(std::countl_zero(sum | 1) - 32),
        fraction(static_cast<uint32_t>(sum << (zeros + 32) >> 32)) {}
};

/// For inputs of 8 bits: gemmlowp's exponential in Q0.31, and sums with 19 fraction bits.
class NarrowSoftmax {
 public:
  NarrowSoftmax(double scale, float beta, const Codes& y)
      : table_(std::make_shared<std::array<int32_t, 256>>()), bits_(bitsOf(y.element.dtype)) {
    const double factor = std::min(beta * scale * 0x1p26, 0x1p31 - 1);
    require(factor > 1, "beta times the input's scale is {}; expected more than 2^-26",
            beta * scale);
    Multiplier by = Multiplier::of(factor / 4);
    by.exponent += 2;
    for (int below = 0; below < 256 && below <= (31 << 26) >> by.exponent; ++below) {
      const auto x = gemmlowp::FixedPoint<int32_t, 5>::FromRaw(scaleDouble(-below, by));
      (*table_)[below] = gemmlowp::exp_on_negative_values(x).raw();
    }
  }

  int32_t exponential(int32_t below) const { return (*table_)[below]; }
  static int32_t term(int32_t exponential) { return roundingShift(exponential, 12); }
  Multiplier reciprocal(int64_t sum) const {
    const Normalized normal(sum);
    const int shift = 43 - bits_ - normal.zeros;
    if (shift > 31) return {};
    const auto rest = gemmlowp::FixedPoint<int32_t, 0>::FromRaw(normal.fraction & 0x7fffffff);
    return {gemmlowp::one_over_one_plus_x_for_x_in_0_1(rest).raw(), -shift};
  }
  static int32_t share(int32_t exponential, Multiplier by) { return scaleDouble(exponential, by); }

 private:
  std::shared_ptr<std::array<int32_t, 256>> table_;
  int bits_;
};

/// A function on [low, high] in Q0.15, interpolated between 513 points that are moved so as to
/// share the error with the midpoints.
class Interpolation {
 public:
  Interpolation(double (*function)(double), double low, double high) {
    const double step = (high - low) / 512;
    const auto at = [&](double position) { return 32768 * function(low + position * step); };
    for (int i = 0; i < 512; ++i) {
      const double point = std::round(at(i));
      const double error = std::round((at(i + 1) + point) / 2) - std::round(at(i + 0.5));
      points_[i] = roundAway(point - std::round(error / 2), -32768, 32767);
    }
    points_[512] = roundAway(at(512), -32768, 32767);
  }

  /// The range of int16 spans the interval.
  int32_t operator()(int32_t x) const {
    const int32_t point = 256 + (x >> 7);
    return points_[point] + (((points_[point + 1] - points_[point]) * (x & 127) + 64) >> 7);
  }

 private:
  std::array<int32_t, 513> points_{};
};

/// For int16: interpolated tables, and sums in Q16.15.
class WideSoftmax {
 public:
  WideSoftmax(double scale, float beta)
      : by_(Multiplier::of(float(scale) * beta / (10.0 / 65535))) {
    static const Interpolation kExp([](double x) { return std::exp(x); }, -10, 0);
    static const Interpolation kInverse([](double x) { return 1 / (1 + x); }, 0, 1);
    exp_ = &kExp;
    inverse_ = &kInverse;
  }

  int32_t exponential(int32_t below) const {
    return (*exp_)(saturate<int16_t>(wrappingAdd(scaleDouble(-below, by_), 32767)));
  }
  static int32_t term(int32_t exponential) { return exponential; }
  Multiplier reciprocal(int64_t sum) const {
    const Normalized normal(sum);
    const auto rest = static_cast<int32_t>(((normal.fraction >> 1) + (1 << 13)) >> 14) - 98304;
    return {(*inverse_)(saturate<int16_t>(rest)), std::clamp(normal.zeros, -31, 30)};
  }
  static int32_t share(int32_t exponential, Multiplier by) { return scaleSingle(exponential, by); }

 private:
  Multiplier by_;
  const Interpolation *exp_, *inverse_;
};

template <class Softmax>
View lowerSoftmax(Lowering& lowering, const Softmax& softmax, const Codes& y) {
  const View& x = lowering.input(0);
  const View max = lowering.call("ReduceMax", {x}, {{"axes", Dims{x.rank() - 1}}, {"keepdims", 1}});
  const View sums = sumRows<int64_t, int32_t, int32_t>(
      lowering, {x, max}, {VectorOp::Special, 2}, [softmax](int32_t code, int32_t top) {
        return Softmax::term(softmax.exponential(top - code));
      });
  const auto invert = [softmax](int64_t sum) { return pack(softmax.reciprocal(sum)); };
  const View reciprocals =
      lowering.map(elementwise<int64_t, int64_t>({VectorOp::Divide}, invert), {sums}, DType::Int64);
  const auto each = [softmax, code = y.coder()](int32_t input, int32_t top, int64_t by) {
    return code(Softmax::share(softmax.exponential(top - input), unpack(by)));
  };
  return y.map(lowering,
               elementwise<int32_t, int32_t, int32_t, int64_t>({VectorOp::Special, 2}, each),
               {x, max, reciprocals});
}

std::vector<View> softmax(Lowering& lowering) {
  const Codes x = Codes::ofNarrow(lowering.input(0)), y = Codes::ofResult(lowering);
  const auto beta = static_cast<float>(lowering.attributes.real("beta", 1));
  require(lowering.input(0).rank() > 0, "the input is a scalar; expected rows");
  require(beta > 0, "beta is {}; expected more than 0", beta);
  const bool wide = bitsOf(x.element.dtype) > 8;
  const int bits = wide ? 15 : bitsOf(y.element.dtype);
  const int32_t zeroPoint = wide ? 0 : y.min;
  require(bits <= 16 && powerOfTwo(y.scale) == -bits && y.zeroPoint == zeroPoint,
          "the result has the scale {} and the zero point {}; expected 2^-{} and {}", y.scale,
          y.zeroPoint, bits, zeroPoint);
  if (wide) return {lowerSoftmax(lowering, WideSoftmax(x.scale, beta), y)};
  return {lowerSoftmax(lowering, NarrowSoftmax(x.scale, beta, y), y)};
}

const RegisterOperators kSoftmax{{
    {"QuantizedSoftmax",
     "x: the softmax of beta * x over the last dimension, in the result's codes",
     {"beta"},
     1,
     1,
     softmax},
}};

}  // namespace
}  // namespace smaug
