#pragma once

// Include this before Highway, to compile a file once for each Isa. The choice among the results
// follows hostIsa(), so Highway's library is not linked.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#define HWY_COMPILE_ALL_ATTAINABLE
