#pragma once

namespace smaug {

/// The most operands of a nest, its output included, and the most stages of its finish.
constexpr int kMaxOperands = 24;
constexpr int kMaxStages = 64;

}  // namespace smaug
