#include "smaug/topology/importer.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "smaug/builder.h"
#include "smaug/reading.h"
#include "smaug/topology/original_operators.h"
#include "smaug/topology/wiring.h"

namespace smaug::topology {
namespace {

using Tensors = google::protobuf::RepeatedPtrField<proto::TensorProto>;

void checkHeader(const proto::GraphProto& file) {
  require(file.format() <= kFormat, "has format {}; this version of smaug reads up to {}",
          file.format(), kFormat);
  require(!file.nodes().empty() || !file.outputs().empty(), "has no nodes; expected a topology");
  if (file.has_backend() && file.backend() != "Reference" && file.backend() != "SMV")
    failUnknown("backend", file.backend(), {"Reference", "SMV"});
  // SMAUG writes these two last, so they show that no node was lost.
  require(file.format() > 0 || (file.has_backend() && file.mem_policy() != 0),
          "is cut short or incomplete: expected `backend` and `mem_policy`, as SMAUG writes, or "
          "`format: {}`",
          kFormat);
}

std::string hostAccessOf(proto::HostMemoryAccessPolicy policy) {
  switch (policy) {
    case proto::AllDma: return "dma";
    case proto::AllAcp: return "coherent";
    case proto::AllAcpWithDmaForWeights: return "coherent_activations";
    default: return "";
  }
}

TensorSource listedValues(const proto::Declaration& declared, const TensorType& type) {
  std::vector<double> values(declared.values().begin(), declared.values().end());
  require(values.size() == 1 || std::ssize(values) == type.shape.size(),
          "has {} values; expected 1, or {} for {}", values.size(), type.shape.size(),
          toString(type));
  for (const double value : values) {
    if (isFloat(type.dtype)) break;
    const auto [min, max] = rangeOf(type.dtype);
    require(value == std::trunc(value) && value >= static_cast<double>(min) &&
                value < static_cast<double>(max) + 1,
            "the value {} is not one of {}", value, nameOf(type.dtype));
  }
  return [values = std::move(values), type] {
    if (values.size() != 1) return Tensor::fromValues(type, values);
    const Tensor filled = Tensor::uninitialized(type);
    Block repeated = filled.block();
    const Tensor one = Tensor::fromValues({Dims{}, type.dtype}, values);
    repeated.data = one.data();
    repeated.strides = {};
    copyBlock(filled.block(), repeated);
    return filled;
  };
}

class Importer {
 public:
  Importer(const proto::GraphProto& file, const ParamFile& params, std::filesystem::path path,
           const std::map<std::string, int64_t>& dims)
      : file_(file),
        params_(params),
        path_(std::move(path)),
        dims_(dims),
        wiring_(file),
        builder_(file.name()),
        graph_(builder_.graph()) {}

  Topology run() {
    declareAll(file_.states(), "state", &Importer::countState);
    declareAll(file_.inputs(), "input", &Importer::addInput);
    declareAll(file_.constants(), "constant", &Importer::addConstant);
    declareAll(file_.states(), "state", &Importer::addState);
    requireKnownDims(dims_, {dimNames_.begin(), dimNames_.end()});

    const std::vector<int> outputNodes = findOutputNodes();
    const std::vector<bool> onlyWeights = wiring_.reachesOnlyWeights(outputNodes);
    for (int i = 0; i < file_.nodes_size(); ++i)
      if (const proto::NodeProto& node = file_.nodes(i); node.op() == proto::Data)
        withinNode(node.name(), "", [&] { addData(node, onlyWeights[i] && wiring_.isRead(i)); });
    for (const int i : wiring_.order())
      if (const proto::NodeProto& node = file_.nodes(i); node.op() != proto::Data)
        withinNode(node.name(), "", [&] { addNode(node); });

    declareAll(file_.states(), "state", &Importer::connectState);
    for (const proto::Edge& edge : file_.outputs())
      within("outputs", [&] { addOutput(edge.node(), edge.index(), edge.name()); });
    if (file_.outputs().empty())
      for (const int sink : outputNodes) addOutputsOf(file_.nodes(sink).name());
    return {builder_.finish(), std::move(records_), hostAccessOf(file_.mem_policy())};
  }

 private:
  void declareAll(const auto& declarations, const char* kind,
                  void (Importer::*add)(const proto::Declaration&)) {
    for (const proto::Declaration& declared : declarations)
      within(fmt::format("{} '{}'", kind, declared.name()), [&] { (this->*add)(declared); });
  }

  std::vector<int> findOutputNodes() const {
    if (file_.outputs().empty()) return wiring_.sinks();
    std::vector<int> nodes;
    for (const proto::Edge& edge : file_.outputs())
      nodes.push_back(within("outputs", [&] { return wiring_.find(edge.node()); }));
    return nodes;
  }

  LaidOut resultOf(const std::string& name, int index) const {
    wiring_.find(name);
    const std::vector<LaidOut>& results = results_.at(name);
    require(index >= 0 && index < std::ssize(results), "reads output {} of '{}', which has {}",
            index, name, results.size());
    return results[index];
  }

