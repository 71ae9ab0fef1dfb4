#pragma once

#include "core/workload.h"

// The steps of `lower`, each in time linear in the nests.
namespace smaug {

/// Adds a buffer, and returns a row-major view of all of it.
View addBuffer(Workload& workload, std::string name, Buffer::Kind kind, const TensorType& type);
/// The same, for a value that no node computes.
View addBuffer(Workload& workload, const Value& value);

/// Lowers `node`, whose position in its graph is `index`. Errors name it.
std::vector<View> lowerNode(Workload& workload, const Node& node, int index,
                            std::vector<View> inputs);

/// Refuses a network of too many nests.
void requireNestCount(int64_t count);

/// Whether a nest only maps elements: it has no kernel and no indirect operand.
bool isElementwise(const Nest& nest);

/// An operand of the finish that follows `along`, an axis for each dimension of `view`.
/// Dimensions along which it does not change are left out.
Operand finishOperand(std::string name, Role role, const View& view, const std::vector<int>& along);

/// The reverse: `operand`'s view with a dimension for each of `along`.
View viewAlong(const Nest& nest, const Operand& operand, const std::vector<int>& along);

/// The axes of `operand` from its longest stride to its shortest, if it visits each element of a
/// buffer of `bufferSize` once, in ascending order.
std::optional<std::vector<int>> axesInStorageOrder(const Operand& operand, int64_t bufferSize);

/// Merges each element-wise nest with the nests whose results only it reads. `groups` has a
/// number for each node of the graph, and only nests of the same group are merged.
void fuseNests(Workload& workload, const std::vector<int>& groups);

/// Drops each copy whose source can live inside its target instead.
void elideCopies(Workload& workload, Fusion fusion);

/// Joins the neighbouring axes of an element-wise nest that all its operands store together.
void joinAxes(Nest& nest);

}  // namespace smaug
