#include "operators/quantized/gate_math.h"
#include "operators/quantized/lstm.h"
#include "operators/quantized/requantize.h"
#include "operators/quantized/row_sums.h"

namespace smaug {
namespace {

using namespace quantized;

template <class>
using Lane = int32_t;

/// What the two integer forms share: int8 weights and hidden state, and an int16 cell.
class IntegerCell : public LstmCell {
 public:
  IntegerCell(Lowering& lowering, const LstmOperands& operands)
      : lowering_(lowering),
        operands_(operands),
        scales_(lowering.attributes.reals("intermediate_scales")),
        zeroPoints_(lowering.attributes.integers("intermediate_zero_points", Dims(scales_.size()))),
        x_(codesOf(operands.x, DType::Int8, "input")),
        h_(codesOf(operands.hidden, DType::Int8, "hidden state")) {
    lowering.attributes.choice("activation", {"tanh"});
    require(zeroPoints_.size() == scales_.size(),
            "the intermediates have {} scales and {} zero points", scales_.size(),
            zeroPoints_.size());
    const double cellScale = codesOf(operands.cell, DType::Int16, "cell state").scale;
    cellExponent_ = powerOfTwo(cellScale).value_or(0);
    require(cellExponent_ >= -15 && cellExponent_ <= -9,
            "the cell state's scale is {}; expected a power of two from 2^-15 to 2^-9", cellScale);
    cellBound_ = boundOf(operands.cellClip, cellScale, 32767);
    projectionBound_ = boundOf(operands.projectionClip,
                               lowering.result ? Codes::ofResult(lowering).scale : h_.scale, 127);
  }

  void begin(const View& hidden) override { hidden_ = hidden; }

  View complement(const View& forget) override {
    return map(
        DType::Int16, {VectorOp::Add}, [](int32_t f) { return oneMinus(f); }, forget);
  }

  View nextCell(const View& cell, const View& input, const View& forget,
                const View& update) override {
    const auto each = [shift = 30 + cellExponent_](int32_t g, int32_t i, int32_t f, int32_t c) {
      return saturate<int16_t>(shiftedProduct(f, c, 15) + shiftedProduct(i, g, shift));
    };
    return clip(map(DType::Int16, {VectorOp::Multiply, 2}, each, update, input, forget, cell),
                cellBound_);
  }

 protected:
  static Codes codesOf(const View& view, DType dtype, std::string_view what) {
    return within(what, [&] {
      require(view.dtype == dtype, "found {}; expected {}", nameOf(view.dtype), nameOf(dtype));
      return Codes::of(view);
    });
  }
  static float scaleOf(const View& weights, DType dtype = DType::Int8) {
    return static_cast<float>(codesOf(weights, dtype, "weights").scale);
  }

  /// The clip in codes. A clip that rounds to zero is none.
  static int32_t boundOf(float clip, double scale, float most) {
    return static_cast<int32_t>(std::min(clip / float(scale), most));
  }

  Codes intermediate(int position, DType dtype) const {
    return within(fmt::format("intermediate {}", position), [&] {
      return Codes::of(
          Element{dtype, makeQuantization({float(scales_[position])}, {zeroPoints_[position]})});
    });
  }

  /// An element-wise step on integers of up to 32 bits.
  template <class Scalar, class... Views>
  View map(DType dtype, VectorCost cost, Scalar scalar, const Views&... operands) {
    return lowering_.map(elementwise<int32_t, Lane<Views>...>(cost, scalar), {operands...}, dtype);
  }

  View clip(const View& x, int32_t bound) {
    if (bound == 0) return x;
    return map(
        x.dtype, {VectorOp::Add}, [bound](int32_t code) { return clipTo(code, bound); }, x);
  }

  /// The sums of (x - zero point) times the transposed weights, plus an optional bias.
  View sums(const View& x, int32_t zeroPoint, const View& weights, const View& bias = {}) {
    return lowering_.call("MatMul", {x.withQuantization({}), weights.withQuantization({}), bias},
                          {{"trans_b", 1}, {"x_zero_point", zeroPoint}});
  }

  /// The same, as the codes of `y`.
  View product(const View& x, const Codes& codes, const View& weights, const View& bias,
               const Codes& y) {
    const float factor = scaleOf(weights) * float(codes.scale) / float(y.scale);
    return requantize(lowering_, sums(x, codes.zeroPoint, weights, bias), {factor}, 0,
                      Rounding::Double, y);
  }

