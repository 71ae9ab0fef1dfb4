#include "core/vector.h"

#include <algorithm>
#include <cstdlib>

#include "core/error.h"
#include "core/names.h"

namespace smaug {
namespace {

Isa widestOfCpu() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return Isa::Baseline;
  const bool has512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has512 ? Isa::Avx512 : Isa::Avx2;
#else
  return Isa::Baseline;
#endif
}

Isa widestAllowed() {
  const char* limit = std::getenv("SMAUG_MAX_ISA");
  if (limit == nullptr || *limit == '\0') return Isa::Avx512;
  const std::vector<std::string> names{"baseline", "avx2", "avx512"};
  return static_cast<Isa>(positionNamed("value of SMAUG_MAX_ISA", limit, names));
}

}  // namespace

Isa hostIsa() {
  static const Isa kIsa = std::min(widestOfCpu(), widestAllowed());
  return kIsa;
}

}  // namespace smaug
