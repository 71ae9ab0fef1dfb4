#pragma once

#include "core/files.h"
#include "core/graph.h"
#include "smaug/flatbuffer_lists.h"
#include "smaug/tflite/schema_generated.h"

namespace smaug::tflite {

/// Refuses a position outside the list.
template <class T>
const T& entryOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t position,
                 std::string_view what) {
  require(position >= 0 && position < countOf(list), "{} {} is used, but the file has {}", what,
          position, countOf(list));
  return *list->Get(position);
}

/// None for a type that no operator takes.
std::optional<DType> dtypeOf(fb::Type type);

/// A model file whose tables have been verified, and the tensors of its main subgraph.
class File {
 public:
  explicit File(FileBytes bytes);

  const fb::Model& model() const { return *model_; }
  const fb::Subgraph& subgraph() const { return *subgraph_; }
  const fb::Tensor& tensor(int64_t index) const {
    return entryOf(subgraph_->tensors(), index, "tensor");
  }
  std::string nameOf(int64_t index) const;

  /// The scales and zero points that a tensor is given, whatever its type. Null if it has none.
  QuantizationPtr quantizationOf(int64_t index) const;
  /// Only integers of up to 16 bits count as quantised.
  Element elementOf(int64_t index) const;
  TensorType typeOf(int64_t index) const;

  /// Adds the tensor's stored values, which are not read until they are needed.
  ValueId addConstant(Graph& graph, int64_t index) const;

 private:
  FileBytes storedBytes(const fb::Tensor& tensor) const;

  FileBytes bytes_;
  const fb::Model* model_;
  const fb::Subgraph* subgraph_;
};

}  // namespace smaug::tflite
