#include "backends/scratchpad/program.h"

#include <deque>

#include "backends/scratchpad/stripes.h"
#include "backends/scratchpad/tile_walk.h"

namespace smaug {
namespace {

/// Offers the sink to skip the repeating part of a loop, whenever all cores have just moved along
/// it. They need not be at the same trip: a core with a shorter share gets ahead of the others.
class Skipper {
 public:
  void offer(std::span<const std::unique_ptr<TileWalk>> walks, CommandSink& sink) {
    ++round_;
    const int axis = walks[0]->movedAxis;
    const int64_t trip = walks[0]->trip();
    Mark& mark = marks_[axis];
    const int64_t roundsOfTrip = round_ - std::exchange(mark.lastMove, round_);
    if (trip % kPeriod != 0 || walks[0]->tripsLeft() <= kPeriod ||
        walks[0]->tripsLeft() < kLeastRounds / roundsOfTrip)
      return;
    int64_t regular = std::numeric_limits<int64_t>::max();
    for (const auto& walk : walks) {
      if (walk->movedAxis != axis) return;
      regular = std::min(regular, walk->regularTrips());
    }
    const int64_t repeats = regular / kPeriod;
    if (repeats == 0) return;
    bool continues = mark.trips.size() == walks.size();
    mark.trips.resize(walks.size());
    for (size_t core = 0; core < walks.size(); ++core) {
      const int64_t trips = walks[core]->tripsInAll();
      continues &= std::exchange(mark.trips[core], trips) + kPeriod == trips;
    }
    if (const int64_t skipped = sink.skip(axis, continues, repeats); skipped > 0)
      for (const auto& walk : walks) walk->skip(skipped * kPeriod);
  }

 private:
  /// After two trips, each operand is back in the buffer that it started in.
  static constexpr int64_t kPeriod = 2;
  /// Fewer calls than this are quicker to walk.
  static constexpr int64_t kLeastRounds = 24;

  struct Mark {
    int64_t lastMove = 0;
    /// Each walk's tripsInAll at the last offer.
    std::vector<int64_t> trips;
  };

  std::array<Mark, kMaxRank> marks_;
  int64_t round_ = 0;
};

void expandNest(const Step& step, CommandSink& sink) {
  const int cores = Loops::coresUsed(step.workload.nests[step.first], step.nests[0].tiling);
  std::vector<std::unique_ptr<TileWalk>> walks(cores);
  for (int core = 0; core < cores; ++core)
    walks[core] = std::make_unique<TileWalk>(step, core, sink);
  constexpr double kLongWalk = 1e5;
  if (walks[0]->calls() > kLongWalk)
    sink.expect(std::transform_reduce(walks.begin(), walks.end(), 0.0, std::plus{},
                                      std::mem_fn(&TileWalk::leastCalls)));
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
      issuer.call(tile, tile, true, true);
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
