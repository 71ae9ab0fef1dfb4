#include <fmt/format.h>

#include "smaug/onnx/payloads.h"
#include "smaug/onnx/schema.h"
#include "smaug/onnx/tensors.h"
#include "smaug/reading.h"

namespace smaug::onnx {
namespace {

using namespace ::onnx;

// Fields that are newer than the library's schema.
constexpr int kNodeOverload = 8, kFunctionDefaults = 11, kFunctionOverload = 13;

template <class Message>
std::vector<std::string> newerField(const Message& message, int number) {
  std::vector<std::string> values;
  for (int i = 0; i < message.unknown_fields().field_count(); ++i) {
    const auto& field = message.unknown_fields().field(i);
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      values.push_back(field.length_delimited());
  }
  return values;
}

bool isStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string fullName(const std::string& domain, const std::string& op,
                     const std::vector<std::string>& overload) {
  std::string name = isStandard(domain) ? op : domain + "." + op;
  return overload.empty() || overload[0].empty() ? name : name + ":" + overload[0];
}

template <class Message>
int64_t opsetOf(const Message& message, int64_t fallback) {
  for (const OperatorSetIdProto& opset : message.opset_import())
    if (isStandard(opset.domain())) return opset.version();
  return fallback;
}

PortDef port(const ValueInfoProto& value) {
  const TypeProto::Tensor& type = value.type().tensor_type();
  PortDef result{value.name(), type.elem_type()};
  if (!type.has_shape()) return result;
  auto& dims = result.dims.emplace();
  for (const auto& dim : type.shape().dim()) {
    if (dim.has_dim_value() && dim.dim_value() >= 0) {
      dims.emplace_back(dim.dim_value());
    } else {
      dims.emplace_back(dim.dim_param());
    }
  }
  return result;
}

class Parser {
 public:
  explicit Parser(const std::filesystem::path& path) : Parser(path, readFile(path)) {}

  ModelDef model() {
    auto& proto = *google::protobuf::Arena::CreateMessage<ModelProto>(arena_.get());
    require(proto.ParseFromString(withoutPayloads(bytes_.view())),
            "it is damaged, or not an ONNX model");
    require(proto.has_graph(), "it is truncated, or not an ONNX model: it has no graph");
    require(proto.opset_import_size() > 0, "it is truncated or too old: it names no opset");
    ModelDef result{.graph = graph(proto.graph()), .opset = opsetOf(proto, INT32_MAX)};
    for (const FunctionProto& one : proto.functions())
      result.functions[fullName(one.domain(), one.name(), newerField(one, kFunctionOverload))] =
          within(fmt::format("function '{}'", one.name()),
                 [&] { return function(one, result.opset); });
    return result;
  }

 private:
  Parser(const std::filesystem::path& path, FileBytes bytes)
      : bytes_(std::move(bytes)), tensors_(path, bytes_, arena_) {}

  GraphDef graph(const GraphProto& proto) {
    require(proto.sparse_initializer().empty(), "sparse initializers are not supported");
    GraphDef result;
    for (const ValueInfoProto& input : proto.input()) result.inputs.push_back(port(input));
    for (const ValueInfoProto& output : proto.output()) result.outputs.push_back(port(output));
    for (const TensorProto& tensor : proto.initializer())
      require(result.initializers.emplace(tensor.name(), tensors_.read(tensor)).second,
              "two initializers are named '{}'", tensor.name());
    addNodes(result, proto.node());
    return result;
  }

  FunctionDef function(const FunctionProto& proto, int64_t modelOpset) {
    FunctionDef result;
    result.opset = opsetOf(proto, modelOpset);
    for (const std::string& input : proto.input()) result.body.inputs.push_back({input});
    for (const std::string& output : proto.output()) result.body.outputs.push_back({output});
    for (const std::string& bytes : newerField(proto, kFunctionDefaults)) {
      auto& fallback = *google::protobuf::Arena::CreateMessage<AttributeProto>(arena_.get());
      require(fallback.ParseFromString(bytes), "an attribute's default is damaged");
      result.defaults[fallback.name()] = attribute(fallback);
    }
    addNodes(result.body, proto.node());
    return result;
  }

  void addNodes(GraphDef& target, const google::protobuf::RepeatedPtrField<NodeProto>& nodes) {
    requireNodeCount(nodes.size());
    target.nodes.reserve(nodes.size());
    for (const NodeProto& proto : nodes) {
      NodeDef node{proto.name(),
                   fullName(proto.domain(), proto.op_type(), newerField(proto, kNodeOverload)),
                   {proto.input().begin(), proto.input().end()},
                   {proto.output().begin(), proto.output().end()}};
      if (node.name.empty()) node.name = fmt::format("{}_{}", proto.op_type(), target.nodes.size());
      for (const AttributeProto& one : proto.attribute())
        node.attributes[one.name()] = attribute(one);
      target.nodes.push_back(std::move(node));
    }
    sortNodes(target);
  }

  AttributeDef attribute(const AttributeProto& proto) {
    if (!proto.ref_attr_name().empty()) return {.reference = proto.ref_attr_name()};
    switch (proto.type()) {
      case AttributeProto::FLOAT: return {double{proto.f()}};
      case AttributeProto::INT: return {proto.i()};
      case AttributeProto::STRING: return {proto.s()};
      case AttributeProto::FLOATS:
        return {std::vector<double>(proto.floats().begin(), proto.floats().end())};
      case AttributeProto::INTS: return {Dims(proto.ints().begin(), proto.ints().end())};
      case AttributeProto::STRINGS: return {fmt::to_string(fmt::join(proto.strings(), ","))};
      case AttributeProto::TENSOR:
        return {.tensor = std::make_shared<TensorDef>(tensors_.read(proto.t()))};
      case AttributeProto::GRAPH: return {.graph = std::make_shared<GraphDef>(graph(proto.g()))};
      // No operator of ours takes the other kinds, so one that is given such a value refuses it.
      default: return {AttributeProto::AttributeType_Name(proto.type())};
    }
  }

  std::shared_ptr<google::protobuf::Arena> arena_ = std::make_shared<google::protobuf::Arena>();
  FileBytes bytes_;
  TensorReader tensors_;
};

}  // namespace

ModelDef parseModel(const std::filesystem::path& path) {
  Parser parser(path);
  return within(path.string(), [&] { return parser.model(); });
}

}  // namespace smaug::onnx
