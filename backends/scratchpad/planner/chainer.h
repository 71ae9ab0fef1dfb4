#pragma once

#include "backends/scratchpad/planner/chain.h"
#include "backends/scratchpad/planner/lifetimes.h"

namespace smaug {

/// A chain that fits, and what it costs on the timeline.
struct ChainProposal {
  ChainLayout layout;
  Cost cost;
};

/// Finds the stripes for chains of nests, and remembers them for each sequence of shapes.
class Chainer {
 public:
  Chainer(const Workload& workload, const Machine& machine, const Ranking& ranking,
          const Tiler& tiler, const Lifetimes& lifetimes);

  /// Whether the tensors between the nests from `first` to before `end` could be windows.
  bool isClosed(int first, int end) const;
  /// No stripes cost less. Nothing if the chain's weights alone need more than `capacity`.
  /// `resident` has a mask of operands for each nest.
  std::optional<Cost> leastCost(int first, std::span<const uint32_t> resident,
                                const ScratchpadBytes& capacity) const;
  /// The best stripes, or those of `rows` if given. Null if the nests form no chain that fits.
  const ChainProposal* propose(int first, std::span<const uint32_t> resident,
                               const ScratchpadBytes& capacity, std::optional<int64_t> rows);

 private:
  struct Answer {
    ScratchpadBytes capacity;
    std::optional<ChainProposal> proposal;
  };

  std::optional<ChainProposal> search(int first, Stripes stripes,
                                      std::span<const uint32_t> resident,
                                      const ScratchpadBytes& capacity,
                                      std::optional<int64_t> rows) const;

  const Workload& workload_;
  const Machine& machine_;
  const Ranking& ranking_;
  const Tiler& tiler_;
  const Lifetimes& lifetimes_;
  std::map<std::vector<int64_t>, std::deque<Answer>> answers_;
};

}  // namespace smaug
