#include "smaug/topology/writer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ostream>
#include <unordered_set>

#include <google/protobuf/text_format.h>

#include "core/pending_file.h"
#include "smaug/passes/rewriter.h"
#include "smaug/topology/messages.h"
#include "smaug/topology/params.h"

namespace smaug {
namespace {

namespace proto = topology::proto;

/// The one value that fills `tensor`, if there is one and a double holds it.
std::optional<double> fillingValue(const Tensor& tensor) {
  const int64_t each = bytesOf(tensor.dtype());
  if (tensor.size() == 0 ||
      std::memcmp(tensor.data(), tensor.data() + each, tensor.byteSize() - each) != 0)
    return std::nullopt;
  const double value = Tensor({Dims{}, tensor.dtype()}, tensor.storage()).toDoubles()[0];
  if (isFloat(tensor.dtype()) || std::abs(value) < 0x1p53) return value;
  return std::nullopt;
}

/// A graph as a topology, in which every node and tensor has a name of its own.
class Exporter {
 public:
  explicit Exporter(const Graph& graph) : graph_(graph), edges_(graph.values().size()) {
    // Inputs and layers are what users refer to, so they keep their names where they can.
    for (const ValueId input : graph.inputs()) declare(input, *file_.add_inputs());
    for (const Node& node : graph.nodes()) nameNode(node);
    for (const State& state : graph.states()) declare(state.current, *file_.add_states(), true);

    for (int i = 0; i < file_.nodes_size(); ++i)
      describe(graph.nodes()[i], *file_.mutable_nodes(i));
    for (int i = 0; i < file_.states_size(); ++i)
      refer(graph.states()[i].next, *file_.mutable_states(i)->mutable_next());
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      proto::Edge& output = *file_.add_outputs();
      output.set_name(graph.outputNames()[i]);
      refer(graph.outputs()[i], output);
    }
  }

  /// A line for each entry. The outputs come before the nodes, so a file that is cut short shows.
  std::string text() const {
    google::protobuf::TextFormat::Printer printer;
    printer.SetSingleLineMode(true);
    printer.SetUseShortRepeatedPrimitives(true);
    printer.SetUseUtf8StringEscaping(true);
    const auto print = [&](const google::protobuf::Message& message) {
      std::string line;
      printer.PrintToString(message, &line);
      return line;
    };
    proto::GraphProto header;
    header.set_name(graph_.name);
    std::string text = fmt::format("format: {}\n{}", topology::kFormat, print(header));
    text.back() = '\n';
    const auto section = [&](const char* key, const auto& messages) {
      if (!messages.empty()) text += '\n';
      for (const auto& message : messages) text += fmt::format("{} {{ {}}}\n", key, print(message));
    };
    section("inputs", file_.inputs());
    section("outputs", file_.outputs());
    section("states", file_.states());
    section("nodes", file_.nodes());
    section("constants", file_.constants());
    return text;
  }

  std::vector<std::string> writeParams(std::ostream& out) const {
    topology::ParamWriter writer(out);
    std::vector<std::string> missing;
    for (const ValueId id : stored_) {
      Tensor tensor;
      try {
        tensor = graph_.value(id).data();
      } catch (const InputError& error) {
        writer.writeMissing(edges_[id].name, missing.emplace_back(error.what()));
        continue;
      }
      writer.write(edges_[id].name, tensor);
    }
    return missing;
  }

 private:
  struct Edge {
    std::string name;
    int index = 0;
  };

  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    for (size_t suffix = names_.size(); name.empty() || !names_.insert(name).second; ++suffix)
      name = fmt::format("{}_{}", wanted, suffix);
    return name;
  }

  void nameNode(const Node& node) {
    const std::string name = claim(node.name);
    file_.add_nodes()->set_name(name);
    for (int i = 0; i < std::ssize(node.outputs); ++i) edges_[node.outputs[i]] = {name, i};
  }

  /// Single numbers and the usual initial states go in the text, where they can be read.
  static std::optional<double> inlineValue(const Value& value, bool isState) {
    if (!isState && !(value.isConstant && value.type.shape.size() == 1)) return std::nullopt;
    try {
      return fillingValue(value.data());
    } catch (const InputError&) {
      return std::nullopt;  // The parameter file records the reason.
    }
  }

  void declare(ValueId id, proto::Declaration& declared, bool isState = false) {
    const Value& value = graph_.value(id);
    edges_[id].name = claim(value.name);
    declared.set_name(edges_[id].name);
    declared.mutable_dims()->Add(value.type.shape.dims.begin(), value.type.shape.dims.end());
    topology::writeElement({value.type.dtype, value.type.quantization}, declared);
    if (value.sparsity) {
      declared.mutable_sparsity()->set_stored_bytes(value.sparsity->storedBytes);
      declared.mutable_sparsity()->set_density(value.sparsity->density);
    }
    if (!value.data) return;
    if (const std::optional<double> number = inlineValue(value, isState))
      declared.add_values(*number);
    else
      stored_.push_back(id);
  }

  /// A constant is declared when it is first read.
  const Edge& edgeOf(ValueId id) {
    if (edges_[id].name.empty()) declare(id, *file_.add_constants());
    return edges_[id];
  }

  void refer(ValueId id, proto::Edge& reference) {
    const Edge& edge = edgeOf(id);
    reference.set_node(edge.name);
    if (edge.index != 0) reference.set_index(edge.index);
  }

  void describe(const Node& node, proto::NodeProto& written) {
    written.set_type(node.op);
    for (const ValueId input : node.inputs) {
      const Edge edge = input == kAbsent ? Edge{} : edgeOf(input);
      written.add_parents(edge.name);
      written.add_src_tensors_indices(edge.index);
    }
    if (std::ranges::count(written.src_tensors_indices(), 0) == written.parents_size())
      written.clear_src_tensors_indices();
    topology::writeAttributes(node.attributes, written);
    if (node.result) topology::writeElement(*node.result, *written.mutable_result());
    if (!node.covers.empty() || written.name() != node.name)
      for (const std::string& name : coveredBy(node)) written.add_covers(name);
  }

  const Graph& graph_;
  proto::GraphProto file_;
  /// For each value of the graph.
  std::vector<Edge> edges_;
  std::unordered_set<std::string> names_;
  /// The values that go in the parameter file.
  std::vector<ValueId> stored_;
};

}  // namespace

std::vector<std::string> writeTopology(const Graph& graph, const std::string& prefix,
                                       bool withParams, std::string_view lastLines) {
  const Exporter exporter(graph);
  PendingFile topology(prefix + "_topo.pbtxt",
                       [&](std::ostream& out) { out << exporter.text() << lastLines; });
  std::vector<std::string> missing;
  if (withParams)
    writeFile(prefix + "_params.pb",
              [&](std::ostream& out) { missing = exporter.writeParams(out); });
  topology.commit();
  return missing;
}

std::string topologyText(const Graph& graph) { return Exporter(graph).text(); }

}  // namespace smaug
