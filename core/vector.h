#pragma once

#include <utility>

namespace smaug {

enum class Isa { Baseline, Avx2, Avx512 };

/// The widest vector instructions of this CPU, limited by the environment variable SMAUG_MAX_ISA
/// (baseline, avx2 or avx512).
Isa hostIsa();

#if defined(__x86_64__)
namespace detail {
template <class Body>
[[gnu::target("avx2,fma,f16c,bmi2"), gnu::flatten]] void withAvx2(Body& body) {
  body();
}
template <class Body>
[[gnu::target("avx2,fma,f16c,bmi2,avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void
withAvx512(Body& body) {
  body();
}
}  // namespace detail
#endif

/// Runs `body`, a plain loop, as compiled for the widest vector instructions available.
/// All that it calls is inlined, so keep it small, and capture by value.
template <class Body>
void vectorised(Body body) {
#if defined(__x86_64__)
  const Isa isa = hostIsa();
  if (isa == Isa::Avx512) return detail::withAvx512(body);
  if (isa == Isa::Avx2) return detail::withAvx2(body);
#endif
  body();
}

}  // namespace smaug
