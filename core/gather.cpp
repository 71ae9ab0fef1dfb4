#include "core/lanes.h"
#include "core/nest.h"
#include "core/walk.h"

namespace smaug {
namespace {

/// How far each of `indices` moves in the table, in row-major order.
std::vector<int64_t> distancesOf(const Block& indices, Indirection how) {
  std::vector<std::byte> spare;
  const void* lanes = denseLanes(indices, spare);
  std::vector<int64_t> distances(indices.size());
  visitLane(indices.dtype, [&]<class Lane>() {
    for (size_t i = 0; i < distances.size(); ++i) {
      const auto index = static_cast<int64_t>(static_cast<const Lane*>(lanes)[i]);
      if (index < -how.limit || index >= how.limit)
        fail("index {} is outside a dimension of {}", index, how.limit);
      distances[i] = (index < 0 ? index + how.limit : index) * how.stride;
    }
  });
  return distances;
}

constexpr int kTile = 0, kTable = 1, kIndices = 2;

template <class T>
void moveElements(const Walk<3>& walk, T* tile, T* table, const int64_t* distances, bool toTable) {
  const auto [nearStep, farStep, indexStep] = walk.steps[0];
  const int64_t length = walk.sizes[0];
  const bool wholeRows = walk.steps[0] == Walk<3>::Steps{1, 1, 0};
  for (int64_t plane = 0; plane < walk.planes(); ++plane) {
    const auto offsets = walk.offsetsOf(plane);
    for (int64_t row = 0; row < walk.sizes[1]; ++row) {
      const auto at = [&](int array) { return offsets[array] + row * walk.steps[1][array]; };
      T *near = tile + at(kTile), *far = table + at(kTable);
      const int64_t* distance = distances + at(kIndices);
      if (wholeRows) {
        far += *distance;
        std::copy_n(toTable ? near : far, length, toTable ? far : near);
        continue;
      }
      for (int64_t i = 0; i < length; ++i) {
        T &own = near[i * nearStep], &entry = far[i * farStep + distance[i * indexStep]];
        toTable ? entry = own : own = entry;
      }
    }
  }
}

/// Copies between `tile` and the elements of `table` that `indices` select.
void moveIndirect(const Block& tile, const Block& table, const Block& indices, Indirection how,
                  bool toTable) {
  if (tile.size() == 0) return;
  const std::vector<int64_t> distances = distancesOf(indices, how);
  Walk<3> walk;
  int64_t inside = 1;
  for (int dim = tile.rank - 1; dim >= 0; inside *= indices.dims[dim--])
    walk.addOuter(tile.dims[dim],
                  {tile.strides[dim], table.strides[dim], indices.dims[dim] == 1 ? 0 : inside});
  walk.makePlanar();
  visitWidth(tile.dtype, [&]<class T>() {
    moveElements(walk, tile.as<T>(), table.as<T>(), distances.data(), toTable);
  });
}

}  // namespace

void gatherBlock(const Block& target, const Block& table, const Block& indices, Indirection how) {
  moveIndirect(target, table, indices, how, false);
}

void scatterBlock(const Block& table, const Block& source, const Block& indices, Indirection how) {
  moveIndirect(source, table, indices, how, true);
}

}  // namespace smaug
