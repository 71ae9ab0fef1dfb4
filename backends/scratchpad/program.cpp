#include "backends/scratchpad/program.h"

#include <deque>
#include <numeric>

#include "backends/scratchpad/loops.h"
#include "backends/scratchpad/stripes.h"

namespace smaug {
namespace {

using Kind = Placement::Kind;

/// Issues the commands around each call of one nest on one core, and tracks what its buffers hold.
class CallIssuer {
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
  void call(const Box& tile, const Box& all, bool first, bool finishes, int64_t spill) {
    for (Buffer& buffer : buffers_) {
      if (!buffer.isStale || (buffer.finishOnly && !finishes)) continue;
      buffer.isStale = false;
      if (buffer.role == Role::Input || buffer.role == Role::Weight) {
        refill(buffer, tile, all);
        continue;
      }
      nextSite(buffer.operand, tile);
      command_.spill = spill;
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

/// Walks one core's tile loops.
class TileWalk {
 public:
  TileWalk(const Step& step, int core, CommandSink& sink)
      : nest_(step.workload.nests[step.first]),
        loops_(nest_, step.nests[0].tiling, step.machine, core),
        issuer_(step, step.first, core, sink),
        reductions_(nest_.axesOfKind(AxisKind::Reduction)) {
    for (int axis = 0; axis < nest_.rank(); ++axis) {
      tile_[axis] = loops_.cuts[axis][0];
      all_[axis] = loops_.cuts[axis].range;
      trips_[axis] = loops_.cuts[axis].count();
    }
    for (CallIssuer::Buffer& buffer : issuer_.buffers())
      if (!step.nests[0].placements[buffer.operand].loadsWhole)
        buffer.refill = loops_.refillOf(buffer.operand);
    for (int id = 0; id < std::ssize(nest_.operands); ++id)
      spills_ |= nest_.operands[id].role == Role::Accumulator && loops_.passesOver(id) > 1;
  }

  /// Issues the next call. Returns false if it was the last.
  bool next() {
    bool first = true, finishes = true;
    int64_t outputTile = 0;
    for (int level = 0; level < loops_.depth; ++level) {
      const int axis = loops_.moving[level];
      if (contains(reductions_, axis)) {
        first &= trip_[axis] == 0;
        finishes &= trip_[axis] == trips_[axis] - 1;
      } else {
        outputTile = outputTile * trips_[axis] + position(axis);
      }
    }
    issuer_.call(tile_, all_, first, finishes, outputTile);
    for (int level = loops_.depth - 1; level >= 0; --level) {
      const int axis = loops_.moving[level];
      if (++trip_[axis] == trips_[axis]) trip_[axis] = 0;
      if (trip_[axis] == 0) continue;
      for (const int changed : std::span(loops_.moving).subspan(level, loops_.depth - level))
        tile_[changed] = loops_.cuts[changed][position(changed)];
      movedAxis = axis;
      issuer_.moved(level, level == loops_.depth - 2);
      if (!finishes) issuer_.spillStaleSums();
      return true;
    }
    return false;
  }

  /// The axis whose loop moved on last.
  int movedAxis = -1;

  int64_t trip() const { return trip_[movedAxis]; }
  int64_t tripsLeft() const { return trips_[movedAxis] - trip(); }

  /// The trips of that loop from this one on that are just like the one before.
  int64_t regularTrips() const {
    if (spills_ || trip() < 2 || !isInterior(trip() - 1)) return 0;
    // Interior tiles are consecutive, so the end of their run can be found by halving.
    int64_t low = trip(), high = trips_[movedAxis] - 1;
    if (isInterior(high - 1)) low = high;
    while (low < high) {
      const int64_t middle = std::midpoint(low, high);
      if (isInterior(middle))
        low = middle + 1;
      else
        high = middle;
    }
    return std::max<int64_t>(low - trip(), 0);
  }

  void skip(int64_t trips) {
    trip_[movedAxis] += trips;
    const Interval tile = loops_.cuts[movedAxis][position(movedAxis)];
    const int64_t distance = trips * loops_.cuts[movedAxis].size;
    issuer_.shiftSites(movedAxis, tile.begin > tile_[movedAxis].begin ? distance : -distance);
    tile_[movedAxis] = tile;
  }

 private:
  /// The tile that an axis is at.
  int64_t position(int axis) const {
    const bool backwards = loops_.turns && axis == loops_.moving[loops_.depth - 1] &&
                           trip_[loops_.moving[loops_.depth - 2]] % 2 == 1;
    return backwards ? trips_[axis] - 1 - trip_[axis] : trip_[axis];
  }

  /// Whether no window of that tile of the moved axis reaches into the padding.
  bool isInterior(int64_t trip) const {
    Box box = all_;
    box[movedAxis] = loops_.cuts[movedAxis][trip];
    for (const Operand& operand : nest_.operands) {
      for (int dim = 0; dim < operand.view.rank(); ++dim) {
        const Index& index = operand.index[dim];
        if (index.axis != movedAxis && index.tap != movedAxis) continue;
        const Interval reach = index.reach(box, operand.view.dims[dim]);
        if (reach.begin == 0 || reach.end == operand.view.dims[dim]) return false;
      }
    }
    return true;
  }

  const Nest& nest_;
  Loops loops_;
  CallIssuer issuer_;
  AxisSet reductions_;
  Box tile_, all_;
  Extents trip_{}, trips_{};
  bool spills_ = false;
};

/// Offers the sink to skip the repeating part of a loop, whenever all cores are in step.
class Skipper {
 public:
  void offer(std::span<const std::unique_ptr<TileWalk>> walks, CommandSink& sink) {
    ++round_;
    const int axis = walks[0]->movedAxis;
    const int64_t trip = walks[0]->trip();
    Mark& mark = marks_[axis];
    const int64_t roundsOfTrip = round_ - std::exchange(mark.lastMove, round_);
    if (trip == 1) mark.trip = -1;
    if (trip % kPeriod != 0 || walks[0]->tripsLeft() <= kPeriod ||
        walks[0]->tripsLeft() < kLeastRounds / roundsOfTrip)
      return;
    int64_t regular = std::numeric_limits<int64_t>::max();
    for (const auto& walk : walks) {
      if (walk->movedAxis != axis || walk->trip() != trip) return;
      regular = std::min(regular, walk->regularTrips());
    }
    const int64_t repeats = regular / kPeriod;
    if (repeats == 0) return;
    const bool continues = mark.trip == trip - kPeriod && mark.walks == walks.size();
    mark.trip = trip;
    mark.walks = walks.size();
    if (!sink.skips(axis, continues, repeats)) return;
    for (const auto& walk : walks) walk->skip(repeats * kPeriod);
  }

 private:
  /// After two trips, each operand is back in the buffer that it started in.
  static constexpr int64_t kPeriod = 2;
  /// Fewer calls than this are quicker to walk.
  static constexpr int64_t kLeastRounds = 24;

  struct Mark {
    int64_t trip = -1, lastMove = 0;
    size_t walks = 0;
  };

  std::array<Mark, kMaxRank> marks_;
  int64_t round_ = 0;
};

void expandNest(const Step& step, CommandSink& sink) {
  const int cores = Loops::coresUsed(step.workload.nests[step.first], step.nests[0].tiling);
  std::vector<std::unique_ptr<TileWalk>> walks(cores);
  for (int core = 0; core < cores; ++core)
    walks[core] = std::make_unique<TileWalk>(step, core, sink);
  for (Skipper skipper;; skipper.offer(walks, sink)) {
    for (auto& walk : walks)
      if (!walk->next()) walk = nullptr;
    std::erase(walks, nullptr);
    if (walks.empty()) return;
  }
}

void expandChain(const Step& step, CommandSink& sink) {
  const int length = static_cast<int>(step.nests.size());
  Stripes stripes = *Stripes::of(step.workload, step.first, length);
  std::deque<CallIssuer> issuers;
  for (int link = 0; link < length; ++link) {
    const int axis = stripes.links[link].axis;
    for (auto& buffer : issuers.emplace_back(step, step.first + link, 0, sink).buffers()) {
      const Operand& operand = step.workload.nests[step.first + link].operands[buffer.operand];
      if (contains(operand.axes(), axis)) buffer.refill = {0, 0, windowDim(operand, axis, 0)};
    }
  }
  while (stripes.advance(step.nests[0].stripeRows)) {
    for (int link = 0; link < length; ++link) {
      const Stripes::Link& own = stripes.links[link];
      if (own.now.empty()) continue;
      const Nest& nest = step.workload.nests[step.first + link];
      CallIssuer& issuer = issuers[link];
      if (link + 1 < length)
        issuer.shiftWindow({own.firstKept * own.rowElements, own.now.begin * own.rowElements});
      for (int id = 0; id < std::ssize(nest.operands); ++id) {
        const int window = stripes.windowOf(link, id);
        if (window < 0) continue;
        const auto written = std::ssize(step.workload.nests[step.first + window].operands) - 1;
        issuer.site(id).firstElement = issuers[window].site(static_cast<int>(written)).firstElement;
      }
      Box tile = nest.box();
      tile[own.axis] = own.now;
      issuer.call(tile, tile, true, true, 0);
      issuer.moved(0);
    }
  }
}

}  // namespace

void forEachStep(const Schedule& schedule, const std::function<void(const Step&)>& visit) {
  for (int first = 0; first < std::ssize(schedule.nests); first += schedule.nests[first].chain)
    visit({*schedule.workload, schedule.machine, first,
           std::span(schedule.nests).subspan(first, schedule.nests[first].chain)});
}

void expand(const Step& step, CommandSink& sink) {
  if (step.nests[0].onHost) return sink({.kind = CommandKind::Host, .nest = step.first});
  if (step.nests.size() > 1) return expandChain(step, sink);
  expandNest(step, sink);
}

}  // namespace smaug
