#pragma once

#include "backends/scratchpad/plan.h"
#include "core/nest.h"

// A Tiling gives axes and operands by position, and a NestPlan by name.
namespace smaug {

/// Each refuses an unknown name.
int axisNamed(const Nest& nest, std::string_view name);
int operandNamed(const Nest& nest, std::string_view name);

/// Whether `plan` says anything about the tiling of its nest.
bool choosesTiling(const NestPlan& plan);

/// `tiling`, with every choice that `plan` makes in place of its own.
Tiling withChoices(const Nest& nest, Tiling tiling, const NestPlan& plan);

/// The plan that makes every choice of `tiling`.
NestPlan choicesOf(const Nest& nest, const Tiling& tiling);

}  // namespace smaug
