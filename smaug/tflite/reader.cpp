#include "smaug/tflite/reader.h"

#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/ranges.h>

#include "smaug/reading.h"
#include "smaug/tflite/translation.h"

namespace smaug {
namespace {

using namespace tflite;

const Rule* findRule(fb::Builtin code) {
  static const std::map<fb::Builtin, Rule> kRules = [] {
    std::map<fb::Builtin, Rule> rules;
    for (const auto& family :
         {layerRules(), recurrentRules(), elementwiseRules(), layoutRules(), spatialRules()})
      for (const Rule& rule : family) rules.emplace(rule.code, rule);
    return rules;
  }();
  const auto found = kRules.find(code);
  return found != kRules.end() ? &found->second : nullptr;
}

class Reader {
 public:
  Reader(FileBytes bytes, const LoadOptions& options)
      : file_(std::move(bytes)),
        options_(options),
        values_(countOf(file_.subgraph().tensors()), kAbsent) {}

  Graph read() && {
    const fb::Subgraph& main = file_.subgraph();
    requireNodeCount(countOf(main.operators()));
    refuseWhatIsLacking();
    addInputs();
    for (int64_t index = 0; index < countOf(main.operators()); ++index) addOperator(index);
    require(countOf(main.outputs()) > 0, "the model has no outputs");
    for (const int64_t index : listOf(main.outputs()))
      graph_.addOutput(valueOf(index), file_.nameOf(index));
    for (const auto& [index, state] : states_) graph_.setNextState(state, values_[index]);
    return std::move(graph_);
  }

 private:
  const fb::OperatorCode& codeEntry(const fb::Operator& op) const {
    return entryOf(file_.model().operator_codes(), op.code_index(), "operator code");
  }
  fb::Builtin codeOf(const fb::Operator& op) const {
    return std::max(codeEntry(op).code(), fb::Builtin{codeEntry(op).short_code()});
  }

  void refuseWhatIsLacking() const {
    std::set<std::string> lacking;
    const auto checkTensors = [&](const flatbuffers::Vector<int32_t>* indices) {
      for (const int64_t index : listOf(indices)) {
        if (index == kAbsent) continue;
        const fb::Tensor& tensor = file_.tensor(index);
        if (!dtypeOf(tensor.type()))
          lacking.insert("tensors of type " +
                         nameOr(fb::EnumNameType(tensor.type()), tensor.type()));
        if (tensor.quantization() != nullptr && tensor.quantization()->scheme() != 0)
          lacking.insert("block-wise, multi-axis or custom quantisation");
      }
    };
    checkTensors(file_.subgraph().inputs());
    for (const fb::Operator* entry : entriesOf(file_.subgraph().operators())) {
      const fb::Operator& op = *entry;
      checkTensors(op.inputs());
      checkTensors(op.outputs());
      const fb::Builtin code = codeOf(op);
      const std::string name = nameOr(fb::EnumNameBuiltin(code), code);
      const Rule* rule = findRule(code);
      if (code == fb::Builtin::CUSTOM) {
        lacking.insert(fmt::format("custom operator '{}'",
                                   flatbuffers::GetString(codeEntry(op).custom_name())));
      } else if (rule == nullptr) {
        lacking.insert("operator " + name);
      } else if (!rule->takesCodes && readsCodes(op)) {
        lacking.insert("quantised operator " + name);
      }
    }
    require(lacking.empty(), "not supported: {}", fmt::join(lacking, ", "));
  }

  bool readsCodes(const fb::Operator& op) const {
    if (countOf(op.inputs()) == 0 || op.inputs()->Get(0) == kAbsent) return false;
    const int64_t first = op.inputs()->Get(0);
    return dtypeOf(file_.tensor(first).type()) && file_.elementOf(first).quantization;
  }

