#include "operators/kernels/fold.h"

#include "core/error.h"
#include "core/lanes.h"
#include "core/parallel.h"
#include "core/walk.h"
#include "operators/kernels/fold_line.h"
#include "operators/kernels/functions.h"
#include "operators/kernels/math.h"

namespace smaug {
namespace {

/// Lines of consecutive lanes. Each is folded into one total, or with `sideBySide` each element
/// into its own.
struct Plane {
  std::byte* totals;
  const std::byte *centres, *x;
  int64_t lines, length, totalsPitch, pitch;
  bool sideBySide;
};
using PlaneFold = void (*)(const Plane&);

/// Long lines are summed in pieces, which bounds the rounding error and the copies' size.
constexpr int64_t kPiece = 2048;

template <Reduction F>
constexpr bool kIsCentred = F >= Reduction::SumOfExponentials;

template <Reduction F, class T>
T termOf(T x, T centre) {
  if constexpr (F == Reduction::SumOfMagnitudes) return math::max(x, negated(x));
  if constexpr (F == Reduction::SumOfSquares) return x * x;
  if constexpr (F == Reduction::SumOfExponentials) return math::expBelow(x, centre);
  if constexpr (F == Reduction::SumOfDeviations) return (x - centre) * (x - centre);
  return x;
}

template <Reduction F, class T>
T combine(T a, T b) {
  if constexpr (F == Reduction::Max) {
    return math::max(a, b);
  } else if constexpr (F == Reduction::Min) {
    return math::min(a, b);
  } else if constexpr (F == Reduction::Product) {
    return a * b;
  } else if constexpr (std::is_integral_v<T>) {
    return T(std::make_unsigned_t<T>(a) + b);
  } else {
    return a + b;
  }
}

template <Reduction F, class T>
void foldSideBySide(T* __restrict totals, const T* __restrict x, const T* __restrict centres,
                    int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    totals[i] = combine<F>(totals[i], termOf<F>(x[i], kIsCentred<F> ? centres[i] : T(0)));
}

template <Reduction F, class T>
void foldPlane(const Plane& plane) {
  const auto body = [plane] {
    for (int64_t line = 0; line < plane.lines; ++line) {
      const int64_t at = line * plane.totalsPitch;
      T* y = reinterpret_cast<T*>(plane.totals) + at;
      const T* c = kIsCentred<F> ? reinterpret_cast<const T*>(plane.centres) + at : nullptr;
      const T* x = reinterpret_cast<const T*>(plane.x) + line * plane.pitch;
      if (plane.sideBySide) {
        foldSideBySide<F>(y, x, c, plane.length);
      } else {
        const auto term = [centre = kIsCentred<F> ? *c : T(0)](T v) {
          return termOf<F>(v, centre);
        };
        *y = foldToOne(*y, x, plane.length, term, [](auto a, auto b) { return combine<F>(a, b); });
      }
    }
  };
  if constexpr (std::is_same_v<T, float> ||
                (sizeof(T) == 4 && (F == Reduction::Sum || F >= Reduction::Max))) {
    vectorised(body);
  } else {
    body();
  }
}

template <Reduction F>
PlaneFold planeFold(DType dtype) {
  const auto pick = []<class T>() -> PlaneFold { return foldPlane<F, T>; };
  if (isFloat(dtype)) return visitFloat(dtype, pick);
  if constexpr (F == Reduction::Max || F == Reduction::Min || F == Reduction::SumOfMagnitudes) {
    return visitInteger(dtype, pick);
  } else if constexpr (!kIsCentred<F>) {
    return visitBits(dtype, pick);
  }
  return nullptr;
}

PlaneFold planeFold(Reduction fold, DType dtype) {
  using enum Reduction;
  switch (fold) {
    case Sum: return planeFold<Sum>(dtype);
    case SumOfMagnitudes:
      return dtype == DType::UInt64 ? planeFold<Sum>(dtype) : planeFold<SumOfMagnitudes>(dtype);
    case SumOfSquares: return planeFold<SumOfSquares>(dtype);
    case Product: return planeFold<Product>(dtype);
    case Max: return planeFold<Max>(dtype);
    case Min: return planeFold<Min>(dtype);
    case SumOfExponentials: return planeFold<SumOfExponentials>(dtype);
    default: return planeFold<SumOfDeviations>(dtype);
  }
}

void foldPlanes(PlaneFold fold, const Block& totals, const Block& x, const std::byte* centres) {
  constexpr int kTotals = 0, kX = 1;
  const int last = x.rank - 1;
  Walk<2> walk;
  walk.addApart(x.dims[last], {totals.strides[last], x.strides[last]});
  for (int dim = last - 1; dim >= 0; --dim)
    walk.addOuter(x.dims[dim], {totals.strides[dim], x.strides[dim]});
  walk.makePlanar();
  const auto [step, stride] = walk.steps[0];
  const auto [totalsPitch, pitch] = walk.steps[1];
  const int64_t length = std::min(walk.sizes[0], kPiece), lines = kPiece / length;
  const int64_t elementBytes = bytesOf(x.dtype), laneBytes = bytesOf(totals.dtype);
  const bool inPlace = x.dtype == totals.dtype && stride == 1;
  alignas(64) std::byte spare[kPiece * sizeof(double)];
  for (int64_t plane = 0; plane < walk.planes(); ++plane) {
    const auto offsets = walk.offsetsOf(plane);
    for (int64_t line = 0; line < walk.sizes[1]; line += lines) {
      for (int64_t done = 0; done < walk.sizes[0]; done += length) {
        const Rows rows{std::min(lines, walk.sizes[1] - line),
                        std::min(length, walk.sizes[0] - done), pitch, stride};
        const int64_t at = (offsets[kTotals] + line * totalsPitch + done * step) * laneBytes;
        const std::byte* source =
            x.data + (offsets[kX] + line * pitch + done * stride) * elementBytes;
        if (!inPlace) widenRows(spare, source, x.dtype, rows);
        fold({totals.data + at, centres ? centres + at : nullptr, inPlace ? source : spare,
              rows.count, rows.length, totalsPitch, inPlace ? pitch : rows.length, step != 0});
      }
    }
  }
}

}  // namespace

std::vector<VectorCost> costOf(Reduction fold) {
  using enum VectorOp;
  switch (fold) {
    case Reduction::SumOfMagnitudes: return {{Add, 2}};
    case Reduction::SumOfSquares:
    case Reduction::Product: return {{Multiply}};
    case Reduction::SumOfExponentials: return {{Add, 2}, {Special}};
    case Reduction::SumOfDeviations: return {{Add}, {Multiply}};
    default: return {{Add}};
  }
}

void startFold(Reduction fold, DType dtype, void* totals, int64_t count) {
  visitNumber(dtype, [&]<class T>() {
    const auto [least, greatest] = limitsOf<T>(dtype);
    const T none = fold == Reduction::Max   ? least
                   : fold == Reduction::Min ? greatest
                                            : T(fold == Reduction::Product);
    std::fill_n(static_cast<T*>(totals), count, none);
  });
}

void foldBlock(Reduction fold, const Block& totals, const Block& x, const std::byte* centres) {
  const PlaneFold kernel = planeFold(fold, x.dtype);
  SMAUG_CHECK(kernel && x.rank > 0);
  if (x.size() == 0) return;
  // Threads share out the first dimension that is kept, so each total has one owner.
  int dim = 0;
  while (dim < x.rank && (totals.strides[dim] == 0 || x.dims[dim] == 1)) ++dim;
  if (dim == x.rank) return foldPlanes(kernel, totals, x, centres);
  const int64_t elementsEach = x.size() / x.dims[dim];
  parallelFor(x.dims[dim], 0.3 * double(elementsEach), [&](int64_t begin, int64_t end) {
    const int64_t skipped = begin * totals.strides[dim] * bytesOf(totals.dtype);
    Block ownTotals = totals, own = x;
    ownTotals.data += skipped;
    own.data += begin * x.strides[dim] * bytesOf(x.dtype);
    own.dims[dim] = end - begin;
    foldPlanes(kernel, ownTotals, own, centres ? centres + skipped : nullptr);
  });
}

}  // namespace smaug
