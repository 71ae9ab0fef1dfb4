// The products with the input are done for all steps at once. Each step then multiplies the state
// by the same recurrent weights, which the planner can therefore keep on chip.

#include <numeric>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>

#include "core/operator.h"

namespace smaug {
namespace {

/// Each step becomes nests of its own.
constexpr int64_t kMaxSteps = 1 << 16;
/// A gate of this size fills an array by itself. It then gets a product and a buffer of its own, so
/// that some gates' weights can stay on chip where not all fit.
constexpr int64_t kWideGate = 128;

enum Input { kX, kWeights, kRecurrence, kBias, kLengths, kHidden, kCell, kPeepholes };

struct Activation {
  std::string op;
  /// The defaults of the parameters that it takes.
  std::optional<double> alpha, beta;
};

/// The activations of all directions. Each takes the next of the alphas and betas, if it needs one.
std::vector<Activation> readActivations(const Attributes& attributes, const std::string& usual,
                                        int64_t directions) {
  static const std::vector<Activation> kKnown = {{"Relu"},
                                                 {"Tanh"},
                                                 {"Sigmoid"},
                                                 {"Softsign"},
                                                 {"Softplus"},
                                                 {"Elu", 1},
                                                 {"LeakyRelu", 0.01},
                                                 {"Affine", 1, 0},
                                                 {"ScaledTanh", 1, 1},
                                                 {"ThresholdedRelu", 1},
                                                 {"HardSigmoid", 0.2, 0.5}};
  std::vector<std::string> names;
  boost::split(names, attributes.text("activations", directions == 1 ? usual : usual + "," + usual),
               [](char c) { return c == ','; });
  const int64_t expected = directions * (std::ranges::count(usual, ',') + 1);
  require(std::ssize(names) >= expected, "{} activations given; expected {}", names.size(),
          expected);

  const std::vector<double> none, alphas = attributes.reals("activation_alpha", none),
                                  betas = attributes.reals("activation_beta", none);
  auto alpha = alphas.begin(), beta = betas.begin();
  std::vector<Activation> activations;
  for (const std::string& name : names) {
    const auto known =
        std::ranges::find_if(kKnown, [&](const auto& one) { return boost::iequals(one.op, name); });
    require(known != kKnown.end(), "the activation '{}' is unknown", name);
    Activation& activation = activations.emplace_back(*known);
    if (activation.alpha && alpha != alphas.end()) activation.alpha = *alpha++;
    if (activation.beta && beta != betas.end()) activation.beta = *beta++;
  }
  activations.resize(expected);
  return activations;
}

/// The hidden state, then an LSTM's cell state. Each is [batch, size].
using States = std::vector<View>;

/// One direction of a layer: its weights, and the arithmetic that cells are written in.
struct Direction {
  Lowering& lowering;
  int64_t size;
  std::span<const Activation> activations;
  /// The recurrent weights: [size, size] for each gate, or [size, gates x size] for all.
  std::vector<View> recurrence;
  /// These may be false.
  View recurrentBias, peepholes;

  View add(const View& a, const View& b) const { return lowering.call("Add", {a, b}); }
  View sub(const View& a, const View& b) const { return lowering.call("Sub", {a, b}); }
  View mul(const View& a, const View& b) const { return lowering.call("Mul", {a, b}); }
  View number(double value, DType dtype) const {
    return lowering.constant(Tensor::fromValues({{}, dtype}, {&value, 1}));
  }

  /// `count` gates' share of the last dimension.
  View gates(const View& all, int first, int count = 1) const {
    return all.slice(all.rank() - 1, first * size, count * size);
  }

  /// For each of `count` gates: the state's product with its weights, plus its share of `fed`,
  /// unless that is false.
  std::vector<View> recur(const View& state, const View& fed, int first, int count) const {
    const bool apart = recurrence.size() > 1;
    const int together = apart ? 1 : count;
    std::vector<View> sums;
    for (int at = first; at < first + count; at += together) {
      std::vector operands = {state, apart ? recurrence[at] : gates(recurrence[0], at, together)};
      if (recurrentBias) operands.push_back(gates(recurrentBias, at, together));
      View sum = lowering.call("MatMul", operands);
      if (fed) sum = add(sum, gates(fed, at, together));
      for (int i = 0; i < together; ++i) sums.push_back(gates(sum, i));
    }
    return sums;
  }

  View activate(int which, const View& x) const {
    const auto& [op, alpha, beta] = activations[which];
    if (op == "Affine") return add(mul(x, number(*alpha, x.dtype)), number(*beta, x.dtype));
    if (op == "ScaledTanh")
      return mul(lowering.call("Tanh", {mul(x, number(*beta, x.dtype))}), number(*alpha, x.dtype));
    Attributes settings;
    if (alpha) settings["alpha"] = *alpha;
    if (beta) settings["beta"] = *beta;
    return lowering.call(op, {x}, settings);
  }

