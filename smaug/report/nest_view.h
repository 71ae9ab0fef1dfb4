#pragma once

#include "backends/scratchpad/timeline.h"

namespace smaug {

/// One tile loop.
struct LoopView {
  const Axis& axis;
  Cut cut;
  /// That share its tiles.
  int cores = 1;
  /// It runs backwards every other time.
  bool turns = false;
};

/// One operand as the schedule holds and moves it.
struct OperandView {
  const Operand& operand;
  Placement placement;
  /// What a tile away from the edges touches, and how much of that the next tile touches too.
  Dims tile, halo;
  /// All its buffers together.
  int64_t scratchpadBytes = 0;
  /// In words: "2 buffers, sliding", "whole tensor", ...
  std::string buffering;
  int64_t dramBytes = 0;
  /// DRAM payload over the tensor's size: 1 if each element moves once.
  double trips = 0;
  /// Points of the nest for each element that moves; 0 if none does.
  double reuse = 0;
};

/// How one nest of a schedule runs, as `smaug explain` and the HTML report show it.
/// It refers to the schedule's workload.
struct NestView {
  /// Outermost first. A nest on the host has none.
  std::vector<LoopView> loops;
  std::vector<OperandView> operands;
};

NestView viewNest(const Schedule& schedule, const Timing& timing, int index);

}  // namespace smaug
