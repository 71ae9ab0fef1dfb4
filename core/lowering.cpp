#include "core/lowering.h"

#include <numeric>

#include "core/interrupt.h"
#include "core/nest_limits.h"
#include "core/operator.h"
#include "core/passes.h"

namespace smaug {
namespace {

/// Keeps every count of cycles and bytes of a nest far from overflow.
constexpr double kMaxPoints = 0x1p52;

double pointsOf(const Nest& nest, AxisSet axes) {
  double points = 1;
  for (int axis = 0; axis < nest.rank(); ++axis)
    if (contains(axes, axis)) points *= static_cast<double>(nest.axes[axis].extent);
  return points;
}

/// A nest with a parallel axis for each dimension of a target, in storage order.
class ElementwiseNest {
 public:
  ElementwiseNest(const Lowering& lowering, const View& target)
      : lowering_(lowering), dims_(target.dims) {
    for (const int64_t dim : target.storageOrder()) {
      if (dims_[dim] == 1) continue;
      nest.parallel(fmt::format("d{}", nest.rank()), dims_[dim]);
      order_.push_back(dim);
    }
    if (nest.axes.empty()) nest.parallel("d0", 1);
  }

  Source read(const View& view) {
    const Role role = lowering_.isConstant(view) ? Role::Weight : Role::Input;
    const View own = inAxisOrder(view);
    Operand operand = finishOperand("input", role, own, axes());
    for (int id = 0; id < std::ssize(nest.operands); ++id)
      if (nest.operands[id].index == operand.index &&
          nest.operands[id].view.sameElements(operand.view))
        return {false, id};
    nest.operands.push_back(std::move(operand));
    return {false, static_cast<int>(nest.operands.size()) - 1};
  }

  /// Indices keep every dimension, with size one where they do not change.
  int readIndices(const View& indices) {
    require(!isFloat(indices.dtype), "indices must be integers, not {}", nameOf(indices.dtype));
    View view = inAxisOrder(indices);
    std::vector<Index> index(view.rank());
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (view.strides[axis] != 0) index[axis] = axis;
      if (view.strides[axis] == 0) view.dims[axis] = 1;
    }
    return nest.read("indices", std::move(view), std::move(index));
  }

  void write(const View& target, Source source) { nest.write(inAxisOrder(target), axes(), source); }

  View inAxisOrder(const View& view) const {
    const View full = view.broadcast(dims_);
    View result{full.buffer, full.dtype, {}, {}, full.offset};
    for (const int64_t dim : order_) {
      result.dims.push_back(full.dims[dim]);
      result.strides.push_back(full.strides[dim]);
    }
    return result;
  }

