#pragma once

#include "core/tensor_utils.h"

namespace smaug {

/// Same pads an axis by the field's size less one, whatever the stride. An odd row or column goes
/// on the top or the left.
enum class Padding : uint8_t { Valid, Same };

/// A tensor cut into tiles, which lie in a row-major grid and may overlap.
class TiledTensor {
 public:
  struct Tile {
    NamedTensor tensor;
    /// Where it starts in the whole tensor. For a raw tile: one offset into the storage.
    Dims origin;
  };

  /// Raw tiles are runs of the storage of `whole`; the others are boxes.
  TiledTensor(NamedTensor whole, Shape grid, std::vector<Tile> tiles, bool raw = false);

  const NamedTensor& whole() const { return whole_; }
  bool isRaw() const { return raw_; }
  /// The number of tiles along each dimension.
  const Shape& shape() const { return grid_; }
  int64_t size() const { return std::ssize(tiles_); }
  TensorIndexIterator startIndex() const { return TensorIndexIterator(grid_); }
  const NamedTensor& operator[](int64_t index) const { return tile(index).tensor; }
  const NamedTensor& operator[](const TensorIndexIterator& at) const {
    return (*this)[at.offset()];
  }
  const Dims& origin(int64_t index) const { return tile(index).origin; }

  void copyDataToAllTiles() const;
  /// Copies the tiles back into the whole tensor. Where they overlap, the later one wins.
  void untile() const;

 private:
  const Tile& tile(int64_t index) const;

  NamedTensor whole_;
  Shape grid_;
  std::vector<Tile> tiles_;
  bool raw_;
};

/// The most tiles of a TiledTensor, each of which is a tensor of its own.
constexpr int64_t kMaxTiles = 1 << 22;

// Each generator adds its tiles to `workspace` as "PREFIX:TENSOR/tile:N", replacing any of those
// names. They hold zeros unless `copyData` is set. The last tile on an axis takes what remains.

/// Cuts the storage of `tensor` into runs as long as that of `tileShape`: a 1 x N grid of NC tiles.
TiledTensor generateTiledTensorPerBatchNC(const NamedTensor& tensor, const Shape& tileShape,
                                          Workspace& workspace, std::string_view prefix,
                                          bool copyData = true);

/// Cuts `tensor` into boxes of `tileShape`. If one is enough, it is `tensor` itself.
TiledTensor generateTiledTensor(const NamedTensor& tensor, const Shape& tileShape,
                                Workspace& workspace, std::string_view prefix,
                                bool copyData = false);

/// The same for the input of a sliding window, in NHWC or NCHW. Each window lies in one tile, so
/// neighbours share a halo of field - stride rows or columns; a negative halo skips some. Tiles
/// hold whole windows, and may thus be smaller than `tileShape`. A field of 0 gives plain tiles.
TiledTensor generateTiledTensorWithStrideAndPadding(const NamedTensor& tensor,
                                                    const Shape& tileShape, Workspace& workspace,
                                                    std::string_view prefix, int64_t fieldRows,
                                                    int64_t fieldCols, int64_t rowStride,
                                                    int64_t colStride, Padding paddingType,
                                                    bool copyData = false);

/// The largest size up to `maxTileDim` in which, after `padding`, a window of `weightDim` ends
/// exactly on the last position. `maxTileDim` if not even one window fits.
int64_t computePaddedTileDim(int64_t maxTileDim, int64_t padding, int64_t weightDim,
                             int64_t stride);

/// Copies the tiles' storage into that of `destTensor`, one after another. This is the inverse of
/// generateTiledTensorPerBatchNC; to put boxes back in their places, use TiledTensor::untile.
void flattenTiledTensor(const TiledTensor& tiledTensor, const Tensor& destTensor);

/// The whole tensor's name and shape, the first tile's shape, and the number of tiles.
std::ostream& operator<<(std::ostream& out, const TiledTensor& tiledTensor);

}  // namespace smaug
