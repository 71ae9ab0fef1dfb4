#pragma once

#include "core/workspace.h"
#include "smaug/simulator.h"

namespace smaug {

/// One operator on the tensors of a workspace.
struct OperatorCall {
  std::string op;
  /// An empty name leaves an optional input out.
  std::vector<std::string> inputs;
  /// The names for its first outputs. A tensor that exists already is written in place, and so
  /// keeps its layout and alignment; its sizes and type must be the output's.
  std::vector<std::string> outputs;
  Attributes attributes;
  /// For quantised operators.
  std::optional<Element> result;
  /// The inputs after the first are constants, so they are repacked for free, as a network's
  /// weights are.
  bool constantWeights = true;
};

/// Plans `call` for `hardware`, runs it tile by tile, and stores its outputs in `workspace`.
/// The report has the figures and the chosen tiles. The node is named after its first output, and
/// a forced plan refers to it by that name.
Report runOperator(Workspace& workspace, const OperatorCall& call,
                   const Hardware& hardware = Hardware(), const Options& options = {});

}  // namespace smaug
