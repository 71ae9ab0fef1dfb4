#include "core/lanes.h"

#include <algorithm>
#include <bit>

#include <fp16.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "core/vector.h"

namespace smaug {
namespace {

/// A codec names a type's storage and lanes, and converts one element each way.
template <class StoredType, class LaneType>
struct Plain {
  using Stored = StoredType;
  using Lane = LaneType;
  static Lane decode(Stored x) { return x; }
  static Stored encode(Lane x) { return static_cast<Stored>(x); }
};

struct Boolean : Plain<uint8_t, int32_t> {
  static Lane decode(Stored x) { return x != 0; }
  static Stored encode(Lane x) { return x != 0; }
};

/// A signed integer with fewer bits than its storage.
template <class Stored, class Lane, int kBits>
struct Short : Plain<Stored, Lane> {
  static Stored encode(Lane x) {
    constexpr int kSpare = sizeof(Lane) * 8 - kBits;
    return static_cast<Stored>(x << kSpare >> kSpare);
  }
};

struct Half : Plain<uint16_t, float> {
  static Lane decode(Stored x) { return fp16_ieee_to_fp32_value(x); }
  static Stored encode(Lane x) { return fp16_ieee_from_fp32_value(x); }
};

struct Brain : Plain<uint16_t, float> {
  static Lane decode(Stored x) { return std::bit_cast<float>(uint32_t{x} << 16); }
  static Stored encode(Lane x) {
    const auto bits = std::bit_cast<uint32_t>(x);
    const bool isNan = (bits & 0x7fffffff) > 0x7f800000;
    return (isNan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

template <class Body>
void visitCodec(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::Bool: return body(Boolean{});
    case DType::Int4: return body(Short<int8_t, int32_t, 4>{});
    case DType::Int8: return body(Plain<int8_t, int32_t>{});
    case DType::UInt8: return body(Plain<uint8_t, int32_t>{});
    case DType::Int16: return body(Plain<int16_t, int32_t>{});
    case DType::UInt16: return body(Plain<uint16_t, int32_t>{});
    case DType::Int32: return body(Plain<int32_t, int32_t>{});
    case DType::UInt32: return body(Plain<uint32_t, int64_t>{});
    case DType::Int48: return body(Short<int64_t, int64_t, 48>{});
    case DType::Int64:
    case DType::UInt64: return body(Plain<int64_t, int64_t>{});
    case DType::Float16: return body(Half{});
    case DType::BFloat16: return body(Brain{});
    case DType::Float32: return body(Plain<float, float>{});
    case DType::Float64: return body(Plain<double, double>{});
  }
}

/// Rows that follow each other without a gap are one long row.
Rows joined(Rows rows) {
  if (rows.length == 1) return {1, rows.count, 0, rows.pitch};
  if (rows.pitch == rows.length * rows.stride) return {1, rows.count * rows.length, 0, rows.stride};
  return rows;
}

#if defined(__x86_64__)
// Compilers do not find the CPU's half conversions by themselves.
[[gnu::target("avx2,f16c")]] void widenHalves(float* out, const uint16_t* in, Rows rows) {
  for (int64_t row = 0; row < rows.count; ++row, out += rows.length, in += rows.pitch) {
    int64_t i = 0;
    for (; rows.stride == 1 && i + 8 <= rows.length; i += 8)
      _mm256_storeu_ps(out + i,
                       _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i))));
    for (; i < rows.length; ++i) out[i] = _cvtsh_ss(in[i * rows.stride]);
  }
}

[[gnu::target("avx2,f16c")]] void narrowHalves(uint16_t* out, const float* in, Rows rows) {
  for (int64_t row = 0; row < rows.count; ++row, in += rows.length, out += rows.pitch) {
    int64_t i = 0;
    for (; rows.stride == 1 && i + 8 <= rows.length; i += 8)
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                       _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
    for (; i < rows.length; ++i) out[i * rows.stride] = _cvtss_sh(in[i], _MM_FROUND_TO_NEAREST_INT);
  }
}
#endif

template <class Codec>
void decodeRows(typename Codec::Lane* lanes, const typename Codec::Stored* source, Rows rows) {
  vectorised([=] {
    for (int64_t row = 0; row < rows.count; ++row) {
      auto* __restrict out = lanes + row * rows.length;
      const auto* __restrict in = source + row * rows.pitch;
      if (rows.stride == 1) {
        for (int64_t i = 0; i < rows.length; ++i) out[i] = Codec::decode(in[i]);
      } else if (rows.stride == 0) {
        std::fill_n(out, rows.length, Codec::decode(*in));
      } else {
        for (int64_t i = 0; i < rows.length; ++i) out[i] = Codec::decode(in[i * rows.stride]);
      }
    }
  });
}

template <class Codec>
void encodeRows(typename Codec::Stored* target, const typename Codec::Lane* lanes, Rows rows) {
  vectorised([=, captured = rows] {
    // A store of bytes might change a capture, which would keep the loops scalar.
    const Rows rows = captured;
    for (int64_t row = 0; row < rows.count; ++row) {
      const auto* __restrict in = lanes + row * rows.length;
      auto* __restrict out = target + row * rows.pitch;
      if (rows.stride == 1) {
        for (int64_t i = 0; i < rows.length; ++i) out[i] = Codec::encode(in[i]);
      } else {
        for (int64_t i = 0; i < rows.length; ++i) out[i * rows.stride] = Codec::encode(in[i]);
      }
    }
  });
}

}  // namespace

void widenRows(void* lanes, const void* source, DType dtype, Rows rows) {
  if (rows.count == 0 || rows.length == 0) return;
  rows = joined(rows);
#if defined(__x86_64__)
  if (dtype == DType::Float16 && hostIsa() != Isa::Baseline)
    return widenHalves(static_cast<float*>(lanes), static_cast<const uint16_t*>(source), rows);
#endif
  visitCodec(dtype, [&]<class Codec>(Codec) {
    decodeRows<Codec>(static_cast<typename Codec::Lane*>(lanes),
                      static_cast<const typename Codec::Stored*>(source), rows);
  });
}

void narrowRows(void* target, DType dtype, const void* lanes, Rows rows) {
  rows = joined(rows);
#if defined(__x86_64__)
  if (dtype == DType::Float16 && hostIsa() != Isa::Baseline)
    return narrowHalves(static_cast<uint16_t*>(target), static_cast<const float*>(lanes), rows);
#endif
  visitCodec(dtype, [&]<class Codec>(Codec) {
    encodeRows<Codec>(static_cast<typename Codec::Stored*>(target),
                      static_cast<const typename Codec::Lane*>(lanes), rows);
  });
}

void widen(void* lanes, const void* source, DType dtype, int64_t count, int64_t stride) {
  widenRows(lanes, source, dtype, {1, count, 0, stride});
}

void narrow(void* target, DType dtype, const void* lanes, int64_t count, int64_t stride) {
  narrowRows(target, dtype, lanes, {1, count, 0, stride});
}

}  // namespace smaug
