#include "core/nest.h"

namespace smaug {
namespace {

int addAxis(Nest& nest, std::string name, int64_t extent, AxisKind kind) {
  require(nest.rank() < kMaxRank, "the operation needs more than the limit of {} loops", kMaxRank);
  require(extent >= 0, "the size of '{}' is {}", name, extent);
  nest.axes.push_back({std::move(name), extent, kind});
  return nest.rank() - 1;
}

int addOperand(Nest& nest, Operand operand) {
  SMAUG_CHECK(std::ssize(operand.index) == operand.view.rank());
  nest.operands.push_back(std::move(operand));
  return static_cast<int>(nest.operands.size()) - 1;
}

int addLocal(Nest& nest, std::string name, Role role, DType dtype, const std::vector<int>& along) {
  View view{.dtype = dtype};
  for (const int axis : along) view.dims.push_back(nest.axes.at(axis).extent);
  view.strides = denseStrides(view.dims);
  return addOperand(nest, {std::move(name), role, std::move(view), {along.begin(), along.end()}});
}

}  // namespace

AxisSet axisSet(const std::vector<int>& axes) {
  AxisSet set = 0;
  for (const int axis : axes)
    if (axis >= 0) set |= 1U << axis;
  return set;
}

AxisSet Operand::axes() const {
  AxisSet set = 0;
  for (const Index& dim : index) {
    if (dim.axis >= 0) set |= 1U << dim.axis;
    if (dim.tap >= 0) set |= 1U << dim.tap;
  }
  return set;
}

Box Operand::region(const Box& tile) const {
  Box region;
  for (size_t dim = 0; dim < index.size(); ++dim)
    region[dim] = index[dim].reach(tile, view.dims[dim]);
  return region;
}

int Nest::parallel(std::string name, int64_t extent) {
  return addAxis(*this, std::move(name), extent, AxisKind::Parallel);
}

int Nest::reduction(std::string name, int64_t extent) {
  return addAxis(*this, std::move(name), extent, AxisKind::Reduction);
}

int Nest::whole(std::string name, int64_t extent) {
  return addAxis(*this, std::move(name), extent, AxisKind::Whole);
}

int Nest::read(std::string name, View view, std::vector<Index> index, Role role) {
  return addOperand(*this, {std::move(name), role, std::move(view), std::move(index)});
}

int Nest::accumulate(std::string name, DType dtype, const std::vector<int>& along) {
  return addLocal(*this, std::move(name), Role::Accumulator, dtype, along);
}

int Nest::scratch(std::string name, DType dtype, const std::vector<int>& along) {
  return addLocal(*this, std::move(name), Role::Scratch, dtype, along);
}

Source Nest::stage(Function function, std::vector<Source> sources, DType dtype) {
  if (!function.lanes.empty()) {
    SMAUG_CHECK(function.lanes.size() == sources.size() + 1);
    for (size_t i = 0; i <= sources.size(); ++i) {
      const DType given = i == sources.size()  ? dtype
                          : sources[i].isStage ? stages.at(sources[i].id).dtype
                                               : operands.at(sources[i].id).view.dtype;
      require(laneOf(given) == laneOf(function.lanes[i]), "found {} where {} is needed",
              nameOf(given), nameOf(function.lanes[i]));
    }
  }
  stages.push_back({std::move(function), std::move(sources), dtype});
  return {true, static_cast<int>(stages.size()) - 1};
}

void Nest::write(View view, const std::vector<int>& along, Source source) {
  addOperand(*this, {"output", Role::Output, std::move(view), {along.begin(), along.end()}, true});
  result = source;
}

AxisSet Nest::axesOfKind(AxisKind kind) const {
  AxisSet set = 0;
  for (int axis = 0; axis < rank(); ++axis)
    if (axes[axis].kind == kind) set |= 1U << axis;
  return set;
}

Box Nest::box() const {
  Box box;
  for (int axis = 0; axis < rank(); ++axis) box[axis] = {0, axes[axis].extent};
  return box;
}

}  // namespace smaug