  /// A gate's activation, after the layer's clipping.
  View gate(int which, const View& x) const {
    if (!lowering.attributes.contains("clip")) return activate(which, x);
    const double bound = lowering.attributes.real("clip");
    return activate(which, lowering.call("Clip", {x}, {{"min", -bound}, {"max", bound}}));
  }
};

/// Each step takes `fed`, the input's product with the weights of all gates, and the states.
States rnnStep(const Direction& d, const View& fed, const States& states) {
  return {d.gate(0, d.recur(states[0], fed, 0, 1)[0])};
}

/// The gates are update, reset and hidden.
States gruStep(const Direction& d, const View& fed, const States& states) {
  const View& hidden = states[0];
  const std::vector<View> sums = d.recur(hidden, fed, 0, 2);
  const View update = d.gate(0, sums[0]), reset = d.gate(0, sums[1]);
  const View recalled = d.lowering.attributes.flag("linear_before_reset")
                            ? d.mul(d.recur(hidden, {}, 2, 1)[0], reset)
                            : d.recur(d.mul(reset, hidden), {}, 2, 1)[0];
  const View candidate = d.gate(1, d.add(recalled, d.gates(fed, 2)));
  return {d.add(candidate, d.mul(d.sub(hidden, candidate), update))};
}

/// The gates are input, output, forget and cell.
States lstmStep(const Direction& d, const View& fed, const States& states) {
  const std::vector<View> sums = d.recur(states[0], fed, 0, 4);
  const auto gate = [&](int which, const View& cell) {
    const View& sum = sums[which];
    return d.gate(0, d.peepholes ? d.add(sum, d.mul(cell, d.gates(d.peepholes, which))) : sum);
  };
  const View input = gate(0, states[1]);
  const View forget = d.lowering.attributes.flag("input_forget")
                          ? d.sub(d.number(1, input.dtype), input)
                          : gate(2, states[1]);
  const View kept = d.mul(forget, states[1]);
  const View cell = d.add(kept, d.mul(input, d.gate(1, sums[3])));
  const View output = gate(1, cell);
  return {d.mul(output, d.activate(2, cell)), cell};
}

struct Cell {
  int gates, states;
  std::string activations;
  States (*step)(const Direction&, const View& fed, const States&);
};

/// A layer whose inputs are checked, and seen with time or direction first whatever the layout.
class Layer {
 public:
  Layer(Lowering& lowering, const Cell& cell) : lowering_(lowering), cell_(cell) {
    const View &x = lowering.input(kX), &recurrence = lowering.input(kRecurrence);
    require(x.rank() == 3 && isFloat(x.dtype), "the input is {}; expected floats of rank 3",
            toString(x.type()));
    require(recurrence.rank() == 3, "the recurrent weights are {}; expected rank 3",
            toString(recurrence.dims));
    dtype_ = x.dtype;
    steps_ = x.dims[batchFirst_ ? 1 : 0];
    batch_ = x.dims[batchFirst_ ? 0 : 1];
    size_ = recurrence.dims[2];
    require(steps_ <= kMaxSteps, "{} steps are more than the limit of {}", steps_, kMaxSteps);
    require(lowering.attributes.integer("hidden_size", size_) == size_,
            "hidden_size differs from the recurrent weights' {}", size_);
    expect(kWeights, "weights", {directions_, cell.gates * size_, x.dims[2]});
    expect(kRecurrence, "recurrent weights", {directions_, cell.gates * size_, size_});
    expect(kBias, "biases", {directions_, size_ * 2 * cell.gates});
    expect(kHidden, "initial hidden states", stateDims());
    expect(kCell, "initial cell states", stateDims());
    expect(kPeepholes, "peepholes", {directions_, 3 * size_});
  }

  std::vector<View> lower() {
    // The slot before each direction's first step holds its initial state. All steps are then
    // alike, and the first is not mistaken for work on constants.
    const View history = lowering_.allocate({steps_ + 2, directions_, batch_, size_}, dtype_);
    const View sequence = history.slice(0, 1, steps_);
    std::vector<View> outputs = {batchFirst_ ? sequence.moveDim(2, 0) : sequence};
    for (int i = 0; i < cell_.states; ++i)
      outputs.push_back(lowering_.allocate(stateDims(), dtype_));
    for (int direction = 0; direction < directions_; ++direction) {
      const States last = run(direction, history.select(1, direction));
      for (int i = 0; i < cell_.states; ++i)
        lowering_.copy(outputs[1 + i].select(batchFirst_ ? 1 : 0, direction), last[i]);
    }
    return outputs;
  }

 private:
  Dims stateDims() const {
    return batchFirst_ ? Dims{batch_, directions_, size_} : Dims{directions_, batch_, size_};
  }

  void expect(Input input, std::string_view what, const Dims& dims) const {
    if (!lowering_.has(input)) return;
    const View& view = lowering_.input(input);
    require(view.dims == dims && view.dtype == dtype_, "the {} are {}; expected {}", what,
            toString(view.type()), toString(TensorType{dims, dtype_}));
  }

