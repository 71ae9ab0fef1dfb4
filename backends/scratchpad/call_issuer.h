#pragma once

#include "backends/scratchpad/loops.h"
#include "backends/scratchpad/program.h"

namespace smaug {

/// Issues the commands around each call of one nest on one core, and tracks what its buffers hold.
class CallIssuer {
  using Kind = Placement::Kind;

 public:
  CallIssuer(const Step& step, int index, int core, CommandSink& sink)
      : nest_(step.workload.nests[index]),
        scheduled_(step.scheduled(index)),
        sink_(sink),
        sites_(nest_.operands.size()) {
    command_.nest = index;
    command_.core = core;
    command_.sites = sites_;
    // Weights go first: they wait for no earlier nest, so they can be fetched while it runs.
    for (const Role role : {Role::Weight, Role::Input, Role::Scratch, Role::Accumulator})
      for (int id = 0; id < std::ssize(sites_); ++id)
        if (nest_.operands[id].role == role &&
            (placement(id).kind == Kind::Tiles || placement(id).loadsWhole))
          buffers_.push_back({id, role, nest_.operands[id].finishOnly});
  }
  CallIssuer(const CallIssuer&) = delete;

  struct Buffer {
    int operand;
    Role role;
    bool finishOnly;
    Refill refill;
    /// Its region has changed since it was filled; if it `slides`, by one move of its window.
    bool isStale = true, slides = false;
  };

  std::vector<Buffer>& buffers() { return buffers_; }
  Site& site(int operand) { return sites_[operand]; }

  /// Notes that the loop at `level` moved on, and that those inside it started again or `turned`.
  void moved(int level, bool turned = false) {
    for (Buffer& buffer : buffers_) {
      if (level > buffer.refill.level || (turned && buffer.refill.lastsTurns)) continue;
      buffer.slides = !buffer.isStale && level == buffer.refill.level;
      buffer.isStale = true;
    }
  }

  /// `all` has the core's whole range of each axis.
  void call(const Box& tile, const Box& all, bool first, bool finishes) {
    for (Buffer& buffer : buffers_) {
      if (!buffer.isStale || (buffer.finishOnly && !finishes)) continue;
      buffer.isStale = false;
      if (buffer.role == Role::Input || buffer.role == Role::Weight) {
        refill(buffer, tile, all);
        continue;
      }
      nextSite(buffer.operand, tile);
      if (buffer.role == Role::Accumulator && !first) carry(CommandKind::Load, buffer.operand);
    }
    const int output = static_cast<int>(sites_.size()) - 1;
    const Kind kind = placement(output).kind;
    if (finishes && kind == Kind::Tiles) nextSite(output, tile);
    if (finishes && kind == Kind::Overlay)
      sites_[output] =
          sites_[std::ranges::find(buffers_, Role::Accumulator, &Buffer::role)->operand];
    command_.first = first;
    command_.finishes = finishes;
    std::copy_n(tile.begin(), nest_.rank(), command_.box.begin());
    issue(CommandKind::Compute, -1);
    if (finishes && (kind == Kind::Tiles || kind == Kind::Overlay))
      carry(CommandKind::Store, output);
  }

  /// Makes the buffers hold what they would, had the tiles moved `distance` along `axis`.
  void shiftSites(int axis, int64_t distance) {
    for (const Buffer& buffer : buffers_) {
      const std::vector<Index>& dims = nest_.operands[buffer.operand].index;
      for (size_t dim = 0; dim < dims.size() && !contains(buffer.refill.held, axis); ++dim) {
        const Index& index = dims[dim];
        const int64_t pitch = index.axis == axis  ? index.step
                              : index.tap == axis ? index.dilation
                                                  : 0;
        sites_[buffer.operand].region[dim].begin += pitch * distance;
        sites_[buffer.operand].region[dim].end += pitch * distance;
      }
    }
  }

  /// Stores the partial sums that the next call would overwrite.
  void spillStaleSums() {
    for (const Buffer& buffer : buffers_)
      if (buffer.role == Role::Accumulator && buffer.isStale)
        carry(CommandKind::Store, buffer.operand);
  }

  /// Moves the `kept` elements of the output's window to its start.
  void shiftWindow(Interval kept) {
    Site& window = sites_.back();
    command_.from = window;
    window.firstElement = kept.begin;
    command_.box[0] = kept;
    if (!kept.empty() && command_.from.firstElement != kept.begin)
      issue(CommandKind::Move, static_cast<int>(sites_.size()) - 1);
  }

 private:
  const Placement& placement(int operand) const { return scheduled_.placements[operand]; }

  void issue(CommandKind kind, int operand) {
    command_.kind = kind;
    command_.operand = operand;
    sink_(command_);
  }

  /// Issues a transfer of a site's region, or of the `part` of it along `dim`, unless it is empty.
  void carry(CommandKind kind, int operand, int dim = -1, Interval part = {}) {
    for (int each = 0; each < nest_.operands[operand].view.rank(); ++each) {
      command_.box[each] = each == dim ? part : sites_[operand].region[each];
      if (command_.box[each].empty()) return;
    }
    issue(kind, operand);
  }

  void nextSite(int id, const Box& tile) {
    const Operand& operand = nest_.operands[id];
    Site& site = sites_[id];
    if (++site.buffer == scheduled_.tiling.buffering[id].depth) site.buffer = 0;
    for (int dim = 0; dim < operand.view.rank(); ++dim)
      site.region[dim] = operand.index[dim].reach(tile, operand.view.dims[dim]);
  }

  void refill(const Buffer& buffer, const Box& tile, const Box& all) {
    const int id = buffer.operand, dim = buffer.slides ? buffer.refill.slidingDim : -1;
    if (placement(id).loadsWhole) return issue(CommandKind::Load, id);
    if (dim >= 0) command_.from = sites_[id];
    if (buffer.refill.held == 0) {
      nextSite(id, tile);
    } else {
      Box held = tile;
      for (int axis = 0; axis < nest_.rank(); ++axis)
        if (contains(buffer.refill.held, axis)) held[axis] = all[axis];
      nextSite(id, held);
    }
    const Interval now = dim < 0 ? Interval{} : sites_[id].region[dim];
    const Interval kept = now.clippedTo(command_.from.region[std::max(dim, 0)]);
    if (kept.empty()) return carry(CommandKind::Load, id);
    // In one buffer the overlap must move before the load overwrites it. With two, the load goes
    // first, so that it need not wait for the one before to arrive.
    const bool inPlace = command_.from.buffer == sites_[id].buffer;
    if (inPlace) carry(CommandKind::Move, id, dim, kept);
    carry(CommandKind::Load, id, dim, {kept.end, now.end});
    if (!inPlace) carry(CommandKind::Move, id, dim, kept);
  }

  const Nest& nest_;
  const ScheduledNest& scheduled_;
  CommandSink& sink_;
  std::vector<Site> sites_;
  std::vector<Buffer> buffers_;
  Command command_;
};

}  // namespace smaug
