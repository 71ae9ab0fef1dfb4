#pragma once

#include <boost/container/static_vector.hpp>

#include "backends/scratchpad/planner/decision.h"

namespace smaug {

/// The rules for which tensors may enter a scratchpad at a nest and stay there.
class Keeper {
 public:
  Keeper(const Workload& workload, const Machine& machine, const Ranking& ranking,
         const Lifetimes& lifetimes, bool fusion)
      : workload_(workload),
        machine_(machine),
        ranking_(ranking),
        lifetimes_(lifetimes),
        fusion_(fusion) {}

  /// Sets of operands, with a bit for each.
  using Options = boost::container::static_vector<uint32_t, 4>;

  /// The sets that are worth keeping at a decision's last nest, or the one in its `choices`. A
  /// chain may keep only its result.
  Options options(const Decision& decision, const NestPlan& choices) const;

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
  const Lifetimes& lifetimes_;
  bool fusion_;
};

}  // namespace smaug