  /// One direction's part of an input; false if that is left out.
  View part(int input, int direction, int dim = 0) const {
    return lowering_.has(input) ? lowering_.input(input).select(dim, direction) : View{};
  }

  /// [steps, batch, 1]: whether each sequence is still running. False if all have the full length.
  View running() const {
    if (!lowering_.has(kLengths)) return {};
    const View& lengths = lowering_.input(kLengths);
    require(lengths.dims == Dims{batch_} && !isFloat(lengths.dtype),
            "the lengths are {}; expected {} integers", toString(lengths.type()), batch_);
    std::vector<double> times(steps_);
    std::iota(times.begin(), times.end(), 0);
    const View time =
        lowering_.constant(Tensor::fromValues({{steps_, 1, 1}, lengths.dtype}, times));
    return lowering_.call("Less", {time, lengths.unsqueeze(1)});
  }

  /// Writes the hidden state of each step to `history`, and returns the last states.
  States run(int direction, const View& history) const {
    const size_t each = activations_.size() / directions_;
    Direction d{lowering_, size_, std::span(activations_).subspan(direction * each, each)};
    // Packed once here, and not by the product of each step.
    const View recurrence = part(kRecurrence, direction).permute({1, 0});
    const int together = size_ >= kWideGate ? 1 : cell_.gates;
    for (int at = 0; at < cell_.gates; at += together)
      lowering_.copy(
          d.recurrence.emplace_back(lowering_.allocate({size_, together * size_}, dtype_)),
          d.gates(recurrence, at, together));
    d.peepholes = part(kPeepholes, direction);

    std::vector<View> operands = {lowering_.input(kX), part(kWeights, direction).permute({1, 0})};
    if (const View biases = part(kBias, direction)) {
      const View first = d.gates(biases, 0, cell_.gates);
      const View second = d.gates(biases, cell_.gates, cell_.gates);
      // The reset gate scales the recurrent bias, which therefore cannot join the other.
      if (lowering_.attributes.flag("linear_before_reset")) d.recurrentBias = second;
      operands.push_back(d.recurrentBias ? first : d.add(first, second));
    }
    const View fed = lowering_.call("MatMul", operands);

    const View zero = d.number(0, dtype_).broadcast({batch_, size_}), active = running();
    States states;
    for (int i = 0; i < cell_.states; ++i) {
      const View given = part(kHidden + i, direction, batchFirst_ ? 1 : 0);
      states.push_back(given ? given : zero);
    }
    const bool backwards = order_ == 1 || direction == 1;
    const View start = history.select(0, backwards ? steps_ + 1 : 0);
    lowering_.copy(start, std::exchange(states[0], start));
    lowering_.unroll(steps_, [&](int64_t step) {
      const int64_t time = backwards ? steps_ - 1 - step : step;
      const View output = history.select(0, time + 1);
      const States next = cell_.step(d, fed.select(batchFirst_ ? 1 : 0, time), states);
      if (active) {
        const View now = active.select(0, time);
        lowering_.copy(output, lowering_.call("Where", {now, next[0], zero}));
        for (int i = 0; i < cell_.states; ++i)
          states[i] = lowering_.call("Where", {now, next[i], states[i]});
      } else {
        lowering_.copy(output, next[0]);
        states = next;
        states[0] = output;
      }
    });
    return states;
  }

  Lowering& lowering_;
  const Cell& cell_;
  const bool batchFirst_ = lowering_.attributes.flag("layout");
  const int order_ =
      lowering_.attributes.choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions_ = order_ == 2 ? 2 : 1;
  const std::vector<Activation> activations_ =
      readActivations(lowering_.attributes, cell_.activations, directions_);
  DType dtype_;
  int64_t steps_, batch_, size_;
};

Operator recurrent(std::string name, std::string summary, std::vector<std::string> attributes,
                   int maxInputs, const Cell& cell) {
  attributes.insert(attributes.end(), {"activation_alpha", "activation_beta", "activations", "clip",
                                       "direction", "hidden_size", "layout"});
  const auto lower = [cell](Lowering& lowering) { return Layer(lowering, cell).lower(); };
  return {std::move(name), std::move(summary), std::move(attributes), 3, maxInputs, lower};
}

const RegisterOperators kRecurrent{{
    recurrent("RNN", "x, w, r, [bias], [lengths], [h]: every hidden state, and the last", {}, 6,
              {1, 1, "Tanh", rnnStep}),
    recurrent("GRU", "x, w, r, [bias], [lengths], [h]: every hidden state, and the last",
              {"linear_before_reset"}, 6, {3, 1, "Sigmoid,Tanh", gruStep}),
    recurrent("LSTM",
              "x, w, r, [bias], [lengths], [h], [c], [peepholes]: every hidden state, the last, "
              "and the last cell state",
              {"input_forget"}, 8, {4, 2, "Sigmoid,Tanh,Tanh", lstmStep}),
}};

}  // namespace
}  // namespace smaug
