#pragma once

#include "smaug/topology/messages.h"

namespace smaug::topology {

/// A value, with the meaning of its dimensions, by which SMAUG's operators choose what to do.
struct LaidOut {
  ValueId value = kAbsent;
  Layout layout = Layout::Any;
};

/// Adds the nodes that do the work of `node`, which is one of SMAUG's operators other than Data,
/// and returns its outputs.
std::vector<LaidOut> addOriginalOperator(Graph& graph, const proto::NodeProto& node,
                                         const std::vector<LaidOut>& inputs);

}  // namespace smaug::topology
