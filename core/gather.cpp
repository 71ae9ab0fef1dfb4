#include <cstring>

#include "core/nest.h"
#include "core/walk.h"

namespace smaug {
namespace {

/// Copies between `tile` and the elements of `table` that `indices` select.
void moveIndirect(const Block& tile, const Block& table, const Block& indices, Indirection how,
                  bool toTable) {
  constexpr int kTile = 0, kTable = 1, kIndices = 2;
  if (tile.size() == 0) return;
  Walk<3> walk;
  for (int dim = tile.rank - 1; dim >= 0; --dim)
    walk.addOuter(tile.dims[dim], {tile.strides[dim], table.strides[dim],
                                   indices.dims[dim] == 1 ? 0 : indices.strides[dim]});
  walk.makePlanar();
  const int bytes = bytesOf(tile.dtype), indexBytes = bytesOf(indices.dtype);
  const auto indexAt = [&](int64_t offset) {
    const int64_t index = visitLane(indices.dtype, [&]<class Lane>() {
      Lane lane;
      widen(&lane, indices.data + offset * indexBytes, indices.dtype, 1);
      return static_cast<int64_t>(lane);
    });
    require(index >= -how.limit && index < how.limit, "index {} is outside a dimension of {}",
            index, how.limit);
    return index < 0 ? index + how.limit : index;
  };
  const bool wholeRows = walk.steps[0] == Walk<3>::Steps{1, 1, 0};
  const int64_t run = wholeRows ? walk.sizes[0] : 1;
  for (int64_t plane = 0; plane < walk.planes(); ++plane) {
    const auto offsets = walk.offsetsOf(plane);
    for (int64_t row = 0; row < walk.sizes[1]; ++row) {
      for (int64_t i = 0; i < walk.sizes[0]; i += run) {
        const auto at = [&](int array) {
          return offsets[array] + row * walk.steps[1][array] + i * walk.steps[0][array];
        };
        std::byte* near = tile.data + at(kTile) * bytes;
        std::byte* far = table.data + (at(kTable) + indexAt(at(kIndices)) * how.stride) * bytes;
        std::memcpy(toTable ? far : near, toTable ? near : far, run * bytes);
      }
    }
  }
}

}  // namespace

void gatherBlock(const Block& target, const Block& table, const Block& indices, Indirection how) {
  moveIndirect(target, table, indices, how, false);
}

void scatterBlock(const Block& table, const Block& source, const Block& indices, Indirection how) {
  moveIndirect(source, table, indices, how, true);
}

}  // namespace smaug
