// TFLite's LSTM: its operands, and the order of its steps. lstm_float.cpp and lstm_integer.cpp
// have the arithmetic.

#include "operators/quantized/lstm.h"

#include "operators/operands.h"

namespace smaug {
namespace {

/// Each step is lowered to nests of its own.
constexpr int64_t kMaxSteps = 1 << 12;

void requireDims(const View& view, const Dims& dims, bool expected, std::string_view what) {
  require(bool(view) == expected, "{}: {}", what,
          expected ? "missing" : "given, but not used by this cell");
  require(!view || view.dims == dims, "{}: found {}; expected {}", what, toString(view.dims),
          toString(dims));
}

/// Weights as a product reads them, so that all steps share one repacked copy.
View storedByColumn(Lowering& lowering, const View& weights) {
  if (!weights || !lowering.isConstant(weights) || lowering.density(weights) < 1) return weights;
  const View copy =
      lowering.allocate({weights.dims[1], weights.dims[0]}, weights.dtype).permute({1, 0});
  lowering.copy(copy, weights);
  return copy.withQuantization(weights.quantization);
}

std::vector<View> lstm(Lowering& lowering) {
  LstmOperands operands(lowering);
  for (auto& gate : operands.gates) gate.recurrent = storedByColumn(lowering, gate.recurrent);
  operands.projection = storedByColumn(lowering, operands.projection);
  const bool isSequence = operands.x.rank() == 3;
  const int timeDim = !isSequence || lowering.attributes.flag("time_major") ? 0 : 1;
  const int64_t steps = isSequence ? operands.x.dims[timeDim] : 1;
  require(steps <= kMaxSteps, "{} steps are more than the limit of {}", steps, kMaxSteps);
  const int64_t batch = operands.x.dims[isSequence ? 1 - timeDim : 0];
  const int64_t cells = operands.gates[kOutputGate].input.dims[0];
  const int64_t outputs = operands.gates[kOutputGate].recurrent.dims[1];
  const auto state = [&](const View& view, int64_t size) {
    require(view.size() == product({batch, size}), "a state is {}; expected {}x{}",
            toString(view.dims), batch, size);
    return lowering.reshape(view, {batch, size});
  };
  View hidden = state(operands.hidden, outputs), cell = state(operands.cell, cells);
  const auto atStep = [&](const View& view, int64_t step) {
    return isSequence ? view.select(timeDim, step) : view;
  };

  const auto form =
      (isFloat(operands.x.dtype) ? makeFloatCell : makeIntegerCell)(lowering, operands);
  std::array<View, kGates> fromInput;
  for (int gate = operands.coupled() ? kForgetGate : kInputGate; gate < kGates; ++gate)
    fromInput[gate] = form->fromInput(Gate(gate));
  Dims dims = operands.x.dims;
  dims.back() = outputs;
  const View y = lowering.allocate(dims, hidden.dtype);
  lowering.unroll(steps, [&](int64_t step) {
    const auto gate = [&](Gate which) {
      return form->gate(which, atStep(fromInput[which], step), cell);
    };
    form->begin(hidden);
    const View forget = gate(kForgetGate);
    const View input = operands.coupled() ? form->complement(forget) : gate(kInputGate);
    const View update = gate(kCellGate);
    cell = form->nextCell(cell, input, forget, update);
    // The output gate's peephole sees the new cell.
    lowering.copy(atStep(y, step), form->output(gate(kOutputGate), cell));
    hidden = atStep(y, step);
  });
  const auto like = [&](const View& view, const View& old) {
    return lowering.reshape(view, old.dims).withQuantization(old.quantization);
  };
  return {y.withQuantization(lowering.result ? lowering.result->quantization
                                             : operands.hidden.quantization),
          like(hidden, operands.hidden), like(cell, operands.cell)};
}

const RegisterOperators kLstm{{
    {"TfLiteLstm",
     "TFLite's 20 or 24 operands, for one step or a sequence: the output, and the next hidden and "
     "cell states",
     {"time_major", "activation", "cell_clip", "projection_clip", "asymmetric",
      "intermediate_scales", "intermediate_zero_points"},
     20,
     24,
     lstm},
}};

}  // namespace

LstmOperands::LstmOperands(const Lowering& lowering)
    : x(lowering.input(0)),
      hidden(lowering.input(18)),
      cell(lowering.input(19)),
      cellClip(static_cast<float>(lowering.attributes.real("cell_clip", 0))),
      projectionClip(static_cast<float>(lowering.attributes.real("projection_clip", 0))) {
  const auto optional = [&](int position) { return lowering.optionalInput(position); };
  constexpr std::array kPeepholes{9, 10, -1, 11};
  for (int gate = 0; gate < kGates; ++gate)
    gates[gate] = {optional(1 + gate), optional(5 + gate),
                   gate == kCellGate ? View{} : optional(kPeepholes[gate]), optional(12 + gate),
                   optional(20 + gate)};
  projection = optional(16);
  projectionBias = optional(17);

  require(cellClip >= 0 && projectionClip >= 0, "the clips are {} and {}; expected 0 or more",
          cellClip, projectionClip);
  require((x.rank() == 2 || x.rank() == 3) && x.size() > 0,
          "the input is {}; expected a step or a sequence", toString(x.dims));
  const GateWeights& last = gates[kOutputGate];
  require(last.recurrent && last.recurrent.rank() == 2 && last.recurrent.size() > 0,
          "the output gate has no matrix of recurrent weights");
  const int64_t cells = last.recurrent.dims[0], outputs = last.recurrent.dims[1];
  constexpr std::array kNames{"input gate", "forget gate", "cell gate", "output gate"};
  for (int gate = 0; gate < kGates; ++gate) {
    const GateWeights& weights = gates[gate];
    const bool used = gate != kInputGate || !coupled();
    within(kNames[gate], [&] {
      requireDims(weights.input, {cells, x.dims.back()}, used, "input weights");
      requireDims(weights.recurrent, {cells, outputs}, used, "recurrent weights");
      requireDims(weights.bias, {cells}, used, "bias");
      requireDims(weights.norm, {cells}, used && last.norm, "layer norm weights");
      // A peephole may differ from sequence to sequence.
      const Dims peephole =
          weights.peephole.rank() == 2 ? Dims{cell.size() / cells, cells} : Dims{cells};
      requireDims(weights.peephole, peephole, used && last.peephole && gate != kCellGate,
                  "peephole");
    });
  }
  requireDims(projection, {outputs, cells}, projection || outputs != cells, "projection");
  requireDims(projectionBias, {outputs}, projection && projectionBias, "projection bias");
}

}  // namespace smaug
