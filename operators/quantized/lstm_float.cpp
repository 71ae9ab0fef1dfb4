#include "operators/operands.h"
#include "operators/quantized/gate_math.h"
#include "operators/quantized/hybrid.h"
#include "operators/quantized/lstm.h"

namespace smaug {
namespace {

class FloatCell : public LstmCell {
 public:
  FloatCell(Lowering& lowering, const LstmOperands& operands)
      : lowering_(lowering),
        operands_(operands),
        hybrid_(!isFloat(operands.gates[kOutputGate].input.dtype)),
        asymmetric_(lowering.attributes.flag("asymmetric")),
        activation_(
            lowering.attributes.choice("activation", {"tanh", "none", "relu", "relu1", "relu6"})),
        x_(prepare(operands.x)) {
    require(operands.hidden.dtype == operands.x.dtype && operands.cell.dtype == operands.x.dtype,
            "the states are {} and {}; expected the input's type", nameOf(operands.hidden.dtype),
            nameOf(operands.cell.dtype));
    for (int gate = 0; gate < kGates; ++gate) {
      const View& peephole = operands.gates[gate].peephole;
      peepholes_[gate] = peephole && hybrid_ ? lowering.call("Dequantize", {peephole}) : peephole;
    }
  }

  View fromInput(Gate gate) override {
    const auto& weights = operands_.gates[gate];
    const View product = times(x_, weights.input);
    return weights.norm ? product : add(product, weights.bias);
  }

  void begin(const View& hidden) override { hidden_ = prepare(hidden); }

  View gate(Gate gate, const View& fromInput, const View& cell) override {
    const auto& weights = operands_.gates[gate];
    View sum = add(times(hidden_, weights.recurrent), fromInput);
    if (weights.peephole) sum = add(sum, multiply(cell, peepholes_[gate]));
    if (weights.norm)
      sum = lowering_.call("LayerNormalization", {sum, weights.norm, weights.bias},
                           {{"axis", -1}, {"epsilon", quantized::kVarianceEpsilon}});
    return gate == kCellGate ? activate(sum) : lowering_.call("Sigmoid", {sum});
  }

  View complement(const View& forget) override {
    const auto each = [](float x) { return quantized::oneMinus(x); };
    return lowering_.map(elementwise<float, float>({VectorOp::Add}, each), {forget}, forget.dtype);
  }

  View nextCell(const View& cell, const View& input, const View& forget,
                const View& update) override {
    const auto each = [](float g, float i, float f, float c) { return f * c + i * g; };
    return clip(
        lowering_.map(elementwise<float, float, float, float, float>({VectorOp::Multiply, 2}, each),
                      {update, input, forget, cell}, cell.dtype),
        operands_.cellClip);
  }

  View output(const View& gate, const View& cell) override {
    View hidden = multiply(gate, activate(cell));
    if (!operands_.projection) return hidden;
    return clip(floatOrHybridProduct(lowering_, hidden, operands_.projection,
                                     operands_.projectionBias, asymmetric_),
                operands_.projectionClip);
  }

 private:
  /// The four gates of a hybrid cell share one quantisation of their input.
  DynamicCodes prepare(const View& x) {
    requireFloatLanes(x.dtype);
    return hybrid_ ? quantizeRows(lowering_, x, asymmetric_) : DynamicCodes{x};
  }
  View times(const DynamicCodes& x, const View& weights) {
    return hybrid_ ? hybridProduct(lowering_, x, weights)
                   : lowering_.call("MatMul", {x.codes, weights}, {{"trans_b", 1}});
  }
  View add(const View& a, const View& b) { return lowering_.call("Add", {a, b}); }
  View multiply(const View& a, const View& b) { return lowering_.call("Mul", {a, b}); }
  View clamp(const View& x, double min, double max) {
    return lowering_.call("Clip", {x}, {{"min", min}, {"max", max}});
  }
  View clip(const View& x, float bound) { return bound > 0 ? clamp(x, -bound, bound) : x; }
  View activate(const View& x) {
    switch (activation_) {
      case 0: return lowering_.call("Tanh", {x});
      case 1: return x;
      case 2: return lowering_.call("Relu", {x});
      case 3: return clamp(x, -1, 1);
      default: return clamp(x, 0, 6);
    }
  }

  Lowering& lowering_;
  const LstmOperands& operands_;
  bool hybrid_, asymmetric_;
  int activation_;
  DynamicCodes x_, hidden_;
  std::array<View, kGates> peepholes_;
};

}  // namespace

std::unique_ptr<LstmCell> makeFloatCell(Lowering& lowering, const LstmOperands& operands) {
  return std::make_unique<FloatCell>(lowering, operands);
}

}  // namespace smaug
