#include "core/tiled_tensor.h"

#include <ostream>

namespace smaug {
namespace {

/// A sliding window along one dimension. The default one gives tiles that do not overlap.
struct Window {
  int64_t field = 1, stride = 1, padBefore = 0, padAfter = 0;
};

Window windowOf(int64_t field, int64_t stride, Padding padding) {
  require(field >= 0 && stride > 0 && std::max(field, stride) <= kMaxElements,
          "the field is {} and the stride {}; expected at least 0 and 1", field, stride);
  if (field == 0) return {};
  if (padding == Padding::Valid) return {field, stride};
  return {field, stride, field / 2, (field - 1) / 2};
}

/// The windows that lie in the first `size` positions after `padding`.
int64_t windowsIn(int64_t size, int64_t padding, int64_t field, int64_t stride) {
  return size + padding < field ? 0 : (size + padding - field) / stride + 1;
}

/// The positions of each tile along a dimension. As the planner does, this cuts the window's
/// outputs, and takes what each piece reaches. The last tile runs to the end if it has the room.
std::vector<Interval> cutAlong(int64_t extent, int64_t tile, const Window& window) {
  if (extent <= tile) return {{0, extent}};
  const auto [field, stride, before, after] = window;
  const int64_t outputs = windowsIn(extent + after, before, field, stride);
  const int64_t each = windowsIn(tile, 0, field, stride);
  require(each > 0, "a tile of {} cannot hold a field of {}", tile, field);
  const Cut cut{{0, outputs}, each, windowsIn(tile, before, field, stride)};
  require(cut.count() <= kMaxTiles, "there would be more than the limit of {} tiles", kMaxTiles);

  const Index index = Index::window(0, stride, 1, 1, before);
  std::vector<Interval> tiles;
  for (int64_t i = 0; i < cut.count(); ++i) {
    Interval& reach = tiles.emplace_back(index.reach(cut[i], {0, field}, extent));
    // The windows that run into the padding at the end need no room for it.
    if (extent - reach.begin <= tile) {
      reach.end = extent;
      break;
    }
  }
  return tiles;
}

NamedTensor addTile(Workspace& workspace, std::string_view prefix, const NamedTensor& whole,
                    size_t number, Shape shape) {
  return workspace.setTensor(fmt::format("{}:{}/tile:{}", prefix, whole.name, number),
                             Tensor({std::move(shape), whole.dtype()}));
}

TiledTensor tileBoxes(const NamedTensor& tensor, const Shape& tileShape,
                      const std::vector<Window>& windows, Workspace& workspace,
                      std::string_view prefix) {
  const int rank = tensor.shape().rank();
  require(tileShape.rank() == rank && tileShape.size() > 0, "cannot cut {} into tiles of {}",
          toString(tensor.dims()), toString(tileShape.dims));
  std::vector<std::vector<Interval>> cuts;
  Shape grid(Dims(rank), tensor.shape().layout);
  for (int dim = 0; dim < rank; ++dim)
    grid.dims[dim] =
        std::ssize(cuts.emplace_back(cutAlong(tensor.dims()[dim], tileShape[dim], windows[dim])));
  require(grid.size() <= kMaxTiles, "there would be more than the limit of {} tiles", kMaxTiles);

  std::vector<TiledTensor::Tile> tiles;
  for (TensorIndexIterator at(grid); !at.end(); ++at) {
    Dims origin;
    Shape shape = tileShape;
    if (shape.layout == Layout::Any) shape.layout = grid.layout;
    for (int dim = 0; dim < rank; ++dim) {
      const Interval along = cuts[dim][at.currentIndex(dim)];
      origin.push_back(along.begin);
      shape.dims[dim] = along.size();
    }
    const bool isWhole = shape.dims == tensor.dims();
    tiles.push_back({isWhole ? tensor : addTile(workspace, prefix, tensor, tiles.size(), shape),
                     std::move(origin)});
  }
  return {tensor, std::move(grid), std::move(tiles)};
}

}  // namespace

TiledTensor::TiledTensor(NamedTensor whole, Shape grid, std::vector<Tile> tiles, bool raw)
    : whole_(std::move(whole)), grid_(std::move(grid)), tiles_(std::move(tiles)), raw_(raw) {
  require(grid_.storageSize() == size(), "{} tiles are given for a grid of {}", size(),
          toString(grid_.dims));
}

const TiledTensor::Tile& TiledTensor::tile(int64_t index) const {
  require(index >= 0 && index < size(), "there is no tile {}: '{}' has {}", index, whole_.name,
          size());
  return tiles_[index];
}

void TiledTensor::copyDataToAllTiles() const {
  for (const auto& [tile, origin] : tiles_) {
    if (tile.data() == whole_.data()) continue;
    if (raw_)
      copyRawTensorData(tile, whole_, 0, origin.at(0), tile.size());
    else
      copyTensorRegion(tile, whole_, Dims(origin.size()), origin, tile.dims());
  }
}

void TiledTensor::untile() const {
  for (const auto& [tile, origin] : tiles_) {
    if (tile.data() == whole_.data()) continue;
    if (raw_)
      copyRawTensorData(whole_, tile, origin.at(0), 0, tile.size());
    else
      copyTensorRegion(whole_, tile, origin, Dims(origin.size()), tile.dims());
  }
}

TiledTensor generateTiledTensorPerBatchNC(const NamedTensor& tensor, const Shape& tileShape,
                                          Workspace& workspace, std::string_view prefix,
                                          bool copyData) {
  return within(tensor.name, [&] {
    require(tileShape.size() > 0, "cannot be cut into tiles of {}", toString(tileShape.dims));
    std::vector<TiledTensor::Tile> tiles;
    for (const Interval run : cutAlong(tensor.shape().storageSize(), tileShape.storageSize(), {})) {
      const Shape shape({1, run.size()}, Layout::NC, tileShape.alignment);
      tiles.push_back({addTile(workspace, prefix, tensor, tiles.size(), shape), {run.begin}});
    }
    const Shape grid({1, std::ssize(tiles)}, Layout::NC);
    TiledTensor tiled(tensor, grid, std::move(tiles), true);
    if (copyData) tiled.copyDataToAllTiles();
    return tiled;
  });
}

TiledTensor generateTiledTensor(const NamedTensor& tensor, const Shape& tileShape,
                                Workspace& workspace, std::string_view prefix, bool copyData) {
  return generateTiledTensorWithStrideAndPadding(tensor, tileShape, workspace, prefix, 0, 0, 1, 1,
                                                 Padding::Valid, copyData);
}

TiledTensor generateTiledTensorWithStrideAndPadding(const NamedTensor& tensor,
                                                    const Shape& tileShape, Workspace& workspace,
                                                    std::string_view prefix, int64_t fieldRows,
                                                    int64_t fieldCols, int64_t rowStride,
                                                    int64_t colStride, Padding paddingType,
                                                    bool copyData) {
  return within(tensor.name, [&] {
    const Shape& shape = tensor.shape();
    std::vector<Window> windows(shape.rank());
    if (fieldRows != 0 || fieldCols != 0) {
      require(shape.rank() == 4 && (shape.layout == Layout::NHWC || shape.layout == Layout::NCHW),
              "a field needs a tensor with the layout NHWC or NCHW");
      const int rows = shape.layout == Layout::NHWC ? 1 : 2;
      windows[rows] = windowOf(fieldRows, rowStride, paddingType);
      windows[rows + 1] = windowOf(fieldCols, colStride, paddingType);
    }
    TiledTensor tiled = tileBoxes(tensor, tileShape, windows, workspace, prefix);
    if (copyData) tiled.copyDataToAllTiles();
    return tiled;
  });
}

int64_t computePaddedTileDim(int64_t maxTileDim, int64_t padding, int64_t weightDim,
                             int64_t stride) {
  require(stride > 0, "the stride is {}; expected at least 1", stride);
  const int64_t windows = windowsIn(maxTileDim, padding, weightDim, stride);
  return windows == 0 ? maxTileDim : (windows - 1) * stride + weightDim - padding;
}

void flattenTiledTensor(const TiledTensor& tiledTensor, const Tensor& destTensor) {
  int64_t offset = 0;
  for (int64_t i = 0; i < tiledTensor.size(); ++i) {
    const Tensor& tile = tiledTensor[i];
    // A raw tile's own padding is no part of the storage that it was cut from.
    const int64_t count = tiledTensor.isRaw() ? tile.size() : tile.shape().storageSize();
    copyRawTensorData(destTensor, tile, offset, 0, count);
    offset += count;
  }
}

std::ostream& operator<<(std::ostream& out, const TiledTensor& tiledTensor) {
  out << tiledTensor.whole().name << ": " << tiledTensor.whole().shape() << " in "
      << tiledTensor.size() << " tiles";
  return tiledTensor.size() == 0 ? out : out << ", the first " << tiledTensor[0].shape();
}

}  // namespace smaug
