#include "core/dtype.h"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/case_conv.hpp>

#include "core/error.h"
#include "core/names.h"

namespace smaug {
namespace {

struct Traits {
  std::string_view name, numpyName;
  int bits, bytes;
  bool isSigned;
};

constexpr std::array<Traits, 15> kTraits{{
    {"bool", "bool", 8, 1, false},
    {"int4", "int4", 4, 1, true},
    {"int8", "int8", 8, 1, true},
    {"uint8", "uint8", 8, 1, false},
    {"int16", "int16", 16, 2, true},
    {"uint16", "uint16", 16, 2, false},
    {"int32", "int32", 32, 4, true},
    {"uint32", "uint32", 32, 4, false},
    {"int48", "int48", 48, 8, true},
    {"int64", "int64", 64, 8, true},
    {"uint64", "uint64", 64, 8, false},
    {"fp16", "float16", 16, 2, true},
    {"bf16", "bfloat16", 16, 2, true},
    {"fp32", "float32", 32, 4, true},
    {"fp64", "float64", 64, 8, true},
}};

const Traits& traitsOf(DType dtype) { return kTraits[static_cast<int>(dtype)]; }

}  // namespace

int bitsOf(DType dtype) { return traitsOf(dtype).bits; }
int bytesOf(DType dtype) { return traitsOf(dtype).bytes; }
std::string_view nameOf(DType dtype) { return traitsOf(dtype).name; }

DType parseDType(std::string_view name) {
  const std::string lower = boost::to_lower_copy(std::string(name));
  const auto found = std::ranges::find_if(kTraits, [&](const Traits& traits) {
    return lower == traits.name || lower == traits.numpyName;
  });
  if (found == kTraits.end()) failUnknown("type", name, namesOf(kTraits, &Traits::name));
  return static_cast<DType>(found - kTraits.begin());
}

IntegerRange rangeOf(DType dtype) {
  require(!isFloat(dtype), "found {} where an integer type is needed", nameOf(dtype));
  if (dtype == DType::Bool) return {0, 1};
  const Traits& traits = traitsOf(dtype);
  const int magnitudeBits = std::min(traits.isSigned ? traits.bits - 1 : traits.bits, 63);
  const auto max = static_cast<int64_t>((uint64_t{1} << magnitudeBits) - 1);
  return {traits.isSigned ? -max - 1 : 0, max};
}

}  // namespace smaug
