#include <set>

#include "core/operator.h"
#include "tests/support/effort.h"
#include "tests/support/node_under_test.h"

namespace smaug {
namespace {

/// Sizes and settings that are mostly small, often alike, and sometimes absurd.
class OddChoices {
 public:
  explicit OddChoices(uint64_t seed) : dice(seed) {}

  Dice dice;

  Dims dims() {
    Dims result(dice.among({0, 1, 1, 2, 2, 3, 4, 4, 6, kMaxRank}));
    for (int64_t& size : result)
      size = dice.among<int64_t>({0, 1, 1, 1, 1, 2, 2, 2, 3, 4, 4, int64_t{1} << 40});
    return result;
  }

  int64_t integer() {
    if (dice.between(0, 9) > 0) return dice.among({-2, -1, 0, 0, 1, 1, 1, 2, 2, 3});
    return dice.among<int64_t>({INT64_MIN, INT64_MAX, int64_t{1} << 32, int64_t{1} << 47, 40});
  }

  DType dtype() {
    return dice.flip() ? DType::Float32 : DType(dice.between(0, int(DType::Float64)));
  }

  Attribute attribute(const std::string& key, int rank) {
    static const std::map<std::string, std::vector<const char*>> kWords{
        {"mode", {"linear", "cubic", "nearest", "reflect", "wrap", "edge", "constant", "CRD"}},
        {"coordinate_transformation_mode", {"align_corners", "tf_crop_and_resize", "asymmetric"}},
        {"nearest_mode", {"floor", "ceil"}},
        {"reduction", {"add", "max", "none"}},
        {"direction", {"LEFT", "RIGHT"}},
        {"approximate", {"tanh"}}};
    static const std::set<std::string> kLists{"shape",  "axes",  "perm",  "split",
                                              "starts", "ends",  "steps", "repeats",
                                              "pads",   "sizes", "scale", "offset"};
    if (key == "to") return nameOf(dtype());
    if (const auto words = kWords.find(key); words != kWords.end())
      return words->second[dice.between(0, words->second.size() - 1)];
    Dims list(dice.among({1, 2, rank, rank, rank, 2 * rank}));
    std::ranges::generate(list, [&] { return integer(); });
    if (key == "scales" || key == "roi") {
      std::vector<double> reals(list.size());
      std::ranges::generate(reals, [&] {
        return dice.among<double>({1, 1, 1, 1, .6, 2, 2, 1e-9, 1e30, -1, NAN});
      });
      return reals;
    }
    return kLists.contains(key) ? Attribute(list) : Attribute(integer());
  }
};

bool isSmall(const Workload& workload) {
  const auto small = [](const Nest& nest) {
    return std::ranges::all_of(nest.axes, [](const Axis& axis) { return axis.extent < 5000; });
  };
  return std::ranges::all_of(workload.buffers, [](const Buffer& b) { return b.size < 5000; }) &&
         std::ranges::all_of(workload.nests, small) &&
         std::ranges::all_of(workload.prologue, small);
}

/// Throws an InputError, or lowers the node and runs it if it is small.
/// Whether the node was small enough to run.
bool tryOddNode(const Operator& op, OddChoices& odd, std::string& description) {
  Graph graph;
  Node node{op.name};
  const TensorType usual{odd.dims(), odd.dtype()};
  const bool indexes = op.name.starts_with("Gather") || op.name.starts_with("Scatter");
  for (int64_t i = 0, count = odd.dice.between(op.minInputs, std::min(op.maxInputs, 5)); i < count;
       ++i) {
    TensorType type = usual;
    if (odd.dice.between(0, 3) == 0) type.shape = odd.dims();
    if (odd.dice.between(0, 7) == 0) type.dtype = odd.dtype();
    if (indexes && i == 1) type.dtype = DType::Int64;
    description += " " + toString(type);
    const bool absent = i > 0 && odd.dice.between(0, 15) == 0;
    node.inputs.push_back(absent ? kAbsent : graph.addInput("x" + std::to_string(i), type));
  }
  for (const std::string& key : op.attributes) {
    if (odd.dice.between(0, 2) > 0) node.attributes[key] = odd.attribute(key, usual.shape.rank());
  }
  for (const ValueId output : graph.addNode(node)) graph.addOutput(output);
  const Workload workload = lower(graph, Fusion::AcrossNodes);
  if (!isSmall(workload)) return false;
  std::vector<Tensor> inputs;
  for (const ValueId input : graph.inputs())
    inputs.push_back(randomTensor(graph.type(input), 1, 0, 1));
  const std::vector<Tensor> outputs = runReference(workload, inputs).outputs;
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_EQ(toString(outputs[i].type()), toString(graph.type(graph.outputs()[i])));
  return true;
}

TEST(Operators, OddNodesRunOrAreRefused) {
  int tried = 0, ran = 0;
  for (const Operator* op : allOperators()) {
    for (int seed = 0; seed < cases(200); ++seed, ++tried) {
      OddChoices odd(seed);
      std::string description = op->name;
      try {
        ran += tryOddNode(*op, odd, description);
      } catch (const InputError&) {
        // The one way in which a node may fail.
      } catch (const std::exception& error) {
        ADD_FAILURE() << description << ", seed " << seed << ": " << error.what();
        break;
      }
    }
  }
  EXPECT_GT(ran, tried / 10) << "nearly all nodes are refused, so no kernel is tested";
}

}  // namespace
}  // namespace smaug
