#include "operators/kernels/fold.h"

#include "core/error.h"
#include "core/parallel.h"
#include "operators/kernels/fold_line.h"
#include "operators/kernels/lanes.h"
#include "operators/kernels/lines.h"
#include "operators/kernels/math.h"

namespace smaug {
namespace {

/// Folds a line into one total, or with `sideBySide` each element into its own.
using LineFold = void (*)(void* totals, const void* x, const void* centres, int64_t count,
                          bool sideBySide);

/// Long lines are summed in pieces, which bounds the rounding error and the copies' size.
constexpr int64_t kPiece = 2048;

template <Reduction F, class T>
T termOf(T x, T centre) {
  if constexpr (F == Reduction::SumOfMagnitudes) return math::max(x, negated(x));
  if constexpr (F == Reduction::SumOfSquares) return x * x;
  if constexpr (F == Reduction::SumOfExponentials) return math::exp(x - centre);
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
  constexpr bool kCentred = F >= Reduction::SumOfExponentials;
  for (int64_t i = 0; i < count; ++i)
    totals[i] = combine<F>(totals[i], termOf<F>(x[i], kCentred ? centres[i] : T(0)));
}

template <Reduction F, class T>
void foldLine(void* totals, const void* x, const void* centres, int64_t count, bool sideBySide) {
  const auto body = [=, y = static_cast<T*>(totals), line = static_cast<const T*>(x),
                     c = static_cast<const T*>(centres)] {
    if (sideBySide) return foldSideBySide<F>(y, line, c, count);
    const auto term = [centre = c ? *c : T(0)](T v) { return termOf<F>(v, centre); };
    *y = foldToOne(*y, line, count, term, [](auto a, auto b) { return combine<F>(a, b); });
  };
  if constexpr (std::is_same_v<T, float> || (sizeof(T) == 4 && F == Reduction::Sum)) {
    vectorised(body);
  } else {
    body();
  }
}

template <Reduction F>
LineFold lineFold(DType dtype) {
  const auto pick = []<class T>() -> LineFold { return foldLine<F, T>; };
  if (isFloat(dtype)) return visitFloat(dtype, pick);
  if constexpr (F == Reduction::Max || F == Reduction::Min || F == Reduction::SumOfMagnitudes) {
    return visitInteger(dtype, pick);
  } else if constexpr (F < Reduction::SumOfExponentials) {
    return visitBits(dtype, pick);
  }
  return nullptr;
}

LineFold lineFold(Reduction fold, DType dtype) {
  using enum Reduction;
  switch (fold) {
    case Sum: return lineFold<Sum>(dtype);
    case SumOfMagnitudes:
      return dtype == DType::UInt64 ? lineFold<Sum>(dtype) : lineFold<SumOfMagnitudes>(dtype);
    case SumOfSquares: return lineFold<SumOfSquares>(dtype);
    case Product: return lineFold<Product>(dtype);
    case Max: return lineFold<Max>(dtype);
    case Min: return lineFold<Min>(dtype);
    case SumOfExponentials: return lineFold<SumOfExponentials>(dtype);
    default: return lineFold<SumOfDeviations>(dtype);
  }
}

void foldLines(LineFold fold, const Block& totals, const Block& x, const std::byte* centres) {
  const int last = x.rank - 1;
  const Lines lines{x, last};
  const int64_t length = x.dims[last], stride = x.strides[last], step = totals.strides[last];
  const int64_t elementBytes = bytesOf(x.dtype), laneBytes = bytesOf(totals.dtype);
  const bool inPlace = x.dtype == totals.dtype && stride == 1;
  alignas(64) std::byte spare[kPiece * sizeof(double)];
  for (int64_t line = 0, count = lines.count(); line < count; ++line) {
    const int64_t from = lines.offset(x, line), to = lines.offset(totals, line);
    for (int64_t done = 0; done < length; done += kPiece) {
      const int64_t piece = std::min(kPiece, length - done), at = (to + done * step) * laneBytes;
      const std::byte* source = x.data + (from + done * stride) * elementBytes;
      if (!inPlace) widen(spare, source, x.dtype, piece, stride);
      fold(totals.data + at, inPlace ? source : spare, centres ? centres + at : nullptr, piece,
           step != 0);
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
  const LineFold kernel = lineFold(fold, x.dtype);
  SMAUG_CHECK(kernel && x.rank > 0);
  if (x.size() == 0) return;
  // Threads share out the first dimension that is kept, so each total has one owner.
  int dim = 0;
  while (dim < x.rank && (totals.strides[dim] == 0 || x.dims[dim] == 1)) ++dim;
  if (dim == x.rank) return foldLines(kernel, totals, x, centres);
  const int64_t elementsEach = x.size() / x.dims[dim];
  parallelFor(x.dims[dim], 0.3 * double(elementsEach), [&](int64_t begin, int64_t end) {
    const int64_t skipped = begin * totals.strides[dim] * bytesOf(totals.dtype);
    Block ownTotals = totals, own = x;
    ownTotals.data += skipped;
    own.data += begin * x.strides[dim] * bytesOf(x.dtype);
    own.dims[dim] = end - begin;
    foldLines(kernel, ownTotals, own, centres ? centres + skipped : nullptr);
  });
}

}  // namespace smaug
