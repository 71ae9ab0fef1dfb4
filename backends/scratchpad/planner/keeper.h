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

  /// Adds a decision's `kept` operands to its residents. Returns the cost of loading the inputs
  /// among them, or nothing if they do not fit.
  std::optional<Cost> admit(Decision& decision) const;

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
