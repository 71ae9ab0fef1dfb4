#include "smaug/tosa/reader.h"

#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "smaug/inputs.h"
#include "smaug/reading.h"
#include "smaug/tosa/translation.h"

namespace smaug {
namespace tosa {
namespace {

using format::Op;

const Rule* ruleFor(Op op) {
  for (const std::span<const Rule> rules : {tensorRules(), elementwiseRules(), layoutRules()}) {
    const auto found = std::ranges::find(rules, op, &Rule::op);
    if (found != rules.end()) return &*found;
  }
  return nullptr;
}

bool givesConstant(const Operation& operation) {
  return operation.op() == Op::CONST || operation.op() == Op::CONST_SHAPE;
}

void requireSupport(const ModelFile& file) {
  std::set<std::string> lacks;
  for (const auto& [name, operand] : file.operands) {
    if (!operand.lack.empty()) lacks.insert(operand.lack);
  }
  for (const auto* ends : {&file.inputs, &file.outputs}) {
    if (std::ranges::any_of(*ends, &Operand::isShape))
      lacks.insert("shapes as the graph's inputs or outputs");
  }
  for (const Operand* input : file.inputs) {
    const Dims& dims = input->type.shape.dims;
    if (!dims.empty() && std::count(dims.begin() + 1, dims.end(), kOpen) > 0)
      lacks.insert("inputs with an unknown size other than the first");
  }
  for (const Operation& operation : file.operations) {
    if (const Rule* rule = ruleFor(operation.op())) {
      const std::string_view ranks = rule->ranks;
      for (size_t i = 0; i < ranks.size() && ranks.size() == operation.inputs.size(); ++i) {
        if (ranks[i] == 'c' && !operation.inputs[i]->isConstant &&
            operation.inputs[i]->lack.empty())
          lacks.insert(fmt::format("{} whose input {} is not a constant", operation.opName(), i));
      }
    } else if (const format::Custom* custom = operation.stored->settings_as_Custom();
               custom && custom->name()) {
      lacks.insert(fmt::format("the custom operator '{}'", custom->name()->string_view()));
    } else if (!givesConstant(operation)) {
      lacks.insert("the operator " + operation.opName());
    }
  }
  require(lacks.empty(), "the model needs what is not supported: {}", fmt::join(lacks, "; "));
}

bool hasOpenBatch(const Operand* input) {
  return input->type.shape.rank() > 0 && input->type.shape[0] == kOpen;
}

/// The first size of inputs that leave it open: as set, else as in the values given, else one.
int64_t batchOf(const ModelFile& file, const LoadOptions& options) {
  std::vector<std::string> open;
  if (std::ranges::any_of(file.inputs, hasOpenBatch)) open.emplace_back("batch");
  requireKnownDims(options.dims, open);
  if (const auto set = options.dims.find("batch"); set != options.dims.end()) {
    require(set->second > 0, "batch is {}, but must be positive", set->second);
    return set->second;
  }
  std::vector<std::string> names;
  for (const Operand* input : file.inputs) names.push_back(input->name);
  const std::vector<Tensor> given = matchInputs(names, options.inputs);
  for (size_t i = 0; i < given.size(); ++i) {
    if (hasOpenBatch(file.inputs[i]) && !given[i].dims().empty())
      return std::max<int64_t>(given[i].dims()[0], 1);
  }
  return 1;
}

class Importer {
 public:
  Graph run(const ModelFile& file, int64_t batch) {
    for (const Operand* input : file.inputs) {
      require(!values_.contains(input), "input '{}' is listed twice", input->name);
      TensorType type = input->type;
      if (hasOpenBatch(input)) type.shape.dims[0] = batch;
      values_[input] = graph_.addInput(input->name, type);
    }
    for (const Operation* operation : file.inDependencyOrder()) {
      within(operation->place(),
             [&] { givesConstant(*operation) ? addConstant(*operation) : add(*operation); });
    }
    require(!file.outputs.empty(), "the graph has no outputs");
    for (const Operand* output : file.outputs) graph_.addOutput(valueOf(*output), output->name);
    return std::move(graph_);
  }

 private:
  ValueId valueOf(const Operand& operand) const {
    const auto found = values_.find(&operand);
    require(found != values_.end(), "nothing gives '{}' its value", operand.name);
    return found->second;
  }

  void addConstant(const Operation& operation) {
    require(operation.inputs.empty() && operation.outputs.size() == 1,
            "it must have no input and one output");
    const Operand& constant = *operation.outputs[0];
    require(constant.isShape == (operation.op() == Op::CONST_SHAPE), "its output must be a {}",
            constant.isShape ? "tensor" : "shape");
    TensorSource data = constant.values();
    values_[&constant] = constant.isShape
                             ? kAbsent
                             : graph_.addConstant(constant.name, constant.type, std::move(data));
  }

  void add(const Operation& operation) {
    const Rule& rule = *ruleFor(operation.op());
    checkSignature(rule, operation);
    std::vector<ValueId> inputs;
    for (const Operand* input : operation.inputs) inputs.push_back(valueOf(*input));
    Translation translation(graph_, operation, std::move(inputs));
    const ValueId result = rule.translate(translation);
    const TensorType &given = graph_.type(result), &declared = translation.result();
    const auto agrees = [](int64_t size, int64_t stated) {
      return size == stated || stated == kOpen;
    };
    require(std::ranges::equal(given.shape.dims, declared.shape.dims, agrees) &&
                given.dtype == declared.dtype,
            "its output is declared as {}, but its inputs give {}", toString(declared),
            toString(given));
    values_[operation.outputs[0]] = result;
  }

  Graph graph_;
  std::unordered_map<const Operand*, ValueId> values_;
};

}  // namespace
}  // namespace tosa

Graph readTosa(const std::filesystem::path& path, const LoadOptions& options) {
  FileBytes bytes = readFile(path);
  return within(path.string(), [&] {
    const tosa::ModelFile file(std::move(bytes));
    tosa::requireSupport(file);
    return tosa::Importer().run(file, tosa::batchOf(file, options));
  });
}

std::vector<std::string> tosaOperators() {
  std::set<std::string> names = {"CONST", "CONST_SHAPE"};
  for (const tosa::format::Op op : tosa::format::EnumValuesOp())
    if (tosa::ruleFor(op) != nullptr) names.insert(tosa::format::EnumNameOp(op));
  return {names.begin(), names.end()};
}

}  // namespace smaug
