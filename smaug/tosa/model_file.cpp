#include "smaug/tosa/model_file.h"

#include "smaug/dependency_order.h"
#include "smaug/packed.h"
#include "smaug/reading.h"

namespace smaug::tosa {
namespace {

/// The limit of level 8K, and of the reference model at any level.
constexpr size_t kMaxTosaRank = 6;

template <class T>
const T& mainOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, std::string_view kind) {
  const std::vector<const T*> entries = entriesOf(list);
  for (const T* entry : entries) {
    if (entry->name() && entry->name()->string_view() == "main") return *entry;
  }
  require(entries.size() == 1, "there is no {} named 'main'", kind);
  return *entries[0];
}

const format::Model& verifiedModel(const FileBytes& bytes) {
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data.get());
  require(bytes.size >= 8 && format::ModelBufferHasIdentifier(data),
          "this is no TOSA flatbuffer: it lacks the identifier 'TOSA'");
  // Only constants lie beyond the largest flatbuffer.
  const size_t size = std::min<size_t>(bytes.size, FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  const auto damaged = "the file is truncated or damaged";
  // The version comes first, since the tables of other versions would not verify.
  flatbuffers::Verifier verifier(data, size, 64, size / 4 + 1);
  require(verifier.VerifyOffset(0) != 0, "{}", damaged);
  const format::Model& model = *format::GetModel(data);
  const auto& root = reinterpret_cast<const flatbuffers::Table&>(model);
  require(root.VerifyTableStart(verifier) &&
              root.VerifyOffsetRequired(verifier, format::Model::VT_VERSION) &&
              verifier.VerifyTable(model.version()),
          "{}", damaged);
  const format::Version& version = *model.version();
  require(
      version.major_number() == 1,
      "the file has TOSA version {}.{}, but only 1.x is read: write it again with current tools",
      version.major_number(), version.minor_number());
  require(format::VerifyModelBuffer(verifier), "{}", damaged);
  return model;
}

void requireBytes(const TensorType& type, int64_t size) {
  const int64_t needed = packedBytes(type.shape.size(), type.dtype);
  require(size >= needed, "{} needs {} bytes of data, but has {}", toString(type), needed, size);
}

}  // namespace

std::optional<DType> dtypeFor(format::Type type) {
  switch (type) {
    case format::Type::BOOL: return DType::Bool;
    case format::Type::INT4: return DType::Int4;
    case format::Type::INT8: return DType::Int8;
    case format::Type::INT16: return DType::Int16;
    case format::Type::INT32: return DType::Int32;
    case format::Type::INT48: return DType::Int48;
    case format::Type::FP16: return DType::Float16;
    case format::Type::BF16: return DType::BFloat16;
    case format::Type::FP32: return DType::Float32;
    default: return {};
  }
}

TensorSource Operand::values() const {
  within(fmt::format("constant '{}'", name), [&] { requireBytes(type, dataSize); });
  return [type = type, data = data] { return unpackTensor(type, data); };
}

std::string Operation::opName() const { return nameOr(format::EnumNameOp(op()), op()); }

std::string Operation::place() const {
  return outputs.empty() ? opName() : fmt::format("{} '{}'", opName(), outputs[0]->name);
}

ModelFile::ModelFile(FileBytes bytes) : bytes_(std::move(bytes)) {
  const format::Block& block =
      mainOf(mainOf(verifiedModel(bytes_).regions(), "region").blocks(), "block");
  requireNodeCount(countOf(block.operators()));
  for (const format::Tensor* tensor : entriesOf(block.tensors())) addTensor(*tensor);
  for (const format::Shape* shape : entriesOf(block.shapes())) {
    Operand& operand = declare(shape->name(), shape->data());
    operand.type = {{int64_t{shape->count()}}, DType::Int64};
    operand.isShape = true;
  }
  inputs = within("the graph's inputs", [&] { return resolve(block.inputs()); });
  for (const Operand* input : inputs) operands.at(input->name).isInput = true;
  outputs = within("the graph's outputs", [&] { return resolve(block.outputs()); });
  for (const format::Operator* stored : entriesOf(block.operators())) addOperation(*stored);
}

