#pragma once

#include "backends/scratchpad/hardware/hardware.pb.h"
#include "backends/scratchpad/hardware/machine.h"

namespace smaug {

/// Energy and area: the description's tables, scaled to its sizes and its process node.
class Silicon {
 public:
  /// `hardware` must outlive it.
  explicit Silicon(const proto::Hardware& hardware);

  /// Picojoules at 45 nm.
  double macWeight(DType dtype) const;
  double vectorWeight(VectorOp op, DType dtype) const;
  Energy energy(const Activity& activity, Cycles elapsed) const;
  const Area& area() const { return area_; }

 private:
  const proto::EnergyTable& table_;
  Area area_;
  /// Joules for each unit of an Activity, and for each cycle that passes.
  double perWeight_, perCacheByte_, perDramByte_, perHostCycle_, perCycle_;
  std::array<double, kMaxScratchpads> perScratchpadByte_{};
};

}  // namespace smaug
