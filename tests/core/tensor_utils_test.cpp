#include "core/tensor_utils.h"

#include <numeric>
#include <sstream>

#include <gmock/gmock.h>

#include "core/tiled_tensor.h"

namespace smaug {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

#define EXPECT_REFUSED(call, words) \
  EXPECT_THAT([&] { call; }, ThrowsMessage<InputError>(HasSubstr(words)))

/// 0, 1, 2, ... in row-major order.
Tensor counting(Shape shape, DType dtype = DType::Int32) {
  std::vector<double> values(shape.size());
  std::iota(values.begin(), values.end(), 0);
  return Tensor::fromValues({std::move(shape), dtype}, values);
}

std::string printed(const auto& thing) { return (std::ostringstream() << thing).str(); }

TEST(Workspace, OwnsTensorsByName) {
  Workspace workspace;
  const NamedTensor& weights = workspace.addTensor("weights", counting({2}));
  workspace.addTensor("bias", {3}, DType::Int8);
  EXPECT_EQ(&workspace.getTensor("weights"), &weights);
  EXPECT_THAT(workspace.getTensor("bias").toIntegers(), ElementsAre(0, 0, 0));
  EXPECT_REFUSED(workspace.addTensor("bias", counting({1})), "already");
  EXPECT_REFUSED(workspace.getTensor("weight"), "did you mean 'weights'");
  workspace.removeTensor("bias");
  EXPECT_THAT(workspace.names(), ElementsAre("weights"));
}

TEST(TensorIndexIterator, StepsOverPadding) {
  Dims offsets;
  for (TensorIndexIterator at(Shape({2, 3}, Layout::NC, 4)); !at.end(); ++at)
    offsets.push_back(at.offset());
  EXPECT_THAT(offsets, ElementsAre(0, 1, 2, 4, 5, 6));
  EXPECT_TRUE(TensorIndexIterator(Shape{2, 0}).end());
}

TEST(CopyTensorRegion, CopiesABoxBetweenAlignmentsInEveryType) {
  for (const DType dtype : {DType::Int8, DType::Int16, DType::Int32, DType::Int64, DType::Float16,
                            DType::BFloat16, DType::Float32, DType::Float64}) {
    const Tensor dest({Shape({2, 3}, Layout::NC, 8), dtype});
    // Rows 1 and 2, columns 2 and 3, of a 3x4 tensor hold 6, 7 and 10, 11.
    copyTensorRegion(dest, counting({3, 4}, dtype), {0, 1}, {1, 2}, {2, 2});
    EXPECT_THAT(dest.toDoubles(), ElementsAre(0, 6, 7, 0, 10, 11)) << nameOf(dtype);
  }
}

TEST(CopyTensorRegion, MayOverlapItself) {
  const Tensor tensor = counting({3, 2});
  copyTensorRegion(tensor, tensor, {1, 0}, {0, 0}, {2, 2});
  EXPECT_THAT(tensor.toIntegers(), ElementsAre(0, 1, 0, 1, 2, 3));
}

TEST(CopyTensorData, RunsAcrossRowsOfDifferentLengths) {
  const Tensor dest({Shape({2, 4}, Layout::NC, 8), DType::Int32});
  copyTensorData(dest, counting(Shape({3, 1, 3}, Layout::NTC, 4)), {0, 2}, {0, 0, 1}, 5);
  EXPECT_THAT(dest.toIntegers(), ElementsAre(0, 0, 1, 2, 3, 4, 5, 0));
}

TEST(CopyRawTensorData, TakesThePaddingToo) {
  // Stored as 0 1 2 _ 3 4 5 _.
  const Tensor dest({{5}, DType::Int32});
  copyRawTensorData(dest, counting(Shape({2, 3}, Layout::NC, 4)), 1, 2, 4);
  EXPECT_THAT(dest.toIntegers(), ElementsAre(0, 2, 0, 3, 4));
}

TEST(Copies, RefuseToLeaveATensor) {
  const Tensor a = counting({2, 3}), b = counting({2, 3});
  EXPECT_REFUSED(copyTensorRegion(a, b, {1, 0}, {0, 0}, {2, 3}), "does not lie in");
  EXPECT_REFUSED(copyTensorRegion(a, b, {0, 0}, {0, -1}, {1, 1}), "does not lie in");
  EXPECT_REFUSED(copyTensorRegion(a, b, {0}, {0}, {1}), "does not lie in");
  EXPECT_REFUSED(copyTensorData(a, b, {1, 0}, {0, 0}, 4), "do not lie in");
  EXPECT_REFUSED(copyRawTensorData(a, b, 0, 1, INT64_MAX), "do not lie in");
  EXPECT_REFUSED(copyRawTensorData(a, counting({6}, DType::Int8), 0, 0, 1), "types differ");
}

TEST(ConcatTensors, JoinsAlongThePaddedDimension) {
  Workspace workspace;
  const NamedTensor& a = workspace.addTensor("a", counting(Shape({2, 3}, Layout::NC, 8)));
  const NamedTensor& b = workspace.addTensor("b", counting({2, 1}));
  const NamedTensor& joined = concatTensors({a, b}, 1, workspace);
  EXPECT_EQ(&joined, &workspace.getTensor("a-b"));
  EXPECT_EQ(joined.shape(), Shape({2, 4}, Layout::NC, 8));
  EXPECT_THAT(joined.toIntegers(), ElementsAre(0, 1, 2, 0, 3, 4, 5, 1));
  EXPECT_REFUSED(concatTensors({a, b}, 0, workspace), "cannot join 'b'");
}

TEST(Printing, ShowsValuesAndNoPadding) {
  const Shape shape({2, 2, 2}, Layout::NTC, 8);
  EXPECT_EQ(printed(shape), "(2, 2, 2)");
  EXPECT_EQ(printed(++TensorIndexIterator(shape)), "( 0 0 1 )");
  EXPECT_EQ(printed(counting(shape, DType::Int8)),
            "int8[2x2x2]\n[[[0 1]\n  [2 3]]\n [[4 5]\n  [6 7]]]\n");
  const double half = 0.5;
  EXPECT_EQ(printed(NamedTensor{Tensor::fromValues({Dims{}, DType::Float16}, {&half, 1}), "h"}),
            "h: fp16[scalar]\n0.5\n");
}

class Tiles : public ::testing::Test {
 protected:
  using Spans = std::vector<std::pair<int64_t, int64_t>>;

