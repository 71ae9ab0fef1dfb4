#include "smaug/simulator.h"

#include <algorithm>
#include <mutex>

#include "backends/scratchpad/executor.h"
#include "core/demand.h"
#include "core/parallel.h"
#include "smaug/passes/passes.h"
#include "smaug/passes/rewriter.h"

namespace smaug {
namespace {

/// `graph` without what is unused and with every node on its own, or nothing if it is so already.
/// An attention node is itself a fusion, so it is told to send its scores through DRAM.
std::optional<Graph> unfused(const Graph& graph) {
  const std::vector<int> uses = countUses(graph);
  if (std::ranges::count(uses, 0) == 0 &&
      std::ranges::count(graph.nodes(), "Attention", &Node::op) == 0)
    return {};
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes()) {
    if (!isLive(node, uses)) continue;
    Node copy = rewriter.translate(node);
    if (copy.op == "Attention") copy.attributes["fused"] = false;
    rewriter.add(std::move(copy), node.outputs);
  }
  return rewriter.finish();
}

Options checkedOptions(Options options) {
  require(options.threads >= 0, "threads: found {}, expected 0 (all) or more", options.threads);
  require(options.fusion || !options.plan.fusion.value_or(false),
          "the plan says `fusion: true`, but fusion is turned off");
  options.fusion = options.plan.fusion.value_or(options.fusion);
  options.chosenStrategy();  // Refuses an unknown name before any work is done.
  return options;
}

/// `inputs`, with defaults for those that are missing or false.
std::vector<Tensor> completed(const Graph& graph, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> complete = defaultInputs(graph);
  complete.resize(std::max(complete.size(), inputs.size()));
  for (size_t position = 0; position < inputs.size(); ++position)
    if (inputs[position]) complete[position] = inputs[position];
  return checkedInputs(graph, complete);
}

/// What a backend takes: the checked inputs, then the states.
std::vector<Tensor> followedBy(std::vector<Tensor> inputs, const std::vector<Tensor>& states) {
  inputs.insert(inputs.end(), states.begin(), states.end());
  return inputs;
}

struct TimedSchedule {
  Schedule schedule;
  Timing timing;
};

}  // namespace

struct Network::Data {
  Options options;
  /// For a model with branches: all of it, and the decisions that gave `resolved`.
  std::shared_ptr<const Graph> branching;
  std::vector<bool> taken;
  Graph resolved;

  /// Each is made when first asked for.
  const Graph& graph(bool fused) const {
    const std::scoped_lock lock(mutex_);
    std::optional<Graph>& graph = graphs_[fused];
    if (!hasGraph_[fused]) graph = fused ? simplify(resolved) : unfused(resolved);
    hasGraph_[fused] = true;
    return graph ? *graph : resolved;
  }

  const std::shared_ptr<const Workload>& workload(bool fused) const {
    const Graph& source = graph(fused);
    const std::scoped_lock lock(mutex_);
    if (!workloads_[fused]) {
      Workload lowered = lower(source, fused ? Fusion::AcrossNodes : Fusion::WithinNodes);
      if (options.precision) lowered = withPrecision(std::move(lowered), *options.precision);
      workloads_[fused] = std::make_shared<const Workload>(std::move(lowered));
    }
    return workloads_[fused];
  }

  TimedSchedule plan(const Machine& machine, bool fused) const {
    Schedule schedule =
        makeSchedule(workload(fused), machine,
                     {options.objective, options.chosenStrategy(), fused, options.plan});
    Timing timing = timeSchedule(schedule);
    return {std::move(schedule), std::move(timing)};
  }

