#include "core/lanes.h"
#include "core/nest.h"
#include "core/nest_limits.h"
#include "core/parallel.h"
#include "core/walk.h"

namespace smaug {
namespace {

/// Elements that pass through the stages together: few enough to stay in the first-level cache.
constexpr int64_t kChunk = 1024;
struct alignas(64) Lanes {
  std::byte bytes[kChunk * 8];
};

/// The finish of one tile. Its arrays are the output, then each operand that is a source.
class Finish {
 public:
  Finish(const Nest& nest, const Tile& tile) : nest_(nest) {
    arrayOf_.fill(-1);
    operands_[0] = static_cast<int>(nest.operands.size()) - 1;
    walk_.arrays = 1;
    for (const Stage& stage : nest.stages)
      for (const Source source : stage.sources) addArray(source);
    addArray(nest.result);
    for (int array = 0; array < walk_.arrays; ++array)
      blocks_[array] = &tile.operands[operands_[array]];
    for (int array = 1; array < walk_.arrays; ++array)
      inPlace_ |= blocks_[array]->data == blocks_[0]->data;
    layOutWalk();
  }

  void run() const {
    if (nest_.stages.empty() && blocks_[0]->dtype == blocks_[1]->dtype && inPlace_) return;
    // In place, a row's narrow results would overwrite sums that another thread has yet to read.
    const bool wholeRows = inPlace_ && bytesOf(blocks_[0]->dtype) != bytesOf(blocks_[1]->dtype);
    const int64_t each = wholeRows ? across_ : 1;
    const auto runRange = [&](int64_t begin, int64_t end) { runChunks(begin * each, end * each); };
    const auto passes = static_cast<double>(nest_.stages.size() + walk_.arrays);
    parallelFor(walk_.planes() * down_ * across_ / each,
                0.08 * passes * static_cast<double>(rows_ * length_ * each), std::cref(runRange));
  }

 private:
  void addArray(Source source) {
    if (source.isStage || arrayOf_[source.id] >= 0) return;
    arrayOf_[source.id] = walk_.arrays;
    operands_[walk_.arrays++] = source.id;
  }

  void layOutWalk() {
    const std::vector<Index>& dims = nest_.output().index;
    for (int dim = static_cast<int>(dims.size()) - 1; dim >= 0; --dim) {
      Walk<kMaxOperands>::Steps strides{};
      for (int array = 0; array < walk_.arrays; ++array) {
        const std::vector<Index>& index = nest_.operands[operands_[array]].index;
        for (size_t own = 0; own < index.size(); ++own)
          if (index[own].axis == dims[dim].axis) strides[array] = blocks_[array]->strides[own];
      }
      walk_.addOuter(blocks_[0]->dims[dim], strides);
    }
    walk_.makePlanar();
    length_ = std::min(walk_.sizes[0], kChunk);
    // An array that is contiguous in another direction is best taken in squares.
    for (int array = 0; array < walk_.arrays && !inPlace_; ++array) {
      for (int dim = 1; dim < walk_.rank; ++dim) {
        if (walk_.steps[0][array] <= 1 || walk_.steps[dim][array] != 1) continue;
        walk_.useAsRows(dim);
        length_ = std::min(length_, std::max<int64_t>(32, kChunk / walk_.sizes[1]));
      }
    }
    rows_ = std::min(walk_.sizes[1], kChunk / length_);
    across_ = ceilDiv(walk_.sizes[0], length_);
    down_ = ceilDiv(walk_.sizes[1], rows_);
  }

  /// One array's part of a chunk.
  struct Piece {
    std::byte* data = nullptr;
    Rows rows;

    bool isDense() const {
      return (rows.stride == 1 || rows.length == 1) &&
             (rows.count == 1 || rows.pitch == rows.length);
    }
  };