  TensorType typeOf(const proto::Declaration& declared) {
    Dims dims(declared.dims().begin(), declared.dims().end());
    require(declared.dim_names().empty() || declared.dim_names_size() == std::ssize(dims),
            "has {} dim_names for {} dims", declared.dim_names_size(), dims.size());
    for (int i = 0; i < declared.dim_names_size(); ++i) {
      const std::string& name = declared.dim_names(i);
      if (name.empty()) continue;
      dimNames_.insert(name);
      if (dims_.contains(name)) dims[i] = dims_.at(name);
    }
    product(dims);
    const Element element = readElement(declared);
    return {std::move(dims), element.dtype, element.quantization};
  }

  /// Null if the values are neither declared, nor stored, nor `needed`.
  TensorSource valuesOf(const proto::Declaration& declared, const TensorType& type, bool needed) {
    require(!declared.values().empty() + declared.has_random() + declared.has_file() <= 1,
            "has more than one of values, random and file");
    if (!declared.values().empty()) return listedValues(declared, type);
    if (declared.has_random())
      return builder_.randomSource(type, declared.random().low(), declared.random().high());
    if (declared.has_file()) {
      const auto file = findExternalFile(path_, declared.file());
      require(file.has_value(), "its file {} is missing",
              (path_.parent_path() / declared.file()).string());
      return rawFileSource(*file, type);
    }
    if (!needed && !params_.contains(declared.name())) return nullptr;
    return params_.source(declared.name(), type);
  }

  void addInput(const proto::Declaration& declared) {
    require(!declared.has_sparsity() && !declared.has_next(), "cannot have sparsity or next");
    const TensorType type = typeOf(declared);
    results_[declared.name()] = {
        {graph_.addInput(declared.name(), type, valuesOf(declared, type, false))}};
  }

  void addConstant(const proto::Declaration& declared) {
    require(!declared.has_next(), "cannot have next");
    const TensorType type = typeOf(declared);
    std::optional<Sparsity> sparsity;
    if (declared.has_sparsity()) {
      sparsity = Sparsity{declared.sparsity().stored_bytes(), declared.sparsity().density()};
      const auto [bytes, density] = *sparsity;
      // Far more than a value and its indices take in any format.
      constexpr int64_t kMostBytesEach = 256;
      require(density >= 0 && density <= 1, "the density is {}; expected 0 to 1", density);
      require(bytes >= (density > 0 ? 1 : 0) && bytes / kMostBytesEach <= type.shape.size(),
              "stored_bytes is {}, which cannot be the size of {}", bytes, toString(type));
    }
    results_[declared.name()] = {
        {graph_.addConstant(declared.name(), type, valuesOf(declared, type, true), sparsity)}};
  }

  /// All states are counted before the first gets its memory.
  void countState(const proto::Declaration& declared) {
    stateElements_ += typeOf(declared).shape.size();
    requireStateElements(stateElements_);
  }

  void addState(const proto::Declaration& declared) {
    require(declared.has_next() && !declared.has_sparsity(), "needs next, and takes no sparsity");
    const TensorType type = typeOf(declared);
    const TensorSource initial = valuesOf(declared, type, false);
    results_[declared.name()] = {
        {graph_.addState(declared.name(), initial ? initial() : Tensor(type))}};
  }

  void connectState(const proto::Declaration& declared) {
    graph_.setNextState(resultOf(declared.name(), 0).value,
                        resultOf(declared.next().node(), declared.next().index()).value);
  }

  void addData(const proto::NodeProto& node, bool isConstant) {
    require(node.parents().empty() && node.input_tensors_size() == 1 && !node.has_type(),
            "a Data node has one of input_tensors, and no parents or type");
    const proto::TensorProto& record = node.input_tensors(0);
    require(record.data_format() <= proto::Uncompressed, "data_format is {}; expected Uncompressed",
            proto::DataStorageFormat_Name(record.data_format()));
    const TensorType stored = readType(record), type{stored.shape.dims, stored.dtype};
    TensorSource values;
    if (isConstant || params_.contains(record.name()))
      values = params_.source(record.name(), stored);
    else if (params_)  // The missing entry is a fault only if the input is not given.
      values = [params = params_, name = record.name(), stored] {
        return params.source(name, stored)();
      };
    const ValueId value = isConstant ? graph_.addConstant(node.name(), type, std::move(values))
                                     : graph_.addInput(node.name(), type, std::move(values));
    std::vector<LaidOut> outputs{{value, stored.shape.layout}};
    reconcile(node.output_tensors(), outputs, "output");
    results_[node.name()] = std::move(outputs);
  }

