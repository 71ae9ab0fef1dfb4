#pragma once

#include <memory>

#include "backends/scratchpad/timeline.h"
#include "smaug/inputs.h"
#include "smaug/model.h"
#include "smaug/report/report.h"
#include "smaug/verify.h"

namespace smaug {

struct Options {
  Objective objective = Objective::Cycles;
  /// A registered strategy's name, unless `customStrategy` is set.
  std::string strategy = "search";
  Strategy customStrategy;
  bool fusion = true;
  /// Time the network as if activations and weights had this type. It then gives no values.
  std::optional<DType> precision;
  Plan plan;
  /// Host threads for computing values; 0 means all.
  int threads = 0;

  const Strategy& chosenStrategy() const {
    return customStrategy ? customStrategy : findStrategy(strategy);
  }
};

/// A graph made ready for planning. It does not depend on the hardware, so one serves every design
/// of a sweep, from any thread. Cheap to copy.
class Network {
 public:
  /// Branches are resolved with `inputs`. Those that are missing or false take their defaults.
  Network(Graph graph, const Options& options = {}, const std::vector<Tensor>& inputs = {});

  /// With its branches resolved, and simplified unless fusion is off.
  const Graph& graph() const;
  /// As it was given, but with its branches resolved.
  const Graph& unsimplified() const;
  const Options& options() const;
  /// Whether the graph depends on the values of the inputs.
  bool hasBranches() const;

  /// The outputs by the reference backend, starting from the initial state.
  std::vector<Tensor> runReference(const std::vector<Tensor>& inputs) const;

 private:
  friend class Simulator;
  struct Data;

  /// This network with the branches that `inputs` take.
  Network following(const std::vector<Tensor>& inputs) const;

  std::shared_ptr<const Data> data_;
};

/// One network on one accelerator: planned and timed at construction, executed on request.
class Simulator {
 public:
  Simulator(Network network, const Hardware& hardware);
  Simulator(Graph graph, const Hardware& hardware, const Options& options = {});
  Simulator(Simulator&&) noexcept;
  ~Simulator();

  /// With the branches that the last run took.
  const Network& network() const;
  /// The one that was planned: the unfused one, where that does better.
  const Graph& graph() const;
  const Schedule& schedule() const;
  const Timing& timing() const;
  const Figures& total() const;
  /// Made when first asked for.
  const Report& report() const;

  /// Executes the schedule. Recurrent state lasts until reset(). If these inputs take another
  /// branch, the network is planned again, and the report follows.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs);
  /// Like run(), and also runs the reference backend. Returns the first layer that differs.
  std::optional<Mismatch> verify(const std::vector<Tensor>& inputs,
                                 std::vector<Tensor>* outputs = nullptr);
  void reset();

 private:
  struct Data;

  /// Verifies too, if given `mismatch`.
  std::vector<Tensor> execute(const std::vector<Tensor>& inputs, std::optional<Mismatch>* mismatch);

  std::unique_ptr<Data> data_;
};

}  // namespace smaug
