#include <numeric>

#include "core/passes.h"

namespace smaug {

bool isElementwise(const Nest& nest) {
  return !nest.kernel && nest.axesOfKind(AxisKind::Parallel) + 1 == 1U << nest.rank() &&
         std::ranges::none_of(nest.operands, [](const Operand& operand) {
           return operand.indirection || std::ranges::any_of(operand.index, [](const Index& index) {
                    return index != Index(index.axis);
                  });
         });
}

Operand finishOperand(std::string name, Role role, const View& view,
                      const std::vector<int>& along) {
  Operand operand{std::move(name), role, {view.buffer, view.dtype, {}, {}, view.offset}, {}, true};
  for (int dim = 0; dim < view.rank(); ++dim) {
    if (role != Role::Output && (view.dims[dim] == 1 || view.strides[dim] == 0)) continue;
    operand.view.dims.push_back(view.dims[dim]);
    operand.view.strides.push_back(view.strides[dim]);
    operand.index.emplace_back(along[dim]);
  }
  return operand;
}

View viewAlong(const Nest& nest, const Operand& operand, const std::vector<int>& along) {
  View view{operand.view.buffer, operand.view.dtype, {}, {}, operand.view.offset};
  for (const int axis : along) {
    const auto own = std::ranges::find(operand.index, axis, &Index::axis);
    view.dims.push_back(nest.axes[axis].extent);
    view.strides.push_back(
        own == operand.index.end() ? 0 : operand.view.strides[own - operand.index.begin()]);
  }
  return view;
}

std::optional<std::vector<int>> axesInStorageOrder(const Operand& operand, int64_t bufferSize) {
  const View& view = operand.view;
  if (view.offset != 0 || view.size() != bufferSize || operand.indirection) return {};
  std::vector<int> axes;
  int64_t inside = bufferSize;
  for (const int64_t dim : view.storageOrder()) {
    if (view.dims[dim] == 1) continue;
    inside /= view.dims[dim];
    if (view.strides[dim] != inside) return {};
    axes.push_back(operand.index[dim].axis);
  }
  return axes;
}

void joinAxes(Nest& nest) {
  if (!isElementwise(nest) || nest.rank() < 2) return;
  std::vector<int> along(nest.rank());
  std::iota(along.begin(), along.end(), 0);
  std::vector<View> views;
  for (const Operand& operand : nest.operands) views.push_back(viewAlong(nest, operand, along));
  Dims dims{nest.axes[0].extent};
  for (int axis = 1; axis < nest.rank(); ++axis) {
    const bool joins = std::ranges::all_of(views, [&](const View& view) {
      return view.strides[axis - 1] == view.strides[axis] * view.dims[axis];
    });
    if (!joins) dims.push_back(1);
    dims.back() *= nest.axes[axis].extent;
  }
  if (dims.size() == along.size()) return;
  along.resize(dims.size());
  nest.axes.resize(dims.size());
  for (const int axis : along) nest.axes[axis].extent = dims[axis];
  for (size_t id = 0; id < views.size(); ++id) {
    Operand& operand = nest.operands[id];
    operand = finishOperand(operand.name, operand.role, *views[id].tryReshape(dims), along);
  }
}

}  // namespace smaug