  void addNode(const proto::NodeProto& node) {
    const auto& indices = node.src_tensors_indices();
    require(indices.empty() || indices.size() == node.parents_size(),
            "has {} src_tensors_indices for {} parents", indices.size(), node.parents_size());
    std::vector<LaidOut> inputs(node.parents_size());
    for (int i = 0; i < node.parents_size(); ++i)
      if (!node.parents(i).empty())
        inputs[i] = resultOf(node.parents(i), indices.empty() ? 0 : indices[i]);
    reconcile(node.input_tensors(), inputs, "input");

    const bool isOriginal = node.op() != proto::UnknownOp;
    require(isOriginal || node.has_type(), "has an unknown operator, or none; expected op or type");
    require(!isOriginal || (!node.has_type() && !node.has_weights() && !node.has_result() &&
                            readAttributes(node).empty()),
            "with op, settings go in params: type, weights, result and attributes cannot be used");
    require(isOriginal || !node.has_params(), "params goes with op; with type, use attributes");
    std::vector<LaidOut> outputs =
        isOriginal ? addOriginalOperator(graph_, node, inputs) : addTypedNode(node, inputs);
    reconcile(node.output_tensors(), outputs, "output");
    results_[node.name()] = std::move(outputs);
  }

  std::vector<LaidOut> addTypedNode(const proto::NodeProto& given,
                                    const std::vector<LaidOut>& inputs) {
    Node node{.op = given.type(),
              .attributes = readAttributes(given),
              .name = given.name(),
              .covers = {given.covers().begin(), given.covers().end()}};
    for (const LaidOut& input : inputs) node.inputs.push_back(input.value);
    if (given.has_result()) node.result = readElement(given.result());
    if (given.has_weights())
      for (const ValueId weight : seededWeights(node, given.weights()))
        node.inputs.push_back(weight);

    std::vector<LaidOut> outputs;
    const bool hasInput = !inputs.empty() && inputs[0].value != kAbsent;
    for (const ValueId value : graph_.addNode(std::move(node))) {
      const bool keepsLayout = hasInput && given.type() != "Transpose" &&
                               graph_.dims(value).size() == graph_.dims(inputs[0].value).size();
      outputs.push_back({value, keepsLayout ? inputs[0].layout : Layout::Any});
    }
    return outputs;
  }

  std::vector<ValueId> seededWeights(const Node& node, const proto::SeededWeights& weights) {
    require(node.inputs.size() == 1 && node.inputs[0] != kAbsent,
            "a node with weights has one parent");
    require(!node.attributes.flag("channels_last") && !node.attributes.flag("trans_b"),
            "weights cannot go with channels_last or trans_b; declare constants instead");
    const ValueId x = node.inputs[0];
    if (node.op == "Conv")
      return builder_.convWeights(x, weights.outputs(),
                                  {weights.kernel().begin(), weights.kernel().end()},
                                  node.attributes.integer("group", 1), weights.bias(), node.name);
    if (node.op == "MatMul")
      return builder_.denseWeights(x, weights.outputs(), weights.bias(), node.name);
    require(node.op == "BatchNormalization",
            "{} cannot have weights; expected Conv, MatMul or BatchNormalization", node.op);
    return builder_.batchNormWeights(x, 1, node.name);
  }

  /// Refuses stated sizes and types that differ from the inferred ones, and takes stated layouts.
  void reconcile(const Tensors& stated, std::vector<LaidOut>& found, const char* side) const {
    require(stated.empty() || stated.size() == std::ssize(found),
            "states {} {}_tensors, but has {}", stated.size(), side, found.size());
    for (int i = 0; i < stated.size(); ++i) {
      if (found[i].value == kAbsent) continue;
      const TensorType& type = graph_.type(found[i].value);
      TensorType claimed = type;
      if (stated[i].has_shape()) claimed.shape = readShape(stated[i].shape());
      if (stated[i].has_data_type()) claimed.dtype = readDType(stated[i]);
      require(claimed.shape.dims == type.shape.dims && claimed.dtype == type.dtype,
              "{} {} is stated as {}, but is {}", side, i, toString(claimed), toString(type));
      if (claimed.shape.layout != Layout::Any) found[i].layout = claimed.shape.layout;
    }
  }

  void addOutputsOf(const std::string& node) {
    for (int index = 0; index < std::ssize(results_.at(node)); ++index) addOutput(node, index, {});
  }

  void addOutput(const std::string& node, int index, std::string name) {
    const LaidOut result = resultOf(node, index);
    if (name.empty()) name = index == 0 ? node : fmt::format("{}:{}", node, index);
    Topology::Record record{name, result.layout};
    const int position = wiring_.find(node);
    if (position >= 0 && index < file_.nodes(position).output_tensors_size()) {
      const proto::TensorProto& stated = file_.nodes(position).output_tensors(index);
      record = {stated.name(), result.layout, stated.shape().alignment()};
    }
    records_.emplace(name, std::move(record));
    graph_.addOutput(result.value, std::move(name));
  }

  const proto::GraphProto& file_;
  const ParamFile& params_;
  const std::filesystem::path path_;
  const std::map<std::string, int64_t>& dims_;
  const Wiring wiring_;
  Builder builder_;
  Graph& graph_;
  std::unordered_map<std::string_view, std::vector<LaidOut>> results_;
  std::set<std::string> dimNames_;
  int64_t stateElements_ = 0;
  std::map<std::string, Topology::Record> records_;
};

}  // namespace

Topology importGraph(const proto::GraphProto& file, const ParamFile& params,
                     const std::filesystem::path& path,
                     const std::map<std::string, int64_t>& dims) {
  checkHeader(file);
  return Importer(file, params, path, dims).run();
}

}  // namespace smaug::topology