  std::vector<int> axes() const {
    std::vector<int> all(order_.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  Nest nest;

 private:
  const Lowering& lowering_;
  Dims dims_, order_;
};

/// `table` with index zero along `dim`.
View firstEntry(View table, int dim) {
  table.dims[dim] = 1;
  return table;
}

}  // namespace

void requireNestCount(int64_t count) {
  require(count <= kMaxNodes, "the network needs more than the limit of {} loop nests", kMaxNodes);
}

Lowering::Lowering(Workload& workload, int node, std::string_view name, std::vector<View> inputs,
                   const Attributes& attributes, std::optional<Element> result)
    : inputs(std::move(inputs)),
      attributes(attributes),
      result(std::move(result)),
      workload_(workload),
      node_(node),
      name_(name) {}

const View& Lowering::input(int position) const {
  require(has(position), "input {} is missing", position);
  return inputs[position];
}

bool Lowering::isConstant(const View& view) const {
  require(static_cast<bool>(view), "an input is missing");
  return workload_.buffers[view.buffer].kind == Buffer::Kind::Constant;
}

double Lowering::density(const View& view) const {
  return workload_.buffers.at(view.buffer).density;
}

View Lowering::allocate(const Dims& dims, DType dtype) {
  // It counts as constant until something else is written to it.
  return addBuffer(workload_, std::string(name_), Buffer::Kind::Constant, {dims, dtype});
}

View Lowering::allocateLike(const View& like, const Dims& dims, DType dtype) {
  SMAUG_CHECK(like.dims.size() == dims.size());
  View view = allocate(dims, dtype);
  const Dims order = like.storageOrder();
  int64_t stride = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    view.strides[*dim] = stride;
    stride *= std::max<int64_t>(dims[*dim], 1);
  }
  return view;
}

View Lowering::constant(Tensor tensor) {
  return constant(tensor.type(), [tensor] { return tensor; });
}

View Lowering::constant(TensorType type, TensorSource data) {
  View view = addBuffer(workload_, std::string(name_), Buffer::Kind::Constant, type);
  workload_.buffers[view.buffer].data = std::move(data);
  return view;
}

void Lowering::emit(Nest nest) {
  SMAUG_CHECK(!nest.operands.empty() && nest.output().role == Role::Output);
  SMAUG_CHECK(nest.operands.size() <= kMaxOperands && nest.stages.size() <= kMaxStages);
  const Operand& output = nest.output();
  pollInterrupt();
  if (output.view.size() == 0) return;
  for (int dim = 0; dim < output.view.rank(); ++dim)
    SMAUG_CHECK(output.view.dims[dim] == nest.axes.at(output.index[dim].axis).extent);
  require(pointsOf(nest, ~AxisSet{0}) <= kMaxPoints,
          "the operation has more than the limit of 2^52 steps");
  if (nest.macs < 0) {
    nest.macs = 0;
    for (const MatrixWork& work : nest.matrixWork)
      nest.macs +=
          static_cast<int64_t>(pointsOf(nest, work.groups | work.m | work.n | work.k | work.taps));
  }
  if (nest.axes.empty()) nest.parallel("d0", 1);
  for (const Operand& operand : nest.operands)
    if (operand.isRead() && !isConstant(operand.view) && isConstant(output.view))
      workload_.buffers[output.view.buffer].kind = Buffer::Kind::Intermediate;
  requireNestCount(std::ssize(workload_.nests) + 1);
  nest.nodes = {node_};
  workload_.nests.push_back(std::move(nest));
}

View Lowering::emit(Nest nest, int accumulator) {
  const Operand& sums = nest.operands.at(accumulator);
  View view = allocate(sums.view.dims, sums.view.dtype);
  std::vector<int> along;
  for (const Index& index : sums.index) along.push_back(index.axis);
  nest.write(view, along, {false, accumulator});
  emit(std::move(nest));
  return view;
}

void Lowering::unroll(int64_t count, const std::function<void(int64_t)>& step) {
  const int64_t made = workload_.isTrial ? std::min<int64_t>(count, 2) : count;
  int64_t before = 0;
  for (int64_t i = 0; i < made; ++i) {
    before = std::ssize(workload_.nests);
    step(i);
  }
  workload_.leftOutNests += (count - made) * (std::ssize(workload_.nests) - before);
}

View Lowering::map(Function function, const std::vector<View>& operands, DType dtype) {
  Dims dims;
  for (const View& operand : operands) dims = broadcastDims(dims, operand.dims);
  const View* like = nullptr;
  for (const View& operand : operands)
    if (operand.dims == dims && (like == nullptr || (isConstant(*like) && !isConstant(operand))))
      like = &operand;
  View target = like != nullptr ? allocateLike(*like, dims, dtype) : allocate(dims, dtype);
  mapInto(target, std::move(function), operands);
  return target;
}

void Lowering::mapInto(const View& target, Function function, const std::vector<View>& operands) {
  require(operands.size() < kMaxOperands, "one step has more than the limit of {} inputs",
          kMaxOperands - 1);
  ElementwiseNest step(*this, target);
  std::vector<Source> sources;
  for (const View& operand : operands) sources.push_back(step.read(operand));
  step.write(target, step.nest.stage(std::move(function), std::move(sources), target.dtype));
  emit(std::move(step.nest));
}

void Lowering::copy(const View& target, const View& source) {
  require(laneOf(target.dtype) == laneOf(source.dtype), "found {} where {} is needed",
          nameOf(source.dtype), nameOf(target.dtype));
  ElementwiseNest step(*this, target);
  step.write(target, step.read(source));
  emit(std::move(step.nest));
  // Weights that are repacked stay as compressed as they were.
  const Buffer& from = workload_.buffers[source.buffer];
  Buffer& to = workload_.buffers[target.buffer];
  if (to.kind == Buffer::Kind::Constant && to.size == from.size && to.dtype == from.dtype) {
    to.storedBits = from.storedBits;
    to.density = from.density;
  }
}

void Lowering::fill(const View& target, double value) {
  const Tensor lane = Tensor::fromValues({{}, laneOf(target.dtype)}, {&value, 1});
  visitLane(target.dtype, [&]<class Lane>() {
    const auto apply = [element = *lane.data<Lane>()](void* out, const void* const*,
                                                      int64_t count) {
      std::fill_n(static_cast<Lane*>(out), count, element);
    };
    mapInto(target, {apply, {VectorOp::Move}}, {});
  });
}

View Lowering::storeAs(const View& view, DType dtype) {
  if (view.dtype == dtype) return view;
  const View target = allocateLike(view, view.dims, dtype);
  copy(target, view);
  return target.withQuantization(view.quantization);
}

View Lowering::reshape(const View& view, const Dims& dims) {
  if (std::optional<View> reshaped = view.tryReshape(dims)) return *std::move(reshaped);
  const View dense = allocate(view.dims, view.dtype).withQuantization(view.quantization);
  copy(dense, view);
  return *dense.tryReshape(dims);
}

View Lowering::gather(const View& table, int dim, const View& indices) {
  SMAUG_CHECK(indices.rank() == table.rank());
  dim = normalizeAxis(dim, table.rank());
  const View entry = firstEntry(table, dim);
  View target = allocate(broadcastDims(entry.dims, indices.dims), table.dtype);
  ElementwiseNest step(*this, target);
  const int positions = step.readIndices(indices);
  const std::vector<int> axes = step.axes();
  const int entries = step.nest.read("table", step.inAxisOrder(entry), {axes.begin(), axes.end()});
  step.nest.operands[entries].indirection = {positions, table.strides[dim], table.dims[dim]};
  step.write(target, {false, entries});
  emit(std::move(step.nest));
  if (table.quantization && !table.quantization->perChannel())
    target.quantization = table.quantization;
  return target;
}

void Lowering::scatter(const View& target, int dim, const View& indices, const View& updates) {
  SMAUG_CHECK(indices.rank() == target.rank());
  dim = normalizeAxis(dim, target.rank());
  const View entry = firstEntry(target, dim);
  const Dims dims = broadcastDims(broadcastDims(entry.dims, indices.dims), updates.dims);
  ElementwiseNest step(*this, {.dims = dims, .strides = denseStrides(dims)});
  const int positions = step.readIndices(indices);
  step.write(entry, step.read(updates));
  step.nest.operands.back().indirection = {positions, target.strides[dim], target.dims[dim]};
  emit(std::move(step.nest));
}

std::vector<View> Lowering::callAll(std::string_view op, std::vector<View> operands,
                                    const Attributes& settings, std::optional<Element> element) {
  while (!operands.empty() && !operands.back()) operands.pop_back();
  Lowering inner(workload_, node_, name_, std::move(operands), settings, std::move(element));
  return lowerOperator(findOperator(op), inner);
}

View Lowering::call(std::string_view op, std::vector<View> operands, const Attributes& settings,
                    std::optional<Element> element) {
  return callAll(op, std::move(operands), settings, std::move(element)).front();
}

}  // namespace smaug