  /// Sum is the type in which `norm` takes a row's sums, and Mean that of its mean. `inverse` gives
  /// the inverse deviation as a lane, and `apply` the result.
  template <class Sum, class Mean, class Norm, class Inverse, class Apply>
  View normalize(const View& x, const LstmOperands::GateWeights& weights, Norm norm,
                 Inverse inverse, Apply apply) {
    require(weights.bias.dtype == DType::Int32, "a bias is {}; expected int32",
            nameOf(weights.bias.dtype));
    const View total = sumRows<Sum, int32_t>(lowering_, {x}, {VectorOp::Add}, std::identity{});
    const View means = lowering_.map(
        elementwise<Mean, Sum>({VectorOp::Divide}, [norm](Sum sum) { return norm.mean(sum); }),
        {total}, dtypeOf<Mean>());
    const View squares = sumRows<Sum, int32_t>(lowering_, {x}, {VectorOp::Multiply},
                                               [](int32_t code) { return code * code; });
    const View inverses = lowering_.map(elementwise<Sum, Sum, Mean>({VectorOp::Divide, 2}, inverse),
                                        {squares, means}, dtypeOf<Sum>());
    return lowering_.map(
        elementwise<int32_t, int32_t, Mean, Sum, int32_t, int32_t>({VectorOp::Multiply, 3}, apply),
        {x, means, inverses, weights.norm, weights.bias}, DType::Int16);
  }

  Lowering& lowering_;
  const LstmOperands& operands_;
  std::vector<double> scales_;
  Dims zeroPoints_;
  Codes x_, h_;
  int cellExponent_ = 0;
  int32_t cellBound_ = 0, projectionBound_ = 0;
  View hidden_;
};

/// 8x8->16. Intermediates 0 to 3 are the gates before layer norm, and 4 is the cell's output.
class Cell16 : public IntegerCell {
 public:
  Cell16(Lowering& lowering, const LstmOperands& operands)
      : IntegerCell(lowering, operands), m_(intermediate(4, DType::Int8)) {
    if (!operands.projection) return;
    // TFLite gives the projection's input the opposite zero point, and allows for it in the bias.
    m_.zeroPoint = -m_.zeroPoint;
    projectionBias_ =
        sumRows<int32_t, int32_t>(
            lowering, {operands.projection}, {VectorOp::Multiply},
            [zero = m_.zeroPoint](int32_t weight) { return wrappingProduct(-zero, weight); })
            .select(1, 0);
    if (operands.projectionBias)
      projectionBias_ = lowering.call("Add", {projectionBias_, operands.projectionBias});
  }

  View fromInput(Gate gate) override {
    const auto& weights = operands_.gates[gate];
    return product(operands_.x, x_, weights.input, weights.norm ? View{} : weights.bias,
                   gateCodes(gate));
  }

  View gate(Gate gate, const View& fromInput, const View& cell) override {
    const auto& weights = operands_.gates[gate];
    const auto scale = static_cast<float>(gateCodes(gate).scale);
    const Multiplier recurrent =
        Multiplier::of(scaleOf(weights.recurrent) * float(h_.scale) / scale);
    View sum = map(
        DType::Int16, {VectorOp::Multiply},
        [recurrent](int32_t h, int32_t x) { return addScaled<int16_t>(x, h, recurrent); },
        sums(hidden_, h_.zeroPoint, weights.recurrent), fromInput);
    if (weights.peephole) {
      const Multiplier by = Multiplier::of(
          std::ldexp(scaleOf(weights.peephole, DType::Int16), cellExponent_) / scale);
      sum = map(
          DType::Int16, {VectorOp::Multiply, 2},
          [by](int32_t a, int32_t p, int32_t c) { return addScaled<int16_t>(a, p * c, by); }, sum,
          weights.peephole, cell);
    }
    if (weights.norm) sum = layerNorm(sum, weights);
    return map(DType::Int16, {VectorOp::Special},
               gate == kCellGate ? Int16Function::tanh(3) : Int16Function::sigmoid(), sum);
  }

  View output(const View& gate, const View& cell) override {
    const auto each = [tanh = Int16Function::tanh(15 + cellExponent_), zero = m_.zeroPoint,
                       by = Multiplier::of(float(0x1p-30 / m_.scale))](int32_t o, int32_t c) {
      return addScaled<int8_t>(zero, o * tanh(c), by);
    };
    View hidden = map(DType::Int8, {VectorOp::Special, 2}, each, gate, cell);
    if (!operands_.projection) return hidden;
    return clip(product(hidden, {.scale = m_.scale}, operands_.projection, projectionBias_, h_),
                projectionBound_);
  }

