#pragma once

#include <optional>

#include <boost/container/small_vector.hpp>

#include "backends/scratchpad/hardware/machine.h"

namespace smaug {

/// A tensor that lies whole in a scratchpad.
struct Resident {
  int buffer = 0;
  int scratchpad = 0;
  Interval addresses;
  /// The last nest that uses it.
  int lastUse = 0;
  /// Its successor is written over it, element by element, and has its addresses.
  bool isOverwritten = false;
};

/// The tensors in the first core's scratchpads at one moment, and the room between them.
class Residents {
 public:
  explicit Residents(const Machine& machine) : machine_(&machine) {}

  auto begin() const { return residents_.begin(); }
  auto end() const { return residents_.end(); }
  size_t size() const { return residents_.size(); }
  const Resident* find(int buffer) const;
  bool holdsSameTensors(const Residents& other) const;

  /// Places a tensor beside the neighbour that stays longest, so that free room stays in one piece.
  /// Returns false if no gap is large enough.
  bool admit(int buffer, int scratchpad, int64_t bytes, int lastUse);
  /// Places a tensor over the resident `old`, whose last use writes it.
  void overwrite(int old, int buffer, int lastUse);
  /// Frees the tensors that no nest from `nest` on uses.
  void retireBefore(int nest);
  /// Frees all of them, and the memory that listed them.
  void clear();

  /// The largest free run of a scratchpad, where tile buffers go.
  Interval largestGap(int scratchpad) const;
  ScratchpadBytes largestGaps() const;
  ScratchpadBytes occupied() const;

 private:
  /// Calls `visit(gap, below, above)`, with the last use of each neighbour.
  template <class Visit>
  void forEachGap(int scratchpad, Visit visit) const;

  const Machine* machine_;
  /// By ascending address.
  boost::container::small_vector<Resident, 4> residents_;
};

}  // namespace smaug
