#pragma once

#include <boost/container/static_vector.hpp>

#include "backends/scratchpad/planner/decision.h"

namespace smaug {

/// The rules for which tensors may enter a scratchpad at a nest and stay there.
class Keeper {
 public:
  Keeper(const Workload& workload, const Machine& machine, const Ranking& ranking,
         const std::vector<Lifetime>& lifetimes, bool fusion)
      : workload_(workload),
        machine_(machine),
        ranking_(ranking),
        lifetimes_(lifetimes),
        fusion_(fusion) {}

  /// Sets of operands, with a bit for each.
  using Options = boost::container::static_vector<uint32_t, 4>;

  /// The sets to keep that are worth trying, or the one in `choices`. A chain may keep only its
  /// result.
  Options options(int index, const NestPlan& choices, bool inChain) const;

  /// Adds the `kept` operands of a decision's last nest to its residents, and the loading of inputs
  /// among them to `cost`. Returns false if they do not fit.
  bool admit(Decision& decision, uint32_t kept, Cost& cost) const;

 private:
  bool canKeep(int index, const Operand& operand) const;
  /// A resident tensor that ends in this nest, which reads each element just where it writes one.
  std::optional<int> overwritable(int index, const Residents& residents) const;

  const Workload& workload_;
  const Machine& machine_;
  const Ranking& ranking_;
  const std::vector<Lifetime>& lifetimes_;
  bool fusion_;
};

}  // namespace smaug
