// LSTM and SVDF. Two faults of TFLite's integer LSTM are reproduced here, by changing the weights,
// so that the operator itself computes what is meant.

#include "smaug/tflite/translation.h"

namespace smaug::tflite {
namespace {

constexpr int kOutputGateRecurrent = 8, kFirstPeephole = 9, kHidden = 18, kCell = 19;

/// The 8x8->8 kernel reads the multiplier of the output gate's recurrent product from past the end
/// of an array, and finds one so small that the product adds nothing.
void dropOutputGateRecurrence(Translation& t, Values& operands) {
  const TensorType type = t.type(kOutputGateRecurrent);
  operands[kOutputGateRecurrent] = t.constant(type, [type] { return Tensor(type); });
}

/// The 8x8->16 kernel takes rows to be as long as the output when it adds the peephole term. With
/// a narrower output, the first weights thus repeat over the first cells of all `rows` together.
void narrowPeepholes(Translation& t, Values& operands, bool rowByRow) {
  const Dims recurrent = t.dims(kOutputGateRecurrent, 2);
  const int64_t cells = recurrent[0], outputs = recurrent[1];
  if (outputs >= cells || outputs == 0) return;
  const int64_t rows = rowByRow ? 1 : t.type(kCell).shape.size() / cells;
  for (int position = kFirstPeephole; position < kFirstPeephole + 3; ++position) {
    if (operands[position] == kAbsent || t.dims(position) != Dims{cells}) continue;
    ValueId weights = t.add("Slice", {operands[position]}, {{"starts", 0}, {"ends", outputs}});
    weights = t.add("Tile", {weights}, {{"repeats", rows}});
    weights = t.add("Pad", {weights}, {{"pads", Dims{0, rows * (cells - outputs)}}, {"value", 0}});
    operands[position] = rowByRow ? weights : t.reshape(weights, {rows, cells});
  }
}

const char* activationName(fb::Activation activation) {
  constexpr std::array kNames{"none", "relu", "relu1", "relu6", "tanh"};
  require(size_t(activation) < kNames.size(), "the activation {} is not supported",
          int(activation));
  return kNames[size_t(activation)];
}

template <class Options>
Values addLstm(Translation& t, const Options& options, bool timeMajor) {
  t.input(kCell);
  Values operands = t.inputs;
  Attributes attributes{{"time_major", timeMajor},
                        {"cell_clip", options.cell_clip()},
                        {"projection_clip", options.projection_clip()}};
  std::optional<Element> result;
  if (t.isQuantized()) {
    std::vector<double> scales;
    Dims zeroPoints;
    for (const int64_t index : listOf(t.op.intermediates())) {
      // Only a cell with layer norm needs all of them.
      const QuantizationPtr quantization = t.file.quantizationOf(index);
      scales.push_back(quantization ? quantization->scales[0] : 0);
      zeroPoints.push_back(quantization ? quantization->zeroPoints[0] : 0);
    }
    if (scales.size() == 12) dropOutputGateRecurrence(t, operands);
    if (scales.size() == 5) narrowPeepholes(t, operands, !timeMajor);
    attributes.insert({{"intermediate_scales", scales}, {"intermediate_zero_points", zeroPoints}});
    result = t.result();
  } else {
    attributes.insert({{"activation", activationName(options.activation())},
                       {"asymmetric", options.asymmetric()}});
  }
  const Values outputs = t.addAll("TfLiteLstm", operands, attributes, result);
  t.updates = {{kHidden, outputs[1]}, {kCell, outputs[2]}};
  return {outputs[0]};
}

Values lstm(Translation& t) {
  const auto& options = t.options<fb::Lstm>();
  require(!options.is_basic(), "the basic kernel is not supported; expected the full one");
  t.dims(0, 2);
  return addLstm(t, options, true);
}

Values sequenceLstm(Translation& t) {
  const auto& options = t.options<fb::SequenceLstm>();
  require(!options.is_diagonal(), "diagonal recurrent weights are not supported");
  t.dims(0, 3);
  return addLstm(t, options, options.time_major());
}

Values svdf(Translation& t) {
  const auto& options = t.options<fb::Svdf>();
  const Values outputs =
      t.addAll("Svdf", t.inputs, {{"rank", options.rank()}, {"asymmetric", options.asymmetric()}},
               t.result());
  t.updates = {{4, outputs[1]}};
  // The integer kernel does not apply its activation.
  return {t.isQuantized() ? outputs[0] : t.activate(outputs[0], options.activation())};
}

}  // namespace

std::vector<Rule> recurrentRules() {
  using enum fb::Builtin;
  return {{LSTM, lstm}, {UNIDIRECTIONAL_SEQUENCE_LSTM, sequenceLstm}, {SVDF, svdf}};
}

}  // namespace smaug::tflite
