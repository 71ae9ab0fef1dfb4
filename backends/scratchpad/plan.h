#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/shape.h"

namespace smaug {

enum class Objective { Cycles, Traffic, Energy, Edp };

/// "cycles", "traffic", "energy" or "edp".
Objective parseObjective(std::string_view name);
std::string_view nameOf(Objective objective);

/// How one operand is kept in its scratchpad. It is refilled whenever its region changes.
struct Buffering {
  /// Tiles held at once: 2 overlaps transfers with compute.
  int depth = 1;
  /// An input's buffer spans this many of the innermost loops, and is refilled outside them.
  int hold = 0;
  /// When a window moves on, its overlap with the last one stays on chip.
  bool slide = false;
  bool operator==(const Buffering&) const = default;
};

/// How one nest is cut and ordered. Axes and operands are given by their positions in the nest.
struct Tiling {
  /// For each axis.
  Dims tile;
  /// The size of each axis's first tile. Empty: the same as the others.
  Dims firstTile;
  /// The most that each axis's last tile may take, where that is more than `tile`. May be empty.
  Dims lastTile;
  /// All axes, outermost loop first.
  std::vector<int> order;
  /// The parallel axis that is shared out over `cores` cores, in equal runs of tiles.
  int splitAxis = -1;
  int cores = 1;
  /// For each operand.
  std::vector<Buffering> buffering;
  /// The innermost loop runs backwards on every other trip of the loop around it, so that the tile
  /// at each turn is used twice. Where mayTurn forbids that, it has no effect.
  bool serpentine = false;
  bool operator==(const Tiling&) const = default;
};

/// The choices for one nest, by name. The planner makes those that are left out.
struct NestPlan {
  struct Operand {
    std::optional<int> depth;
    /// The outermost loop that the buffer spans, or "" for none.
    std::optional<std::string> hold;
    std::optional<bool> slide;
    bool operator==(const Operand&) const = default;
  };

  std::string name;
  std::map<std::string, int64_t> tile, firstTile, lastTile;
  /// Outermost first. Axes that are not named go outside these.
  std::vector<std::string> order;
  std::optional<std::string> splitAxis;
  std::optional<int> cores;
  std::map<std::string, Operand> operands;

  /// The operands whose whole tensors enter the scratchpad here and stay until their last use.
  std::optional<std::vector<std::string>> keep;
  /// This nest and the `chain` - 1 after it run depth first, in stripes of the last one's rows.
  std::optional<int> chain;
  std::optional<int64_t> stripeRows;
  std::optional<bool> serpentine;
  bool operator==(const NestPlan&) const = default;
};

/// A plain value that can be saved, edited and replayed. Nests that it leaves out are searched.
struct Plan {
  /// Whether element-wise nodes are merged into their producers and tensors may stay on chip.
  std::optional<bool> fusion;
  std::vector<NestPlan> nests;
  bool operator==(const Plan&) const = default;
};

}  // namespace smaug
