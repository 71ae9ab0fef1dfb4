#include "backends/scratchpad/planner/chain.h"

#include "backends/scratchpad/buffers.h"
#include "backends/scratchpad/loops.h"
#include "core/interrupt.h"

namespace smaug {
namespace {

using Kind = Placement::Kind;

/// The most that a link computes in one stripe, and the most that its window holds.
struct Peak {
  int64_t rows = 1, windowRows = 0;
};

/// The elements of an operand's region for up to `rows` along `axis`, wherever they start.
int64_t largestRegion(const Nest& nest, const Operand& operand, int axis, int64_t rows) {
  const Box all = nest.box();
  int64_t elements = 1;
  for (int dim = 0; dim < operand.view.rank(); ++dim) {
    const Index& index = operand.index[dim];
    int64_t size = index.reach(all, operand.view.dims[dim]).size();
    if (index.axis == axis) {
      const int64_t taps = index.tap < 0 ? 1 : all[index.tap].size();
      size = std::min(size, index.step * (rows - 1) + index.dilation * (taps - 1) + 1);
    }
    elements *= size;
  }
  return elements;
}

class Arrangement {
 public:
  Arrangement(const Workload& workload, const Machine& machine, int first, const Stripes& stripes,
              std::span<const uint32_t> resident)
      : workload_(workload),
        machine_(machine),
        first_(first),
        stripes_(stripes),
        resident_(resident) {}

  /// Sums are finished within their call, so all nests share the room for them, which comes last.
  ScratchpadBytes place(std::span<const Peak> peaks, ChainLayout* layout) const {
    ScratchpadBytes next{};
    int64_t mostSums = 0;
    for (int link = 0; link < std::ssize(peaks); ++link) {
      const Nest& nest = workload_.nests[first_ + link];
      const Stripes::Link& own = stripes_.links[link];
      ScheduledNest* scheduled = layout == nullptr ? nullptr : &layout->nests[link];
      int64_t sums = 0;
      for (int id = 0; id < std::ssize(nest.operands); ++id) {
        const Operand& operand = nest.operands[id];
        const int window = stripes_.windowOf(link, id);
        if (window >= 0 && scheduled != nullptr)
          scheduled->placements[id] = layout->nests[window].placements.back();
        if (window >= 0) continue;

        const View& view = operand.view;
        const int bits = view ? workload_.buffers[view.buffer].heldBits : 8 * bytesOf(view.dtype);
        Placement placement{.scratchpad = scratchpadFor(machine_, nest, operand)};
        Buffering buffering;
        if (contains(resident_[link], id)) {
          placement.kind = Kind::Resident;
        } else if (operand.role == Role::Output && link + 1 < std::ssize(peaks)) {
          placement.kind = Kind::Window;
          placement.bytes = roomFor(peaks[link].windowRows * own.rowElements, bits);
        } else {
          placement.bytes = roomFor(largestRegion(nest, operand, own.axis, peaks[link].rows), bits);
          if (view && contains(operand.axes(), own.axis))
            buffering = {machine_.overlapsTransfers ? std::min(machine_.maxBuffers, 2) : 1, 0,
                         windowDim(operand, own.axis, 0) >= 0};
        }
        int64_t& address = view ? next[placement.scratchpad] : sums;
        placement.address = address;
        address += roundUp(placement.bytes * buffering.depth, kAlignment);
        if (scheduled == nullptr) continue;
        scheduled->placements[id] = placement;
        scheduled->tiling.buffering[id] = buffering;
      }
      mostSums = std::max(mostSums, sums);
    }
    for (int link = 0; layout != nullptr && link < std::ssize(peaks); ++link)
      for (size_t id = 0; id < layout->nests[link].placements.size(); ++id)
        if (!workload_.nests[first_ + link].operands[id].view)
          layout->nests[link].placements[id].address += next[machine_.outputScratchpad];
    next[machine_.outputScratchpad] += mostSums;
    return next;
  }

 private:
  static constexpr int64_t kAlignment = 64;

  const Workload& workload_;
  const Machine& machine_;
  int first_;
  const Stripes& stripes_;
  std::span<const uint32_t> resident_;
};

}  // namespace

std::optional<ChainLayout> layOutChain(const Workload& workload, const Machine& machine, int first,
                                       Stripes& stripes, int64_t rows,
                                       std::span<const uint32_t> resident,
                                       const ScratchpadBytes& capacity) {
  const Arrangement arrangement(workload, machine, first, stripes, resident);
  std::vector<Peak> peaks(stripes.links.size());
  for (stripes.restart(); stripes.advance(rows);) {
    pollInterrupt();
    bool grew = false;
    for (size_t link = 0; link < peaks.size(); ++link) {
      const Stripes::Link& own = stripes.links[link];
      const Peak now{own.now.size(), own.now.empty() ? 0 : own.now.end - own.firstKept};
      Peak& peak = peaks[link];
      grew |= now.rows > peak.rows || now.windowRows > peak.windowRows;
      peak = {std::max(peak.rows, now.rows), std::max(peak.windowRows, now.windowRows)};
    }
    if (grew && !fitsIn(arrangement.place(peaks, nullptr), capacity)) return {};
  }

  ChainLayout result;
  for (size_t link = 0; link < peaks.size(); ++link) {
    const Nest& nest = workload.nests[first + link];
    ScheduledNest& scheduled = result.nests.emplace_back();
    scheduled.tiling = wholeTiling(nest);
    scheduled.tiling.tile[stripes.links[link].axis] = peaks[link].rows;
    scheduled.placements.resize(nest.operands.size());
  }
  result.nests[0].chain = static_cast<int>(peaks.size());
  result.nests[0].stripeRows = rows;
  result.footprint = arrangement.place(peaks, &result);
  return result;
}

}  // namespace smaug
