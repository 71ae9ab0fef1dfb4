#include "smaug/tflite/sparse.h"

#include <numeric>

namespace smaug::tflite {

SparseLayout::SparseLayout(const fb::Sparsity& sparsity, const Dims& dims) {
  const Dims order = listOf(sparsity.traversal_order()), blocked = listOf(sparsity.block_map());
  const auto rank = std::ssize(dims), count = rank + std::ssize(blocked);
  require(product(dims) > 0 && std::ssize(blocked) <= rank && countOf(sparsity.levels()) == count,
          "its sparsity has {} levels; expected {}", countOf(sparsity.levels()), count);
  Dims all(count);
  std::iota(all.begin(), all.end(), 0);
  require(std::ranges::is_permutation(order, all),
          "its sparsity does not visit each of {} dimensions once", count);

  // The tensor's dimensions in blocks, then those of a block.
  Dims sizes = dims, strides = denseStrides(dims);
  for (const int64_t dim : blocked) {
    const int64_t level = std::ranges::find(order, std::ssize(sizes)) - order.begin();
    const int64_t size = sparsity.levels()->Get(level)->dense_size();
    require(dim >= 0 && dim < rank && size > 0 && sizes[dim] % size == 0,
            "blocks of {} do not divide dimension {} of {}", size, dim, toString(dims));
    sizes.push_back(size);
    strides.push_back(int64_t{strides[dim]});
    sizes[dim] /= size;
    strides[dim] *= size;
  }
  for (int64_t i = 0; i < count; ++i)
    readChildren(levels_.emplace_back(Level{sizes[order[i]], strides[order[i]]}),
                 *sparsity.levels()->Get(i));
}

void SparseLayout::readChildren(Level& level, const fb::Level& stored) {
  if (!stored.is_compressed()) {
    require(stored.dense_size() == level.size,
            "a dense level of its sparsity has size {}; expected {}", stored.dense_size(),
            level.size);
    storedCount_ *= level.size;
    return;
  }
  level.segments = readList(stored.segments_type(), stored.segments());
  level.indices = readList(stored.indices_type(), stored.indices());
  require(std::ssize(level.segments) == storedCount_ + 1 && level.segments.front() == 0 &&
              level.segments.back() == std::ssize(level.indices) &&
              std::ranges::is_sorted(level.segments),
          "its sparsity has {} segments; expected {} that rise from 0 to {}", level.segments.size(),
          storedCount_ + 1, level.indices.size());
  require(std::ssize(level.indices) <= storedCount_ * level.size,
          "its sparsity has more indices than positions");
  for (const int32_t index : level.indices)
    require(index >= 0 && index < level.size,
            "its sparsity has the index {}; expected less than {}", index, level.size);
  storedCount_ = std::ssize(level.indices);
}

std::vector<int32_t> SparseLayout::readList(fb::IndexList kind, const void* list) {
  const auto read = [&]<class T>(const flatbuffers::Vector<T>* values) {
    indexBytes_ += countOf(values) * sizeof(T);
    return listOf<int32_t>(values);
  };
  switch (list != nullptr ? kind : fb::IndexList::NONE) {
    case fb::IndexList::Int32List: return read(static_cast<const fb::Int32List*>(list)->values());
    case fb::IndexList::UInt16List: return read(static_cast<const fb::UInt16List*>(list)->values());
    case fb::IndexList::UInt8List: return read(static_cast<const fb::UInt8List*>(list)->values());
    default: return {};
  }
}

Tensor SparseLayout::expand(const Tensor& values, const TensorType& type) const {
  Tensor whole(type);
  const int64_t width = bytesOf(type.dtype);
  const auto visit = [&](const auto& self, size_t depth, int64_t node, int64_t offset) -> void {
    if (depth == levels_.size()) {
      std::copy_n(values.data() + node * width, width, whole.data() + offset * width);
      return;
    }
    const Level& level = levels_[depth];
    if (level.segments.empty()) {
      for (int64_t i = 0; i < level.size; ++i)
        self(self, depth + 1, node * level.size + i, offset + i * level.stride);
    } else {
      for (int64_t child = level.segments[node]; child < level.segments[node + 1]; ++child)
        self(self, depth + 1, child, offset + level.indices[child] * level.stride);
    }
  };
  visit(visit, 0, 0, 0);
  return whole;
}

}  // namespace smaug::tflite