  /// The first row and the number of rows of each tile of a one-column image.
  Spans rowTiles(int64_t rows, int64_t tile, int64_t field, int64_t stride, Padding padding) {
    const NamedTensor& image =
        workspace.setTensor("image", counting(Shape({1, rows, 1, 1}, Layout::NHWC)));
    const TiledTensor tiled = generateTiledTensorWithStrideAndPadding(
        image, {1, tile, 1, 1}, workspace, "op", field, 0, stride, 1, padding, true);
    Spans spans;
    for (int64_t i = 0; i < tiled.size(); ++i) {
      spans.emplace_back(tiled.origin(i)[1], tiled[i].dims()[1]);
      EXPECT_EQ(tiled[i].toIntegers().front(), tiled.origin(i)[1]);
    }
    return spans;
  }

  Workspace workspace;
};

TEST_F(Tiles, PlainTilesLeaveTheRemainderToTheLast) {
  const NamedTensor& whole = workspace.addTensor("x", counting(Shape({3, 5}, Layout::NC, 8)));
  const TiledTensor tiled =
      generateTiledTensor(whole, Shape({2, 3}, Layout::NC, 4), workspace, "fc", true);
  EXPECT_EQ(printed(tiled), "x: (3, 5) in 4 tiles, the first (2, 3)");
  EXPECT_EQ(tiled.shape().dims, (Dims{2, 2}));
  EXPECT_EQ(tiled[1].shape(), Shape({2, 2}, Layout::NC, 4));
  EXPECT_THAT(tiled[1].toIntegers(), ElementsAre(3, 4, 8, 9));
  EXPECT_THAT(workspace.getTensor("fc:x/tile:3").toIntegers(), ElementsAre(13, 14));

  tiled[3].data<int32_t>()[1] = -1;
  tiled.untile();
  EXPECT_EQ(whole.toIntegers().back(), -1);
}

TEST_F(Tiles, OneTileIsTheTensorItself) {
  const NamedTensor& whole = workspace.addTensor("x", counting({3, 5}));
  EXPECT_EQ(generateTiledTensor(whole, {4, 5}, workspace, "op", true)[0].data(), whole.data());
  EXPECT_EQ(workspace.size(), 1);
}

TEST_F(Tiles, NeighboursShareAHalo) {
  // The halo is 3 - 1 = 2 rows, so tiles of 8 start 6 apart.
  EXPECT_EQ(rowTiles(32, 8, 3, 1, Padding::Same),
            (Spans{{0, 8}, {6, 8}, {12, 8}, {18, 8}, {24, 8}}));
  EXPECT_EQ(rowTiles(16, 8, 3, 1, Padding::Valid), (Spans{{0, 8}, {6, 8}, {12, 4}}));
}

TEST_F(Tiles, TheFirstTileIsTrimmedForThePadding) {
  // With one row of padding, 9 rows hold 4 windows of 3, 2 apart, which end after 3 + 3 x 2 - 1 = 8
  // rows. The halo is 1.
  EXPECT_EQ(computePaddedTileDim(9, 1, 3, 2), 8);
  EXPECT_EQ(rowTiles(20, 9, 3, 2, Padding::Same), (Spans{{0, 8}, {7, 9}, {15, 5}}));
  // An even field has 2 rows of padding on top and 1 below: windows start at rows -2, 1, 4, 7, 10.
  EXPECT_EQ(computePaddedTileDim(7, 2, 4, 3), 5);
  EXPECT_EQ(rowTiles(13, 7, 4, 3, Padding::Same), (Spans{{0, 5}, {4, 7}, {10, 3}}));
}

TEST_F(Tiles, ANegativeHaloSkipsRows) {
  // Windows of 1, 3 apart, read rows 0, 3 | 6, 9 | 12.
  EXPECT_EQ(rowTiles(14, 4, 1, 3, Padding::Valid), (Spans{{0, 4}, {6, 4}, {12, 2}}));
}

TEST_F(Tiles, EachTileStartsOnAWindowAndAllWindowsAreHeld) {
  for (int64_t field = 1; field <= 5; ++field) {
    for (int64_t stride = 1; stride <= 4; ++stride) {
      for (int64_t tile = field; tile <= 9; ++tile) {
        for (const Padding padding : {Padding::Valid, Padding::Same}) {
          constexpr int64_t kRows = 17;
          const int64_t total = padding == Padding::Same ? field - 1 : 0, top = (total + 1) / 2;
          const Spans spans = rowTiles(kRows, tile, field, stride, padding);
          int64_t start = -top;
          for (const auto& [first, rows] : spans) {
            EXPECT_LE(rows, tile);
            EXPECT_EQ(first, std::max<int64_t>(start, 0));
            while (start + field <= kRows + total - top &&
                   std::min(start + field, kRows) <= first + rows)
              start += stride;
          }
          EXPECT_GT(start + field, kRows + total - top) << field << ' ' << stride << ' ' << tile;
        }
      }
    }
  }
}

TEST_F(Tiles, TheLayoutSaysWhichDimensionsHaveHalos) {
  const auto grid = [&](Layout layout) {
    const NamedTensor& x = workspace.setTensor("x", counting(Shape({1, 8, 8, 8}, layout)));
    return generateTiledTensorWithStrideAndPadding(x, {1, 4, 4, 4}, workspace, "op", 3, 2, 1, 1,
                                                   Padding::Valid)
        .shape()
        .dims;
  };
  // Rows: 6 windows, 2 in a tile. Columns: 7 windows, 3 in a tile. Channels: 8 / 4.
  EXPECT_EQ(grid(Layout::NHWC), (Dims{1, 3, 3, 2}));
  EXPECT_EQ(grid(Layout::NCHW), (Dims{1, 2, 3, 3}));
  EXPECT_REFUSED(grid(Layout::Any), "NHWC or NCHW");
}

TEST_F(Tiles, ImpossibleTilesAreRefused) {
  EXPECT_REFUSED(rowTiles(8, 2, 3, 1, Padding::Valid), "a tile of 2 cannot hold a field of 3");
  EXPECT_REFUSED(rowTiles(8, 4, 3, 0, Padding::Valid), "stride 0");
  EXPECT_REFUSED(rowTiles(8, 0, 0, 1, Padding::Valid), "cannot cut");
}

TEST_F(Tiles, PerBatchTilesCutTheStorageAndFlattenBack) {
  // 3 rows of 3, stored as 3 x 4 = 12 elements; tiles of 7 are stored as 8.
  const Shape shape({3, 3}, Layout::NC, 4);
  const NamedTensor& whole = workspace.addTensor("x", counting(shape));
  const TiledTensor tiled =
      generateTiledTensorPerBatchNC(whole, Shape({1, 7}, Layout::NC, 8), workspace, "relu");
  ASSERT_EQ(tiled.shape().dims, (Dims{1, 2}));
  EXPECT_THAT(tiled[0].toIntegers(), ElementsAre(0, 1, 2, 0, 3, 4, 5, 0));
  EXPECT_THAT(tiled[1].toIntegers(), ElementsAre(6, 7, 8, 0));
  EXPECT_EQ(tiled.origin(1), Dims{8});

  const Tensor flat({shape, DType::Int32});
  flattenTiledTensor(tiled, flat);
  EXPECT_EQ(flat.toIntegers(), whole.toIntegers());
  EXPECT_REFUSED(flattenTiledTensor(tiled, counting({9})), "do not lie in");
}

}  // namespace
}  // namespace smaug
