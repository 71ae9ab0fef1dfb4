#include "operators/kernels/panel.h"
#include "operators/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/kernels/panel_vector.cpp"
#include <hwy/foreach_target.h>

#include "operators/kernels/lanes-inl.h"

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace smaug::HWY_NAMESPACE {
namespace {

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

constexpr int kLanes = hn::MaxLanes(FloatTag());
/// A block of sums that fills the registers.
constexpr int kBlockRows = 6, kBlockVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;

// A rule says how many inputs share a 32-bit lane, how weights are packed to match, and how the two
// are multiplied.

struct FloatRule {
  using Tag = FloatTag;
  using Input = float;
  static constexpr int kGranule = 1;

  template <class Weight>
  static HWY_INLINE Floats load(const Weight* from, int count, Floats /*zeroPoints*/) {
    const auto weights = loadFirst(hn::Rebind<Weight, Tag>(), from, count);
    if constexpr (std::is_same_v<Weight, float>) {
      return weights;
    } else {
      return hn::PromoteTo(Tag(), weights);
    }
  }
  static HWY_INLINE Floats join(const Floats* steps) { return steps[0]; }
  static HWY_INLINE Floats multiplyAdd(Floats x, Floats w, Floats sum) {
    return hn::MulAdd(x, w, sum);
  }
};

struct IntegerRule {
  using Tag = IntTag;

  template <class Weight>
  static HWY_INLINE Ints load(const Weight* from, int count, Ints zeroPoints) {
    return hn::PromoteTo(Tag(), loadFirst(hn::Rebind<Weight, Tag>(), from, count)) - zeroPoints;
  }
};

/// Two int16 products in a lane: room for any zero points.
struct PairRule : IntegerRule {
  using Input = int16_t;
  static constexpr int kGranule = 2;

  static HWY_INLINE Ints join(const Ints* steps) {
    return (steps[0] & hn::Set(Tag(), 0xffff)) | hn::ShiftLeft<16>(steps[1]);
  }
  static HWY_INLINE Ints multiplyAdd(Ints x, Ints w, Ints sum) {
    const hn::Repartition<int16_t, Tag> halves;
    Ints unused = sum;
    return hn::ReorderWidenMulAccumulate(Tag(), hn::BitCast(halves, x), hn::BitCast(halves, w), sum,
                                         unused);
  }
};

/// Four products of uint8 and int8 in a lane, with VNNI.
struct QuadRule : IntegerRule {
  using Input = uint8_t;
  static constexpr int kGranule = 4;

  static HWY_INLINE Ints join(const Ints* steps) {
    const Ints byte = hn::Set(Tag(), 0xff);
    return (steps[0] & byte) | hn::ShiftLeft<8>(steps[1] & byte) |
           hn::ShiftLeft<16>(steps[2] & byte) | hn::ShiftLeft<24>(steps[3]);
  }
  static HWY_INLINE Ints multiplyAdd(Ints x, Ints w, Ints sum) {
    // Highway 1.0 has no name for this instruction.
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(w.raw));
    return sum;
  }
};

/// Up to kBlockVectors vectors of a panel's columns.
template <class Lane>
struct Strip {
  int column = 0, columns = 0;
  const Lane* weights = nullptr;
  int64_t stride = 0;
  /// Packed weights follow each other in the order of the runs.
  bool packed = true;
  /// Added to each row: the share of the inputs' zero point.
  HWY_ALIGN Lane offsets[kBlockVectors * kLanes] = {};
};

template <class Rule, class Weight, class Lane>
HWY_NOINLINE void pack(const Panel& panel, Strip<Lane>& strip, Lane* packed) {
  constexpr int kGranule = Rule::kGranule;
  const typename Rule::Tag d;
  const int64_t stride = panel.weightStride, width = roundUp(strip.columns, kLanes);
  const int columns = strip.columns;
  strip.weights = packed;
  strip.stride = width;
  HWY_ALIGN Lane zeroPoints[kBlockVectors * kLanes] = {};
  if (panel.weightZeroPoints)
    std::copy_n(panel.weightZeroPoints + strip.column, columns, zeroPoints);

  for (const Run run : panel.runs) {
    const Weight* from = reinterpret_cast<const Weight*>(panel.weights) + run.weight + strip.column;
    for (int64_t left = run.length; left > 0; left -= kGranule) {
      for (int j = 0; j < columns; j += kLanes, packed += kLanes) {
        const int count = std::min(kLanes, columns - j);
        decltype(hn::Zero(d)) steps[kGranule];
#pragma GCC unroll 4
        for (int i = 0; i < kGranule; ++i) {
          steps[i] = i < left
                         ? Rule::load(from + i * stride + j, count, hn::Load(d, zeroPoints + j))
                         : hn::Zero(d);
        }
        hn::Store(Rule::join(steps), d, packed);
      }
      from += kGranule * stride;
    }
  }

  if constexpr (std::is_same_v<Rule, QuadRule>) {
    const Ints zero = hn::BitCast(
        d, hn::Set(hn::Repartition<uint8_t, IntTag>(), static_cast<uint8_t>(panel.inputZeroPoint)));
    for (int j = 0; j < columns && panel.inputZeroPoint != 0; j += kLanes) {
      Ints sum = hn::Zero(d);
      for (const Lane* w = strip.weights; w < packed; w += width)
        sum = Rule::multiplyAdd(zero, hn::Load(d, w + j), sum);
      hn::Store(hn::Neg(sum), d, strip.offsets + j);
    }
  }
}

/// The innermost loop: kRows x kVectors sums stay in registers for the whole depth.
template <class Rule, int kRows, int kVectors, class Lane>
HWY_NOINLINE void multiplyBlock(const Panel& panel, const Strip<Lane>& strip, int64_t row) {
  using Input = typename Rule::Input;
  const typename Rule::Tag d;
  using Vector = decltype(hn::Zero(d));
  const int64_t sumStride = panel.sums.rowStride, stride = strip.stride;
  Lane* const out = reinterpret_cast<Lane*>(panel.sums.data) + row * sumStride + strip.column;
  const int last = strip.columns - (kVectors - 1) * kLanes;

  const Input* inputs[kRows];
  Vector sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
    inputs[i] = reinterpret_cast<const Input*>(panel.input) + panel.rows[row + i];
#pragma GCC unroll 4
    for (int j = 0; j < kVectors; ++j) sums[i][j] = hn::Load(d, strip.offsets + j * kLanes);
  }

  const Lane* w = strip.weights;
  for (const Run& run : panel.runs) {
    if (!strip.packed) w = strip.weights + run.weight;
    int64_t k = run.input;
    const int64_t end = k + run.length;
    do {
      Vector weights[kVectors];
#pragma GCC unroll 4
      for (int j = 0; j < kVectors; ++j) weights[j] = hn::LoadU(d, w + j * kLanes);
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        Lane word;
        std::memcpy(&word, inputs[i] + k, sizeof word);
        const Vector x = hn::Set(d, word);
#pragma GCC unroll 4
        for (int j = 0; j < kVectors; ++j)
          sums[i][j] = Rule::multiplyAdd(x, weights[j], sums[i][j]);
      }
      w += stride;
      k += Rule::kGranule;
    } while (k < end);
  }

  const bool first = panel.sums.first;
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < kVectors; ++j) {
      Lane* const to = out + i * sumStride + j * kLanes;
      if (j + 1 < kVectors) {
        hn::StoreU(first ? sums[i][j] : sums[i][j] + hn::LoadU(d, to), d, to);
      } else {
        storeFirst(first ? sums[i][j] : sums[i][j] + loadFirst(d, to, last), d, to, last);
      }
    }
  }
}