Operand& ModelFile::declare(const flatbuffers::String* name,
                            const flatbuffers::Vector<uint8_t>* data) {
  require(name != nullptr, "a tensor has no name");
  const auto [entry, isNew] = operands.try_emplace(name->str());
  require(isNew, "two tensors are named '{}'", entry->first);
  Operand& operand = entry->second;
  operand.name = entry->first;
  if (data) {
    std::byte* const file = bytes_.data.get();
    operand.data = {bytes_.data, file + (reinterpret_cast<const std::byte*>(data->data()) - file)};
    operand.dataSize = data->size();
  }
  return operand;
}

void ModelFile::addTensor(const format::Tensor& tensor) {
  Operand& operand = declare(tensor.name(), tensor.data());
  if (tensor.offset() > 1) {
    const uint64_t end = bytes_.size;
    require(tensor.offset() <= end && tensor.size() <= end - tensor.offset(),
            "the data of '{}' lies beyond the end of the file", operand.name);
    operand.data = {bytes_.data, bytes_.data.get() + tensor.offset()};
    operand.dataSize = tensor.size();
  }
  const Dims dims = listOf(tensor.dims());
  const std::optional<DType> dtype = dtypeFor(tensor.type());
  if (!dtype) {
    operand.lack = "the type " + nameOr(format::EnumNameType(tensor.type()), tensor.type());
  } else if (tensor.scale_type() != format::Type::UNKNOWN) {
    operand.lack = "block-scaled tensors";
  } else if (tensor.is_variable()) {
    operand.lack = "variables";
  } else if (tensor.is_unranked()) {
    operand.lack = "tensors of unknown rank";
  } else {
    within(fmt::format("tensor '{}'", operand.name), [&] {
      require(dims.size() <= kMaxTosaRank, "it has rank {}, but TOSA allows at most {}",
              dims.size(), kMaxTosaRank);
      require(std::ranges::all_of(dims, [](int64_t size) { return size > 0 || size == kOpen; }),
              "it is {}, but sizes must be positive", toString(dims));
    });
    operand.type = {dims, *dtype};
  }
}

void ModelFile::addOperation(const format::Operator& stored) {
  Operation& operation = operations.emplace_back(Operation{&stored});
  operation.outputs = within(operation.place(), [&] { return resolve(stored.outputs()); });
  operation.inputs = within(operation.place(), [&] { return resolve(stored.inputs()); });
  for (const Operand* output : operation.outputs) {
    Operand& operand = operands.at(output->name);
    if (!operand.lack.empty()) continue;
    require(operand.producer < 0 && !operand.isInput, "tensor '{}' is given its value twice",
            operand.name);
    operand.producer = std::ssize(operations) - 1;
    operand.isConstant = stored.op() == format::Op::CONST || stored.op() == format::Op::CONST_SHAPE;
  }
}

std::vector<const Operand*> ModelFile::resolve(const Names* names) const {
  std::vector<const Operand*> found;
  for (const flatbuffers::String* name : entriesOf(names)) {
    const auto entry = operands.find(name->string_view());
    require(entry != operands.end(), "there is no tensor named '{}'", name->string_view());
    found.push_back(&entry->second);
  }
  return found;
}

std::vector<const Operation*> ModelFile::inDependencyOrder() const {
  std::vector<std::vector<int>> parents(operations.size());
  for (size_t i = 0; i < operations.size(); ++i)
    for (const Operand* input : operations[i].inputs) parents[i].push_back(input->producer);
  const auto describeCycle = [&](int, int parent) {
    return operations[parent].place() + " depends on a cycle in the graph";
  };
  std::vector<const Operation*> order;
  for (const int i : dependencyOrder(parents, describeCycle)) order.push_back(&operations[i]);
  return order;
}

}  // namespace smaug::tosa
