#pragma once

#include <map>

#include "core/files.h"
#include "core/tensor.h"
#include "smaug/flatbuffer_lists.h"
#include "smaug/tosa/format_generated.h"

namespace smaug::tosa {

/// A size that the file leaves open, as converters do for the batch and what follows from it.
constexpr int64_t kOpen = -1;

/// The element type that stands for one of the file's, if there is one.
std::optional<DType> dtypeFor(format::Type type);

/// A tensor of the file, or a shape: a vector of int64.
struct Operand {
  std::string name;
  /// Its sizes may be kOpen.
  TensorType type;
  bool isShape = false, isInput = false;
  /// What we lack to hold it, if anything. Its type is then meaningless.
  std::string lack;
  /// The position of the operation that gives it, or -1.
  int producer = -1;
  /// Given by CONST or CONST_SHAPE.
  bool isConstant = false;
  std::shared_ptr<std::byte> data;
  int64_t dataSize = 0;

  /// Refuses too few bytes now, but reads them only when called.
  TensorSource values() const;
};

struct Operation {
  const format::Operator* stored = nullptr;
  std::vector<const Operand*> inputs, outputs;

  format::Op op() const { return stored->op(); }
  /// As the specification calls it.
  std::string opName() const;
  /// For messages: the operator and its result.
  std::string place() const;
};

/// The main block of a verified file, with its names resolved.
class ModelFile {
 public:
  explicit ModelFile(FileBytes bytes);
  ModelFile(const ModelFile&) = delete;

  std::map<std::string, Operand, std::less<>> operands;
  std::vector<const Operand*> inputs, outputs;
  /// In the file's order.
  std::vector<Operation> operations;

  /// Each operation after those that it reads. Refuses a cycle.
  std::vector<const Operation*> inDependencyOrder() const;

 private:
  using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

  Operand& declare(const flatbuffers::String* name, const flatbuffers::Vector<uint8_t>* data);
  void addTensor(const format::Tensor& tensor);
  void addOperation(const format::Operator& stored);
  std::vector<const Operand*> resolve(const Names* names) const;

  FileBytes bytes_;
};

}  // namespace smaug::tosa