  void runChunks(int64_t begin, int64_t end) const {
    thread_local std::vector<Lanes> memory;
    memory.resize(std::max(memory.size(), walk_.arrays + nest_.stages.size()));
    Lanes* const lanes = memory.data();
    std::array<Piece, kMaxOperands> widened;
    std::array<const void*, kMaxOperands> values;
    for (int64_t chunk = begin; chunk < end; ++chunk) {
      const int64_t column = chunk % across_ * length_, row = chunk / across_ % down_ * rows_;
      const auto offsets = walk_.offsetsOf(chunk / across_ / down_);
      const auto pieceOf = [&](int array) {
        const Rows rows{std::min(rows_, walk_.sizes[1] - row),
                        std::min(length_, walk_.sizes[0] - column), walk_.steps[1][array],
                        walk_.steps[0][array]};
        const int64_t offset = offsets[array] + row * rows.pitch + column * rows.stride;
        return Piece{blocks_[array]->data + offset * bytesOf(blocks_[array]->dtype), rows};
      };
      for (int array = 1; array < walk_.arrays; ++array) {
        const Piece piece = pieceOf(array);
        const DType dtype = blocks_[array]->dtype;
        const bool overwritten = inPlace_ && nest_.stages.empty();
        const bool direct = piece.isDense() && laneOf(dtype) == dtype && !overwritten;
        values[array] = direct ? piece.data : lanes[array].bytes;
        // A bias or a scalar is the same for one chunk after another.
        Piece& last = widened[array];
        if (direct || (last.data == piece.data && last.rows.length == piece.rows.length &&
                       last.rows.count >= piece.rows.count))
          continue;
        widenRows(lanes[array].bytes, piece.data, dtype, piece.rows);
        last = piece;
      }
      runStages(pieceOf(0), values.data(), lanes + walk_.arrays);
    }
  }

  void runStages(const Piece& output, const void* const* values, Lanes* results) const {
    const auto valueOf = [&](Source source) -> const void* {
      return source.isStage ? results[source.id].bytes : values[arrayOf_[source.id]];
    };
    const DType dtype = blocks_[0]->dtype;
    const int stages = static_cast<int>(nest_.stages.size());
    for (int id = 0; id < stages; ++id) {
      const Stage& stage = nest_.stages[id];
      std::array<const void*, kMaxOperands> in;
      bool direct = id == stages - 1 && nest_.result == Source{true, id} && output.isDense() &&
                    laneOf(dtype) == dtype;
      for (size_t i = 0; i < stage.sources.size(); ++i) {
        in[i] = valueOf(stage.sources[i]);
        direct &= !inPlace_ || stage.sources[i].isStage;
      }
      stage.function.apply(direct ? output.data : results[id].bytes, in.data(),
                           output.rows.count * output.rows.length);
      if (direct) return;
    }
    narrowRows(output.data, dtype, valueOf(nest_.result), output.rows);
  }

  const Nest& nest_;
  Walk<kMaxOperands> walk_;
  std::array<int, kMaxOperands> operands_, arrayOf_;
  std::array<const Block*, kMaxOperands> blocks_;
  bool inPlace_ = false;
  /// A chunk's sizes, and the chunks in each direction of a plane.
  int64_t length_ = 0, rows_ = 0, across_ = 0, down_ = 0;
};

/// A single stage on lines of bytes needs no lanes. Returns whether the nest is such a one.
bool finishBytes(const Nest& nest, const Tile& tile) {
  if (nest.kernel || nest.stages.size() != 1 || !nest.stages[0].function.applyToBytes) return false;
  const Stage& stage = nest.stages[0];
  const auto isLine = [&](const Block& block) {
    return block.rank == 1 && block.strides[0] == 1 && block.dtype == stage.dtype;
  };
  if (nest.rank() != 1 || !std::ranges::all_of(tile.operands, isLine)) return false;
  const Block& output = tile.operands.back();
  // A function's result may not overlap its inputs, as one that takes a residual's place does.
  if (std::ranges::count(tile.operands, output.data, &Block::data) > 1) return false;
  parallelFor(output.size(), 0.03, [&](int64_t begin, int64_t end) {
    std::array<const void*, kMaxOperands> in;
    for (size_t i = 0; i < stage.sources.size(); ++i)
      in[i] = tile.operands[stage.sources[i].id].data + begin;
    stage.function.applyToBytes(output.data + begin, in.data(), end - begin);
  });
  return true;
}

}  // namespace

void finishTile(const Nest& nest, const Tile& tile) {
  const Block& output = tile.operands.back();
  if (output.size() == 0 || finishBytes(nest, tile)) return;
  if (nest.stages.empty()) {
    const Block& source = tile.operands[nest.result.id];
    if (nest.operands[nest.result.id].index == nest.output().index && source.data != output.data)
      return copyBlock(output, source);
  }
  Finish(nest, tile).run();
}

}  // namespace smaug
