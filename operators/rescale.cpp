#include <bit>

#include "operators/kernels/functions.h"
#include "operators/kernels/math.h"
#include "operators/operands.h"
#include "operators/pool.h"

// Integer arithmetic that states its own multipliers, shifts and tables, as TOSA does.
namespace smaug {
namespace {

using enum VectorOp;
using Views = std::vector<View>;

void requireBits(const View& view, int most, std::string_view what) {
  requireKind(view, kIntegers, what);
  require(bitsOf(view.dtype) <= most && view.dtype != DType::UInt32,
          "{} is {}, but must fit a signed integer of {} bits", what, nameOf(view.dtype), most);
}

int64_t zeroPointOf(const Lowering& lowering, std::string_view key, DType dtype) {
  const int64_t point = lowering.attributes.integer(key, 0);
  const IntegerRange range = rangeOf(dtype);
  require(point >= range.min && point <= range.max, "{} is {}, which does not fit {}", key, point,
          nameOf(dtype));
  return point;
}

Views lowerRescale(Lowering& lowering) {
  const View& x = lowering.input(0);
  const DType to = parseDType(lowering.attributes.text("to"));
  requireBits(x, 64, "the input");
  requireBits(lowering.input(1), 32, "the multiplier");
  requireBits(lowering.input(2), 32, "the shift");
  requireBits({.dtype = to}, 32, "the result");
  const int64_t inPoint = zeroPointOf(lowering, "x_zero_point", x.dtype);
  const int64_t outPoint = zeroPointOf(lowering, "y_zero_point", to);
  const int64_t low = rangeOf(to).min - outPoint, high = rangeOf(to).max - outPoint;
  const int64_t nudge = lowering.attributes.flag("double_round") ? 1 << 30 : 0;
  const auto scale = [=](int64_t code, int32_t multiplier, int32_t given) {
    const auto value = int64_t(uint64_t(code) - inPoint);
    const int64_t shift = math::clamp(given, 1, 63);
    const int64_t second = shift <= 31 ? 0 : value >= 0 ? nudge : -nudge;
    const auto product = int64_t(uint64_t(value) * int64_t(multiplier) + second);
    const int64_t halves = product >> (shift - 1);
    return math::clamp((halves >> 1) + (halves & 1), low, high) + outPoint;
  };
  constexpr VectorCost kCost{Multiply};
  const Function function = laneOf(x.dtype) == DType::Int32
                                ? lanewise<int32_t, int32_t, int32_t, int32_t>(kCost, scale)
                                : lanewise<int32_t, int64_t, int32_t, int32_t>(kCost, scale);
  return {lowering.map(function, lowering.inputs, to)};
}

Views lowerAveragePool(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireBits(x, 16, "the input");
  const int64_t inPoint = zeroPointOf(lowering, "x_zero_point", x.dtype);
  Attributes windows = lowering.attributes;
  windows.erase("x_zero_point");
  windows.erase("y_zero_point");
  View sums = lowering.call("SumPool", {x}, windows);
  const View counts = windowCounts(lowering);
  const auto fromCount = [&](auto rule) {
    const auto entry = [rule](int32_t count) { return rule(std::max<int64_t>(count, 1)); };
    return lowering.map(scalarwise<int32_t, int32_t>({Divide}, entry), {counts}, DType::Int32);
  };
  if (inPoint != 0) {
    const View excess = fromCount([=](int64_t count) { return count * inPoint; });
    sums = lowering.call("Sub", {sums, castTo(lowering, excess, sums.dtype)});
  }
  // Dividing by n is multiplying by (2^30 + 1) 2^k / n and shifting by 30 + k, where 2^k >= n.
  constexpr auto bits = [](int64_t count) { return int(std::bit_width(uint64_t(count - 1))); };
  const View multipliers =
      fromCount([=](int64_t count) { return (((int64_t{1} << 30) + 1) << bits(count)) / count; });
  const View shifts = fromCount([=](int64_t count) { return 30 + bits(count); });
  return {lowering.call(
      "Rescale", {sums, multipliers, shifts},
      {{"to", nameOf(x.dtype)}, {"y_zero_point", lowering.attributes.integer("y_zero_point", 0)}})};
}

Views lowerArithmeticShift(Lowering& lowering) {
  const View& x = lowering.input(0);
  requireOneType(lowering.inputs);
  requireBits(x, 32, "the input");
  const auto shift = [round = int32_t{lowering.attributes.flag("round")}](int32_t value,
                                                                          int32_t amount) {
    const int32_t by = math::clamp(amount, 0, 31);
    const auto lastOut = int32_t(uint32_t(value) << 1 >> by);
    return (value >> by) + (lastOut & round);
  };
  return {lowering.map(closedOver<int32_t, 2>({Add, 2}, shift), lowering.inputs, x.dtype)};
}

Views lowerTable(Lowering& lowering) {
  const View& x = lowering.input(0);
  const bool direct = x.dtype == DType::Int8;
  require(direct || x.dtype == DType::Int16, "the input is {}, but must be int8 or int16",
          nameOf(x.dtype));
  const Dims given = lowering.attributes.integers("table");
  const size_t count = direct ? 256 : 513;
  require(given.size() == count, "the table has {} entries, but {} needs {}", given.size(),
          nameOf(x.dtype), count);
  const IntegerRange range = rangeOf(x.dtype);
  for (const int64_t entry : given)
    require(entry >= range.min && entry <= range.max, "the table holds {}, which does not fit {}",
            entry, nameOf(x.dtype));
  const std::vector<int32_t> table(given.begin(), given.end());
  if (direct) {
    const auto look = [table](int32_t code) { return table[uint8_t(code + 128)]; };
    return {lowering.map(scalarwise<int32_t, int32_t>({Special}, look), {x}, x.dtype)};
  }
  const auto interpolate = [table](int32_t code) {
    const int entry = uint16_t(code + 32768) >> 7;
    return 128 * table[entry] + (table[entry + 1] - table[entry]) * (code & 127);
  };
  return {lowering.map(scalarwise<int32_t, int32_t>({Special, 2}, interpolate), {x}, DType::Int32)};
}

const RegisterOperators kRescale{{
    {"Rescale",
     "x, multiplier, shift: (x - x_zero_point) multiplier / 2^shift + y_zero_point, rounded, and "
     "saturated to the type `to`",
     {"to", "x_zero_point", "y_zero_point", "double_round"},
     3,
     3,
     lowerRescale},
    {"IntegerAveragePool", "x: the mean of each window, through a fixed-point reciprocal",
     withPoolAttributes({"x_zero_point", "y_zero_point"}), 1, 1, lowerAveragePool},
    {"ArithmeticShift",
     "x, amount: shifted right with its sign; with round, to the nearest",
     {"round"},
     2,
     2,
     lowerArithmeticShift},
    {"Table",
     "x: int8 looked up among 256 entries, or int16 interpolated among 513 and scaled by 128",
     {"table"},
     1,
     1,
     lowerTable},
}};

}  // namespace
}  // namespace smaug
