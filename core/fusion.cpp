#include "core/nest_limits.h"
#include "core/passes.h"

namespace smaug {
namespace {

/// Each operand of a finish takes a buffer, so very wide nests tile badly.
constexpr size_t kMostFusedOperands = 16;

bool isFused(const Nest& nest) { return nest.operands.empty(); }

DType typeOf(const Nest& nest, Source source) {
  return source.isStage ? nest.stages[source.id].dtype : nest.operands[source.id].view.dtype;
}

/// Whether storing the result changes its value, beyond the rounding of a float.
bool wraps(const Nest& nest) {
  const DType stored = nest.output().view.dtype, computed = typeOf(nest, nest.result);
  if (isFloat(stored)) return false;
  const IntegerRange room = rangeOf(stored), needed = rangeOf(computed);
  return needed.min < room.min || needed.max > room.max;
}

/// The operands of the element-wise `nest`, restated on the axes of `host`. `own` and `theirs` are
/// the axes of each in the storage order of the tensor that they share.
std::optional<std::vector<Operand>> restate(const Nest& nest, const std::vector<int>& own,
                                            const Nest& host, const std::vector<int>& theirs) {
  Dims dims;
  for (const int axis : theirs) dims.push_back(host.axes[axis].extent);
  std::vector<int> along;
  for (const Index& index : host.output().index) along.push_back(index.axis);
  std::vector<Operand> operands;
  for (const Operand& operand : nest.operands) {
    std::optional<View> view = viewAlong(nest, operand, own).tryReshape(dims);
    if (!view) return {};
    const Operand stored{.view = *std::move(view), .index = {theirs.begin(), theirs.end()}};
    operands.push_back(
        finishOperand(operand.name, operand.role, viewAlong(host, stored, along), along));
  }
  return operands;
}

class Fuser {
 public:
  Fuser(Workload& workload, const std::vector<int>& groups)
      : workload_(workload),
        nests_(workload.nests),
        groups_(groups),
        uses_(workload.buffers.size()) {
    for (int index = 0; index < std::ssize(nests_); ++index) {
      for (const Operand& operand : nests_[index].operands)
        if (operand.isRead()) ++uses_[operand.view.buffer].readers;
      Uses& written = uses_[nests_[index].output().view.buffer];
      ++written.writers;
      written.writer = index;
    }
  }

  void run() {
    for (int index = 0; index < std::ssize(nests_); ++index)
      while (isElementwise(nests_[index]) && absorbOne(index)) {
      }
    std::erase_if(nests_, isFused);
    for (View& value : workload_.values)
      if (value && uses_[value.buffer].isGone) value = {};
  }

 private:
  struct Uses {
    int readers = 0, writers = 0, writer = -1;
    bool isGone = false;
  };

  bool isConstant(const Nest& nest) const {
    return workload_.buffers[nest.output().view.buffer].kind == Buffer::Kind::Constant;
  }

  /// A nest can take in any number of element-wise producers but only one kernel, so those go
  /// first. Of the kernels, the latest moves least.
  bool absorbOne(int index) {
    const Nest& consumer = nests_[index];
    std::vector<std::pair<int, int>> candidates;
    for (int id = 0; id + 1 < std::ssize(consumer.operands); ++id) {
      const int buffer = consumer.operands[id].view.buffer;
      const Uses& uses = uses_[buffer];
      if (uses.readers != 1 || uses.writers != 1) continue;
      if (workload_.buffers[buffer].kind == Buffer::Kind::Output) continue;
      const Nest& producer = nests_[uses.writer];
      if (groups_[producer.nodes[0]] != groups_[consumer.nodes[0]]) continue;
      if (isConstant(producer) != isConstant(consumer) || wraps(producer)) continue;
      if (producer.operands.size() + consumer.operands.size() > kMostFusedOperands + 2) continue;
      if (producer.stages.size() + consumer.stages.size() > kMaxStages) continue;
      candidates.emplace_back(isElementwise(producer) ? std::ssize(nests_) : uses.writer, id);
    }
    std::ranges::sort(candidates, std::greater{});
    return std::ranges::any_of(candidates, [&](auto pair) { return absorb(index, pair.second); });
  }

  bool absorb(int index, int link) {
    Nest& consumer = nests_[index];
    const int buffer = consumer.operands[link].view.buffer;
    const int64_t size = workload_.buffers[buffer].size;
    Nest& producer = nests_[uses_[buffer].writer];
    const auto read = axesInStorageOrder(consumer.operands[link], size);
    const auto written = axesInStorageOrder(producer.output(), size);
    if (!read || !written || consumer.output().view.size() != size) return false;

    std::optional<std::vector<Operand>> operands;
    if (isElementwise(producer) && (operands = restate(producer, *written, consumer, *read))) {
      producer.operands = *std::move(operands);
      producer.axes = consumer.axes;
    } else if ((operands = restate(consumer, *read, producer, *written))) {
      consumer.operands = *std::move(operands);
    } else {
      return false;
    }
    append(producer, consumer, link);
    consumer = std::exchange(producer, {});
    uses_[buffer].isGone = true;
    return true;
  }

  /// Continues `producer`'s finish with `consumer`'s, whose operand `link` was its result.
  void append(Nest& producer, Nest& consumer, int link) {
    producer.operands.pop_back();
    std::vector<Source> sources;
    for (int id = 0; id + 1 < std::ssize(consumer.operands); ++id)
      sources.push_back(id == link ? producer.result : share(producer, consumer.operands[id]));
    const int firstStage = static_cast<int>(producer.stages.size());
    const auto renamed = [&](Source source) {
      return source.isStage ? Source{true, firstStage + source.id} : sources[source.id];
    };
    for (Stage& stage : consumer.stages) {
      std::ranges::transform(stage.sources, stage.sources.begin(), renamed);
      producer.stages.push_back(std::move(stage));
    }
    producer.result = renamed(consumer.result);
    producer.operands.push_back(consumer.output());
    for (const int node : consumer.nodes)
      if (std::ranges::find(producer.nodes, node) == producer.nodes.end())
        producer.nodes.push_back(node);
  }

  /// Adds `operand` to the finish of `nest`, unless that reads the same elements already.
  Source share(Nest& nest, const Operand& operand) {
    for (int id = 0; id < std::ssize(nest.operands); ++id) {
      const Operand& other = nest.operands[id];
      if (other.finishOnly && other.index == operand.index &&
          other.view.sameElements(operand.view)) {
        --uses_[operand.view.buffer].readers;
        return {false, id};
      }
    }
    nest.operands.push_back(operand);
    return {false, static_cast<int>(nest.operands.size()) - 1};
  }

  Workload& workload_;
  std::vector<Nest>& nests_;
  const std::vector<int>& groups_;
  std::vector<Uses> uses_;
};

}  // namespace

void fuseNests(Workload& workload, const std::vector<int>& groups) {
  Fuser(workload, groups).run();
}

}  // namespace smaug
