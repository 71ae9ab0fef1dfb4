// Highway includes this once for each target, hence the toggling guard.
#if defined(SMAUG_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SMAUG_LANES_INL_H
#undef SMAUG_LANES_INL_H
#else
#define SMAUG_LANES_INL_H
#endif

#include <cstring>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smaug::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The first `count` lanes, and zeros. Touches no memory past them.
template <class D>
HWY_INLINE hn::Vec<D> loadFirst(D d, const hn::TFromD<D>* from, size_t count) {
  using T = hn::TFromD<D>;
  if constexpr (HWY_TARGET == HWY_AVX3) {
    return hn::MaskedLoad(hn::FirstN(d, count), d, from);
  } else {
    if (count == hn::Lanes(d)) return hn::LoadU(d, from);
    T lanes[hn::MaxLanes(D())] = {};
    std::memcpy(lanes, from, count * sizeof(T));
    return hn::LoadU(d, lanes);
  }
}

template <class D>
HWY_INLINE void storeFirst(hn::Vec<D> vector, D d, hn::TFromD<D>* to, size_t count) {
  if (HWY_TARGET != HWY_AVX3 && count == hn::Lanes(d)) return hn::StoreU(vector, d, to);
  hn::BlendedStore(vector, hn::FirstN(d, count), d, to);
}

}  // namespace smaug::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
