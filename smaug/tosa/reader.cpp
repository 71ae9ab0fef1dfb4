#include "smaug/tosa/reader.h"

#include <set>
#include <unordered_map>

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
  std::string listed;
  for (const std::string& lack : lacks) listed += (listed.empty() ? "" : "; ") + lack;
  require(lacks.empty(), "the model needs what is not supported: {}", listed);
}

class Importer {
 public:
  Graph run(const ModelFile& file) {
    for (const Operand* input : file.inputs) {
      require(!values_.contains(input), "input '{}' is listed twice", input->name);
      values_[input] = graph_.addInput(input->name, input->type);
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
    require(given.shape.dims == declared.shape.dims && given.dtype == declared.dtype,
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
    if (!options.dims.empty())
      fail("a TOSA model has no dimension '{}' to set", options.dims.begin()->first);
    const tosa::ModelFile file(std::move(bytes));
    tosa::requireSupport(file);
    return tosa::Importer().run(file);
  });
}

std::vector<std::string> tosaOperators() {
  std::set<std::string> names = {"CONST", "CONST_SHAPE"};
  for (const tosa::format::Op op : tosa::format::EnumValuesOp())
    if (tosa::ruleFor(op) != nullptr) names.insert(tosa::format::EnumNameOp(op));
  return {names.begin(), names.end()};
}

}  // namespace smaug
