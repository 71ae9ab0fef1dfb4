#pragma once

#include "smaug/tflite/file.h"

namespace smaug::tflite {

/// Where the stored values of a sparse tensor belong. The format is a tree with a level for each
/// dimension and each block dimension; a level is dense, or lists its children as CSR does.
class SparseLayout {
 public:
  /// Refuses a description that does not suit `dims`.
  SparseLayout(const fb::Sparsity& sparsity, const Dims& dims);

  int64_t storedCount() const { return storedCount_; }
  /// The segments and indices, as wide as the file has them.
  int64_t indexBytes() const { return indexBytes_; }
  /// The whole tensor, with zeros where nothing is stored.
  Tensor expand(const Tensor& values, const TensorType& type) const;

 private:
  struct Level {
    int64_t size = 0;
    /// Elements of the whole tensor between one child and the next.
    int64_t stride = 0;
    /// Both are empty for a dense level.
    std::vector<int32_t> segments, indices;
  };

  void readChildren(Level& level, const fb::Level& stored);
  std::vector<int32_t> readList(fb::IndexList kind, const void* list);

  std::vector<Level> levels_;
  int64_t storedCount_ = 1, indexBytes_ = 0;
};

}  // namespace smaug::tflite
