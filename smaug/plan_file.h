#pragma once

#include <filesystem>

#include "backends/scratchpad/plan.h"

namespace smaug {

/// A plan in protobuf's text format; the schema is smaug/plan_file.proto.
std::string planToText(const Plan& plan);
/// `origin` names the text in error messages.
Plan planFromText(const std::string& text, const std::string& origin = "plan");

Plan readPlan(const std::filesystem::path& path);
void writePlan(const std::filesystem::path& path, const Plan& plan);

}  // namespace smaug