  /// A size that the file leaves open is named `batch` if it is the first, else `dim1`, `dim2`, ...
  void addInputs() {
    std::vector<std::string> open;
    for (const int64_t index : listOf(file_.subgraph().inputs())) {
      TensorType type = file_.typeOf(index);
      const Dims signature = listOf(file_.tensor(index).signature());
      for (size_t dim = 0; dim < std::min(signature.size(), type.shape.dims.size()); ++dim) {
        if (signature[dim] >= 0) continue;
        const auto given =
            options_.dims.find(open.emplace_back(dim == 0 ? "batch" : fmt::format("dim{}", dim)));
        if (given != options_.dims.end()) type.shape.dims[dim] = given->second;
      }
      require(values_[index] == kAbsent, "'{}' is listed twice as an input", file_.nameOf(index));
      values_[index] = graph_.addInput(file_.nameOf(index), std::move(type));
    }
    requireKnownDims(options_.dims, open);
  }

  /// A variable starts at the real value zero.
  ValueId addState(int64_t index) {
    const TensorType type = file_.typeOf(index);
    within(fmt::format("the variable '{}'", file_.nameOf(index)),
           [&] { requireRoomForState(graph_, type); });
    const Tensor initial(type);
    if (type.dtype == DType::Int8 && type.quantization)
      std::fill_n(initial.data<int8_t>(), initial.size(),
                  static_cast<int8_t>(type.quantization->zeroPoints[0]));
    return states_[index] = graph_.addState(file_.nameOf(index), initial);
  }

  ValueId valueOf(int64_t index) {
    const fb::Tensor& tensor = file_.tensor(index);
    if (values_[index] == kAbsent)
      values_[index] = tensor.is_variable() ? addState(index) : file_.addConstant(graph_, index);
    return values_[index];
  }

  /// The nodes are named after the operator and its position, as `conv_2d_3`.
  void addOperator(int64_t position) {
    const fb::Operator& op = *file_.subgraph().operators()->Get(position);
    const std::string_view kind = fb::EnumNameBuiltin(codeOf(op));
    Translation translation(file_, op, options_, graph_, evaluator_,
                            boost::to_lower_copy(fmt::format("{}_{}", kind, position)));

    within(fmt::format("operator {} ({})", position, kind), [&] {
      const Dims inputs = listOf(op.inputs()), outputs = listOf(op.outputs());
      for (const int64_t index : inputs)
        translation.inputs.push_back(index == kAbsent ? kAbsent : valueOf(index));
      const Values results = findRule(codeOf(op))->translate(translation);
      require(results.size() == outputs.size(), "it has {} outputs; expected {}", outputs.size(),
              results.size());
      for (size_t i = 0; i < outputs.size(); ++i) {
        const Element declared = file_.elementOf(outputs[i]);
        require(values_[outputs[i]] == kAbsent, "tensor '{}' is written, but has a value already",
                file_.nameOf(outputs[i]));
        values_[outputs[i]] = translation.assume(results[i], declared);
      }
      for (const auto& [input, next] : translation.updates) {
        require(states_.contains(inputs[input]),
                "input {} is a state, but is not marked as a variable", input);
        values_[inputs[input]] = next;
      }
    });
  }

  File file_;
  const LoadOptions& options_;
  Graph graph_;
  Evaluator evaluator_{graph_};
  /// The latest value of each tensor.
  Values values_;
  /// For each variable tensor, its value when a run starts.
  std::map<int64_t, ValueId> states_;
};

}  // namespace

std::vector<std::string> tfliteOperators() {
  std::vector<std::string> names;
  for (const fb::Builtin code : fb::EnumValuesBuiltin())
    if (findRule(code) != nullptr) names.emplace_back(fb::EnumNameBuiltin(code));
  std::ranges::sort(names);
  return names;
}

Graph readTflite(const std::filesystem::path& path, const LoadOptions& options) {
  FileBytes bytes = readFile(path);
  return within(path.string(), [&] { return Reader(std::move(bytes), options).read(); });
}

}  // namespace smaug
