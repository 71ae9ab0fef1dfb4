#pragma once

#include "operators/kernels/convolve.h"

namespace smaug {

/// How the taps of a window are combined, in each channel by itself. A NaN wins Max and Min.
enum class Fold : uint8_t { Sum, Max, Min };

/// sums[window, channel] = the fold of the window's taps that are not padding. The largest of no
/// taps is the type's lowest value, and the smallest its highest.
void pool(const Windows& input, Fold fold, const Sums& sums, Isa isa = hostIsa());

/// As convolve, with vectors that run across the groups: for depthwise and other narrow groups.
void convolveAcrossGroups(const Windows& input, int64_t zeroPoint, const Filters& filters,
                          const Sums& sums, Isa isa);

}  // namespace smaug