 private:
  Codes gateCodes(Gate gate) const {
    const float scale = operands_.gates[gate].norm ? float(scales_[gate]) : 0x1p-12F;
    return Codes::of(Element{DType::Int16, makeQuantization({scale}, {0})});
  }

  View layerNorm(const View& x, const LstmOperands::GateWeights& weights) {
    const float scale = scaleOf(weights.norm, DType::Int16);
    const IntegerLayerNorm norm{x.dims.back(), Multiplier::of(scale),
                                std::max(1, boundOf(10000 * scale, 1, 0x1p30F))};
    require(norm.scale.exponent <= IntegerLayerNorm::kMaxExponent,
            "the layer norm's scale {} is too large", scale);
    return normalize<int64_t, int32_t>(
        x, weights, norm,
        [norm](int64_t squares, int32_t mean) {
          return pack(norm.inverseDeviation(mean, squares));
        },
        [norm](int32_t code, int32_t mean, int64_t inverse, int32_t weight, int32_t bias) {
          return norm(code, mean, unpack(inverse), weight, bias);
        });
  }

  Codes m_;
  View projectionBias_;
};

/// 8x8->8. Each gate has three intermediates: its sum, its input product and its recurrent product.
class Cell8 : public IntegerCell {
 public:
  Cell8(Lowering& lowering, const LstmOperands& operands) : IntegerCell(lowering, operands) {
    const auto& last = operands.gates[kOutputGate];
    require(operands.coupled() && last.norm && operands.projection && !last.peephole &&
                cellExponent_ == -15,
            "an 8x8->8 cell needs coupled gates, layer norm, a projection, no peephole and a cell "
            "scale of 2^-15");
    if (operands.cellClip >= 1) cellBound_ = 0;
  }

  View fromInput(Gate gate) override {
    return product(operands_.x, x_, operands_.gates[gate].input, {},
                   intermediate(3 * gate + 1, DType::Int8));
  }

  View gate(Gate gate, const View& fromInput, const View&) override {
    const auto& weights = operands_.gates[gate];
    const Codes first = intermediate(3 * gate + 1, DType::Int8),
                second = intermediate(3 * gate + 2, DType::Int8);
    const auto scale = static_cast<float>(intermediate(3 * gate, DType::Int16).scale);
    const TwoGateSum add{second.zeroPoint, Multiplier::of(float(second.scale) / scale),
                         first.zeroPoint, Multiplier::of(float(first.scale) / scale)};
    const View sum = map(DType::Int16, {VectorOp::Multiply, 2}, add,
                         product(hidden_, h_, weights.recurrent, {}, second), fromInput);
    const FloatLayerNorm norm(sum.dims.back(), Multiplier::of(scaleOf(weights.norm, DType::Int16)));
    const View normal = normalize<float, float>(
        sum, weights, norm,
        [norm](float squares, float mean) { return norm.inverseDeviation(mean, squares); }, norm);
    const auto activate = [gate](int32_t x) {
      return gate == kCellGate ? tanhInFloat(x, -12) : sigmoidInFloat(x);
    };
    return map(DType::Int16, {VectorOp::Special}, activate, normal);
  }

  View output(const View& gate, const View& cell) override {
    const auto each = [](int32_t o, int32_t c) {
      return shiftedProduct(o, tanhInFloat(c, -15), 15);
    };
    const View hidden = map(DType::Int16, {VectorOp::Special, 2}, each, gate, cell);
    const float factor = scaleOf(operands_.projection) * 0x1p-15F / float(h_.scale);
    return clip(
        requantize(lowering_, sums(hidden, 0, operands_.projection, operands_.projectionBias),
                   {factor}, 0, Rounding::Wide, h_),
        projectionBound_);
  }
};

}  // namespace

std::unique_ptr<LstmCell> makeIntegerCell(Lowering& lowering, const LstmOperands& operands) {
  const size_t count = lowering.attributes.reals("intermediate_scales").size();
  if (count == 12) return std::make_unique<Cell8>(lowering, operands);
  require(count == 5, "the cell has {} intermediates; expected 5 (8x8->16) or 12 (8x8->8)", count);
  return std::make_unique<Cell16>(lowering, operands);
}

}  // namespace smaug