template <class Rule, int kVectors = kBlockVectors, class Lane>
void multiplyStrip(const Panel& panel, const Strip<Lane>& strip) {
  if constexpr (kVectors > 1) {
    if (strip.columns <= (kVectors - 1) * kLanes)
      return multiplyStrip<Rule, kVectors - 1>(panel, strip);
  }
  const int64_t rows = std::ssize(panel.rows);
  int64_t row = 0;
  for (; row + kBlockRows <= rows; row += kBlockRows)
    multiplyBlock<Rule, kBlockRows, kVectors>(panel, strip, row);
  for (; row + 2 <= rows; row += 2) multiplyBlock<Rule, 2, kVectors>(panel, strip, row);
  if (row < rows) multiplyBlock<Rule, 1, kVectors>(panel, strip, row);
}

template <class Rule>
void multiply(const Panel& panel) {
  using Lane = hn::TFromD<typename Rule::Tag>;
  constexpr int kWidth = kBlockVectors * kLanes;
  Scratch scratch;
  Lane* const packed = scratch.take<Lane>(kPanelDepth / Rule::kGranule * kWidth);
  for (int column = 0; column < panel.columns; column += kWidth) {
    Strip<Lane> strip{column, std::min(kWidth, panel.columns - column)};
    if constexpr (std::is_same_v<Rule, FloatRule>) {
      const bool worthPacking = panel.rows.size() > 2 * kBlockRows && panel.weightStride > kWidth;
      if (panel.weightType == DType::Float16) {
        pack<Rule, hwy::float16_t>(panel, strip, packed);
      } else if (panel.weightType == DType::BFloat16) {
        pack<Rule, hwy::bfloat16_t>(panel, strip, packed);
      } else if (worthPacking || strip.columns % kLanes != 0) {
        pack<Rule, float>(panel, strip, packed);
      } else {
        strip.weights = reinterpret_cast<const float*>(panel.weights) + column;
        strip.stride = panel.weightStride;
        strip.packed = false;
      }
    } else if (panel.weightType == DType::UInt8) {
      pack<Rule, uint8_t>(panel, strip, packed);
    } else {
      pack<Rule, int8_t>(panel, strip, packed);
    }
    multiplyStrip<Rule>(panel, strip);
  }
}

