#include "smaug/testing/random_cases.h"

#include <random>

namespace smaug::testing {
namespace {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  bool oneIn(int64_t chances) { return between(1, chances) == 1; }
  std::string among(std::initializer_list<const char*> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

Tensor randomValues(const TensorType& type, uint64_t seed) {
  const double most = isFloat(type.dtype) ? 1 : 127;
  return randomTensor(type, seed, -most, most);
}

/// Grows a network of NCHW images.
class NetworkMaker {
 public:
  explicit NetworkMaker(uint64_t seed)
      : dice_(seed), dtype_(dice_.oneIn(2) ? DType::Int8 : DType::Float32) {}

  Graph make(int layers) {
    const Dims dims{dice_.oneIn(4) ? 2 : 1, dice_.between(1, 8), dice_.between(1, 24),
                    dice_.between(1, 13)};
    ValueId x = graph_.addInput("x", {dims, dtype_});
    for (int layer = 0; layer < layers; ++layer) x = addLayer(x);
    graph_.addOutput(x);
    return std::move(graph_);
  }

 private:
  ValueId weights(const Dims& dims) {
    return graph_.addConstant("w", randomValues({dims, dtype_}, dice_.between(0, 1 << 30)));
  }

  /// Integer sums wrap to int8, which keeps every one of their low bits in play.
  ValueId activation(ValueId sums) {
    if (isFloat(dtype_)) return dice_.oneIn(2) ? graph_.add("Tanh", {sums}) : sums;
    return graph_.add("Cast", {sums}, {{"to", "int8"}});
  }

  /// Windows that fit the image once it is padded. With `same`, they keep its size.
  Attributes windows(const Dims& image, Dims& taps, bool same, bool dilated) {
    Dims strides, dilations, pads(4);
    for (int dim = 0; dim < 2; ++dim) {
      taps.push_back(dice_.between(1, 4));
      strides.push_back(same || dice_.oneIn(2) ? 1 : dice_.between(2, 3));
      dilations.push_back(dilated && dice_.oneIn(3) ? dice_.between(2, 3) : 1);
      const int64_t reach = (taps[dim] - 1) * dilations[dim];
      pads[dim] = dice_.between(0, reach + (dilated && !same && dice_.oneIn(6) ? 3 : 0));
      pads[dim + 2] =
          same ? reach - pads[dim]
               : std::max(dice_.between(0, reach), reach + 1 - image[dim + 2] - pads[dim]);
    }
    return {{"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  }

  ValueId convolution(ValueId x, bool same) {
    const Dims image = graph_.dims(x);
    const int64_t groups = dice_.oneIn(4) ? image[1] : 1;
    const int64_t outputs = same ? image[1] : groups * dice_.between(1, groups > 1 ? 2 : 12);
    Dims taps;
    Attributes attributes = windows(image, taps, same, true);
    attributes["group"] = groups;
    std::vector<ValueId> inputs{x, weights({outputs, image[1] / groups, taps[0], taps[1]})};
    if (isFloat(dtype_) && dice_.oneIn(2)) inputs.push_back(weights({outputs}));
    return activation(graph_.add("Conv", inputs, attributes));
  }

  ValueId addLayer(ValueId x) {
    const Dims image = graph_.dims(x);
    switch (dice_.between(0, 10)) {
      case 0: {
        Dims taps;
        Attributes attributes = windows(image, taps, false, false);
        attributes["kernel_shape"] = taps;
        return graph_.add("MaxPool", {x}, attributes);
      }
      case 1: return graph_.add("Max", {convolution(convolution(x, true), true), x});
      case 2:
        return graph_.add("Concat", {x, convolution(x, true)}, {{"axis", dice_.between(1, 2)}});
      case 3:
        return activation(graph_.add("MatMul", {x, weights({image[3], dice_.between(1, 17)})}));
      case 4: {
        const Attributes along{{"axis", dice_.between(1, 3)}};
        return isFloat(dtype_) ? graph_.add("Softmax", {x}, along) : convolution(x, false);
      }
      case 5: {
        const int64_t axis = dice_.between(1, 3);
        const Tensor indices = randomTensor({Dims{dice_.between(1, 9)}, DType::Int32},
                                            dice_.between(0, 999), 0, double(image[axis] - 1));
        return graph_.add("Gather", {x, graph_.addConstant("indices", indices)}, {{"axis", axis}});
      }
      case 6: {
        const ValueId shared = weights({image[3], image[3]});
        return activation(
            graph_.add("MatMul", {activation(graph_.add("MatMul", {x, shared})), shared}));
      }
      default: return convolution(x, false);
    }
  }

  Dice dice_;
  DType dtype_;
  Graph graph_;
};

Tiling randomTiling(const TilingProblem& problem, Dice& dice, int64_t largest) {
  const Nest& nest = problem.nest;
  Tiling tiling = wholeTiling(nest);
  tiling.firstTile = tiling.lastTile = tiling.tile;
  tiling.serpentine = dice.oneIn(2);
  for (int axis = 0; axis < nest.rank(); ++axis) {
    std::swap(tiling.order[axis], tiling.order[dice.between(0, axis)]);
    if (nest.axes[axis].kind == AxisKind::Whole) continue;
    const int64_t most = std::min(tiling.tile[axis], largest);
    const int64_t size = tiling.tile[axis] =
        dice.oneIn(2) ? most : dice.between(ceilDiv(most, 4), most);
    tiling.firstTile[axis] = dice.oneIn(4) ? dice.between(1, most) : size;
    tiling.lastTile[axis] = size + dice.oneIn(6);
    if (nest.axes[axis].kind != AxisKind::Parallel || problem.resident != 0 || dice.oneIn(2))
      continue;
    tiling.splitAxis = axis;
    tiling.cores = static_cast<int>(dice.between(1, problem.machine.cores));
  }
  for (size_t id = 0; id < nest.operands.size(); ++id) {
    Buffering& buffering = tiling.buffering[id];
    buffering.depth = static_cast<int>(dice.between(1, problem.machine.maxBuffers));
    if (!nest.operands[id].isRead() || nest.operands[id].indirection) continue;
    buffering.hold = dice.oneIn(4) ? static_cast<int>(dice.between(0, nest.rank())) : 0;
    buffering.slide = dice.oneIn(2);
  }
  return tiling;
}

}  // namespace

Graph randomNetwork(uint64_t seed, int layers) { return NetworkMaker(seed).make(layers); }

std::vector<Tensor> randomInputs(const Graph& graph, uint64_t seed) {
  std::vector<Tensor> inputs;
  for (const ValueId input : graph.inputs())
    inputs.push_back(randomValues(graph.type(input), seed++));
  return inputs;
}

Hardware randomHardware(uint64_t seed) {
  Dice dice(seed);
  const auto number = [&](int64_t low, int64_t high) {
    return std::to_string(dice.between(low, high));
  };
  Settings settings{{"array.rows", number(1, 8)},
                    {"array.cols", number(1, 8)},
                    {"array.dataflow", dice.among({"ws", "os", "is"})},
                    {"cores", dice.among({"1", "1", "2", "3"})},
                    {"dram.gbps", dice.among({"0.5", "4", "12.8", "100"})},
                    {"dma.buffers", dice.among({"1", "2", "2"})},
                    {"dma.reloads_tiles", dice.oneIn(8) ? "true" : "false"}};
  const std::string preset = dice.among({"edge", "edge", "edge", "smv", "textbook"});
  if (preset == "edge")
    settings.emplace_back("scratchpads.main.size", number(256, dice.oneIn(2) ? 4096 : 16384));
  for (const char* name : {"input", "weight", "output"})
    if (preset != "edge")
      settings.emplace_back(fmt::format("scratchpads.{}.size", name), number(128, 2048));
  settings.emplace_back("host.issue_ns", dice.among({"0", "0", "3", "150"}));
  return Hardware(preset, settings);
}

Strategy randomStrategy(uint64_t seed) {
  return [seed](const TilingProblem& problem) -> std::vector<Tiling> {
    Dice dice(seed);
    for (int64_t tries = 0; tries < 200; ++tries)
      if (Tiling tiling = randomTiling(problem, dice, std::max<int64_t>(32 - tries / 4, 1));
          !whyInvalid(problem, tiling))
        return {tiling};
    return {smallestTiling(problem.nest)};
  };
}

}  // namespace smaug::testing
