#pragma once

#include <array>
#include <memory>

#include "core/lowering.h"

namespace smaug {

enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };
constexpr int kGates = 4;

/// The operands of TfLiteLstm, checked against each other. Those that are left out are false.
struct LstmOperands {
  struct GateWeights {
    View input, recurrent, peephole, bias, norm;
  };

  View x;
  std::array<GateWeights, kGates> gates;
  View projection, projectionBias, hidden, cell;
  float cellClip = 0, projectionClip = 0;

  explicit LstmOperands(const Lowering& lowering);
  /// The input gate is one minus the forget gate.
  bool coupled() const { return !gates[kInputGate].input; }
};

/// The arithmetic of one form of the cell. Each step returns a view with a row for each sequence.
class LstmCell {
 public:
  virtual ~LstmCell() = default;

  /// The product of the gate's weights and the input, for all steps at once.
  virtual View fromInput(Gate gate) = 0;
  /// Begins a step with the last one's output.
  virtual void begin(const View& hidden) = 0;
  virtual View gate(Gate gate, const View& fromInput, const View& cell) = 0;
  virtual View complement(const View& forget) = 0;
  virtual View nextCell(const View& cell, const View& input, const View& forget,
                        const View& update) = 0;
  virtual View output(const View& gate, const View& cell) = 0;
};

/// Float activations, with float or quantised weights.
std::unique_ptr<LstmCell> makeFloatCell(Lowering& lowering, const LstmOperands& operands);
/// int8 activations, with gate products of 16 or 8 bits.
std::unique_ptr<LstmCell> makeIntegerCell(Lowering& lowering, const LstmOperands& operands);

}  // namespace smaug