/// With one column, vectors run along the reduction instead. `weights` follow the runs.
template <int kRows>
void dotRows(const Panel& panel, const float* weights, int64_t row) {
  const FloatTag d;
  Floats sums[kRows];
  std::fill_n(sums, kRows, hn::Zero(d));
  for (const Run& run : panel.runs) {
    const float* input = reinterpret_cast<const float*>(panel.input) + run.input;
    for (int64_t k = 0; k < run.length; k += kLanes) {
      const int64_t count = std::min<int64_t>(kLanes, run.length - k);
      const Floats w = loadFirst(d, weights + k, count);
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i)
        sums[i] = hn::MulAdd(loadFirst(d, input + panel.rows[row + i] + k, count), w, sums[i]);
    }
    weights += run.length;
  }
#pragma GCC unroll 4
  for (int i = 0; i < kRows; ++i) {
    float& sum = reinterpret_cast<float*>(panel.sums.data)[(row + i) * panel.sums.rowStride];
    sum = (panel.sums.first ? 0 : sum) + hn::GetLane(hn::SumOfLanes(d, sums[i]));
  }
}

void multiplyColumn(const Panel& panel) {
  if (panel.runs.front().length < kLanes) return multiply<FloatRule>(panel);
  float weights[kPanelDepth];
  for (float* next = weights; const Run& run : panel.runs) {
    widen(next, panel.weights + run.weight * bytesOf(panel.weightType), panel.weightType,
          run.length, panel.weightStride);
    next += run.length;
  }
  const int64_t rows = std::ssize(panel.rows);
  int64_t row = 0;
  for (; row + 4 <= rows; row += 4) dotRows<4>(panel, weights, row);
  for (; row < rows; ++row) dotRows<1>(panel, weights, row);
}

/// For 64-bit sums. One panel's products of 16 and 9 bits still fit 32.
void multiplyWide(const Panel& panel) {
  static_assert(int64_t{kPanelDepth} * 32768 * 255 <= std::numeric_limits<int32_t>::max());
  Scratch scratch;
  const int32_t* parts = scratch.take<int32_t>(kPanelRows * kPanelColumns);
  Panel narrow = panel;
  narrow.sums = {reinterpret_cast<std::byte*>(const_cast<int32_t*>(parts)), DType::Int32,
                 kPanelColumns};
  multiply<PairRule>(narrow);
  int64_t* sums = reinterpret_cast<int64_t*>(panel.sums.data);
  const bool first = panel.sums.first;
  for (size_t row = 0; row < panel.rows.size(); ++row) {
    for (int j = 0; j < panel.columns; ++j) sums[j] = (first ? 0 : sums[j]) + parts[j];
    sums += panel.sums.rowStride;
    parts += kPanelColumns;
  }
}

}  // namespace

std::optional<Multiplier> choose(const ProductTypes& types) {
  if (types.sum == DType::Float32 && types.hasOneColumn)
    return Multiplier{DType::Float32, 1, multiplyColumn, true};
  if (types.sum == DType::Float32) return Multiplier{DType::Float32, 1, multiply<FloatRule>};
  if (bytesOf(types.weight) != 1) return {};
  if (types.sum == DType::Int64 && types.input == DType::Int16 && !types.hasInputZeroPoint)
    return Multiplier{DType::Int16, PairRule::kGranule, multiplyWide};
  if (types.sum != DType::Int32 || bytesOf(types.input) != 1) return {};
  if constexpr (HWY_TARGET == HWY_AVX3) {
    if (types.weight != DType::UInt8 && !types.hasWeightZeroPoints &&
        __builtin_cpu_supports("avx512vnni"))
      return Multiplier{DType::UInt8, QuadRule::kGranule, multiply<QuadRule>};
  }
  return Multiplier{DType::Int16, PairRule::kGranule, multiply<PairRule>};
}

}  // namespace smaug::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace smaug {

std::optional<Multiplier> vectorMultiplier([[maybe_unused]] const ProductTypes& types,
                                           [[maybe_unused]] Isa isa) {
#if HWY_ARCH_X86_64
  if (isa == Isa::Avx512) return N_AVX3::choose(types);
  if (isa == Isa::Avx2) return N_AVX2::choose(types);
#endif
  return {};
}

}  // namespace smaug
#endif