  /// Fusion adds operands to a nest, so on small scratchpads it can cost more than it saves, or not
  /// fit at all. A forced plan names the nests of one workload, and so settles the choice.
  TimedSchedule bestPlan(const Machine& machine) const {
    if (!options.fusion || options.plan != Plan{}) return plan(machine, options.fusion);
    const auto tryPlan = [&](bool fused) -> std::optional<TimedSchedule> {
      try {
        return plan(machine, fused);
      } catch (const InputError&) {
        return std::nullopt;
      }
    };
    const auto scoreOf = [&](const TimedSchedule& timed) {
      return score(timed.timing.total, machine, options.objective);
    };
    std::optional<TimedSchedule> fused = tryPlan(true);
    if (!fused) return plan(machine, false);
    if (scoreOf(*fused) > boundWithoutFusion(*workload(false), machine, options.objective)) {
      std::optional<TimedSchedule> unfused = tryPlan(false);
      if (unfused && scoreOf(*unfused) < scoreOf(*fused)) return std::move(*unfused);
    }
    return std::move(*fused);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::array<bool, 2> hasGraph_{};
  /// Nothing where `resolved` serves.
  mutable std::array<std::optional<Graph>, 2> graphs_;
  mutable std::array<std::shared_ptr<const Workload>, 2> workloads_;
};

Network::Network(Graph graph, const Options& options, const std::vector<Tensor>& inputs) {
  const auto data = std::make_shared<Data>();
  data->options = checkedOptions(options);
  if (smaug::hasBranches(graph)) {
    data->branching = std::make_shared<const Graph>(std::move(graph));
    graph = resolveBranches(*data->branching, completed(*data->branching, inputs), &data->taken);
  }
  data->resolved = std::move(graph);
  data_ = data;
}

const Graph& Network::graph() const { return data_->graph(options().fusion); }
const Graph& Network::unsimplified() const { return data_->resolved; }
const Options& Network::options() const { return data_->options; }
bool Network::hasBranches() const { return data_->branching != nullptr; }

Network Network::following(const std::vector<Tensor>& inputs) const {
  if (!hasBranches()) return *this;
  const auto data = std::make_shared<Data>();
  data->resolved = resolveBranches(*data_->branching, inputs, &data->taken);
  if (data->taken == data_->taken) return *this;
  data->options = data_->options;
  data->branching = data_->branching;
  Network other = *this;
  other.data_ = data;
  return other;
}

std::vector<Tensor> Network::runReference(const std::vector<Tensor>& inputs) const {
  require(!options().precision, "a precision is for timing alone, and gives no values");
  const std::vector<Tensor> checked = checkedInputs(graph(), inputs);
  const Network taken = following(checked);
  std::vector<Tensor> outputs;
  withThreads(options().threads, [&] {
    outputs = smaug::runReference(taken.graph(), followedBy(checked, initialStates(graph())));
  });
  outputs.resize(taken.graph().outputs().size());
  return outputs;
}

struct Simulator::Data {
  Data(Network source, const Machine& machine)
      : network(std::move(source)), timed(network.data_->bestPlan(machine)) {}

  Network network;
  TimedSchedule timed;
  std::once_flag reported;
  std::optional<Report> report;
  std::optional<Executor> executor;
  /// Empty before the first run.
  std::vector<Tensor> states;
};

Simulator::Simulator(Network network, const Hardware& hardware)
    : data_(std::make_unique<Data>(std::move(network), Machine(hardware))) {}

Simulator::Simulator(Graph graph, const Hardware& hardware, const Options& options)
    : Simulator(Network(std::move(graph), options), hardware) {}

Simulator::Simulator(Simulator&&) noexcept = default;
Simulator::~Simulator() = default;

const Network& Simulator::network() const { return data_->network; }
const Graph& Simulator::graph() const { return network().data_->graph(schedule().fusion); }
const Schedule& Simulator::schedule() const { return data_->timed.schedule; }
const Timing& Simulator::timing() const { return data_->timed.timing; }
const Figures& Simulator::total() const { return timing().total; }

const Report& Simulator::report() const {
  std::call_once(data_->reported,
                 [&] { data_->report = makeReport(graph(), schedule(), timing()); });
  return *data_->report;
}

std::vector<Tensor> Simulator::execute(const std::vector<Tensor>& inputs,
                                       std::optional<Mismatch>* mismatch) {
  require(!network().options().precision, "a precision is for timing alone, and gives no values");
  const std::vector<Tensor> checked = checkedInputs(graph(), inputs);
  if (Network taken = network().following(checked); taken.data_ != network().data_) {
    auto replanned = std::make_unique<Data>(std::move(taken), schedule().machine);
    replanned->states = std::move(data_->states);
    data_ = std::move(replanned);
  }
  if (data_->states.empty()) data_->states = initialStates(graph());
  const std::vector<Tensor> given = followedBy(checked, data_->states);

  // The reference backend has weights and results of its own, beside the executor's.
  if (mismatch != nullptr) requireMemoryFor(*schedule().workload, true, 2);

  RunResult result;
  withThreads(network().options().threads, [&] {
    if (!data_->executor) data_->executor.emplace(schedule());
    result = data_->executor->run(given, mismatch != nullptr);
    if (mismatch != nullptr) *mismatch = findMismatch(graph(), given, result);
  });
  const auto nextStates = result.outputs.begin() + std::ssize(graph().outputs());
  data_->states.assign(nextStates, result.outputs.end());
  return {result.outputs.begin(), nextStates};
}

std::vector<Tensor> Simulator::run(const std::vector<Tensor>& inputs) {
  return execute(inputs, nullptr);
}

std::optional<Mismatch> Simulator::verify(const std::vector<Tensor>& inputs,
                                          std::vector<Tensor>* outputs) {
  std::optional<Mismatch> mismatch;
  std::vector<Tensor> results = execute(inputs, &mismatch);
  if (outputs != nullptr) *outputs = std::move(results);
  if (!mismatch) return std::nullopt;
  // So far it names a node; the report knows the layer that the node is part of.
  for (const Layer& layer : report().layers)
    if (std::ranges::count(layer.nodes, mismatch->layer) > 0)
      return Mismatch{layer.name, mismatch->error, mismatch->tolerance};
  return mismatch;
}

void Simulator::reset() { data_->states.clear(); }

}  // namespace smaug
