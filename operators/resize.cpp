#include <cmath>

#include "operators/operands.h"
#include "operators/resample.h"

// Resize filters one dimension at a time.
namespace smaug {
namespace {

enum class Mode { Nearest, Linear, Cubic };
enum class Coordinates {
  HalfPixel,
  HalfPixelSymmetric,
  PytorchHalfPixel,
  AlignCorners,
  Asymmetric,
  PixelCentre,
  Crop
};
enum class Rounding { TiesDown, TiesUp, Floor, Ceil };

/// The most neighbours along one dimension, which antialiasing raises.
constexpr int64_t kMaxTaps = 1024;

/// How one dimension is resampled.
struct Sampling {
  Mode mode;
  Coordinates coordinates;
  Rounding rounding;
  bool antialias, excludeOutside;
  double cubic;
  int64_t in = 1, out = 1;
  /// The new length before it is rounded to `out`.
  double length = 1;
  /// The part that is cropped, as shares of the input.
  double start = 0, end = 1;

  explicit Sampling(const Attributes& attributes)
      : mode(Mode(attributes.choice("mode", {"nearest", "linear", "cubic"}))),
        coordinates(Coordinates(attributes.choice(
            "coordinate_transformation_mode",
            {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
             "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}))),
        rounding(Rounding(attributes.choice(
            "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}))),
        antialias(attributes.flag("antialias")),
        excludeOutside(attributes.flag("exclude_outside")),
        cubic(attributes.real("cubic_coeff_a", -0.75)) {}

  /// Where new position `i` lies in the input.
  double source(int64_t i) const {
    const double centre = (i + 0.5) * in / length, last = in - 1;
    switch (coordinates) {
      case Coordinates::HalfPixel: return centre - 0.5;
      case Coordinates::HalfPixelSymmetric: return in * (1 - out / length) / 2 + centre - 0.5;
      case Coordinates::PytorchHalfPixel: return length == 1 ? 0 : centre - 0.5;
      case Coordinates::AlignCorners: return length == 1 ? 0 : i * last / (length - 1);
      case Coordinates::Asymmetric: return double(i) * in / length;
      case Coordinates::PixelCentre: return centre;
      default: return start * last + (end - start) * last * (length == 1 ? 0.5 : i / (length - 1));
    }
  }

  bool changesNothing() const {
    return in == out && length == out && start == 0 && end == 1 &&
           coordinates != Coordinates::PixelCentre;
  }

  /// Whether each element is just repeated out / in times.
  bool repeats() const {
    if (mode != Mode::Nearest || length != out || out % in != 0) return false;
    if (coordinates == Coordinates::Asymmetric || coordinates == Coordinates::PixelCentre)
      return rounding == Rounding::Floor;
    return coordinates <= Coordinates::PytorchHalfPixel && rounding <= Rounding::TiesUp;
  }

  /// The filter is stretched by the inverse of this.
  double narrowing() const { return antialias ? std::min(length / in, 1.) : 1; }

  double taps() const {
    return mode == Mode::Nearest ? 1 : 2 * std::ceil((mode == Mode::Linear ? 1 : 2) / narrowing());
  }

  /// May lie outside the input.
  double neighbour(int64_t i, int64_t tap) const {
    const double x = source(i);
    if (mode != Mode::Nearest) return std::floor(x) - taps() / 2 + 1 + tap;
    switch (rounding) {
      case Rounding::TiesDown: return std::ceil(x - 0.5);
      case Rounding::TiesUp: return std::floor(x + 0.5);
      case Rounding::Floor: return std::floor(x);
      default: return std::ceil(x);
    }
  }

  bool holds(double position) const { return position >= 0 && position <= in - 1; }

  double filter(int64_t i, int64_t tap) const {
    const double at = neighbour(i, tap), d = std::abs(at - source(i)) * narrowing();
    if (excludeOutside && !holds(at)) return 0;
    if (mode == Mode::Linear) return std::max(1 - d, 0.);
    if (d <= 1) return ((cubic + 2) * d - (cubic + 3)) * d * d + 1;
    return d < 2 ? cubic * (((d - 5) * d + 8) * d - 4) : 0;
  }

  double weight(int64_t i, int64_t tap) const {
    double total = 0;
    for (int64_t other = 0; other < taps(); ++other) total += filter(i, other);
    return total == 0 ? 0 : filter(i, tap) / total;
  }
};

View resampleAlong(Lowering& lowering, const View& x, int dim, const Sampling& sampling) {
  Dims dims = x.dims;
  if (sampling.repeats()) {
    dims.insert(dims.begin() + dim + 1, sampling.out / sampling.in);
    const View repeated = x.unsqueeze(dim + 1).broadcast(dims);
    dims.erase(dims.begin() + dim + 1);
    dims[dim] = sampling.out;
    return lowering.reshape(repeated, dims);
  }
  require(sampling.taps() <= kMaxTaps,
          "antialiasing would weigh {} neighbours, but at most {} are possible", sampling.taps(),
          kMaxTaps);
  Filter filter{sampling.out, int64_t(sampling.taps()),
                std::bind_front(&Sampling::neighbour, sampling)};
  if (sampling.mode != Mode::Nearest) filter.weight = std::bind_front(&Sampling::weight, sampling);
  const View y = resample(lowering, x, dim, filter, x.dtype);
  if (sampling.coordinates != Coordinates::Crop) return y;
  const auto table = [&](DType dtype, std::function<double(int64_t)> entry) {
    return alongDim(tabulate(lowering, sampling.out, dtype, std::move(entry)), dim, x.rank());
  };
  const View inside =
      table(DType::Bool, [=](int64_t i) { return sampling.holds(sampling.source(i)); });
  const double outside = lowering.attributes.real("extrapolation_value", 0);
  return lowering.call("Where", {inside, y, table(x.dtype, [=](int64_t) { return outside; })});
}

std::vector<Sampling> samplingsOf(const Attributes& attributes, const Dims& dims) {
  const size_t rank = dims.size();
  require(attributes.contains("sizes") || attributes.contains("scales"),
          "either sizes or scales is needed");
  const auto listed = [&](std::string_view key, auto values, size_t count) {
    require(values.size() == count || !attributes.contains(key),
            "{} has {} entries, but must have {}", key, values.size(), count);
    return values;
  };
  const Dims sizes = listed("sizes", attributes.integers("sizes", Dims{}), rank);
  const std::vector<double> none;
  const std::vector<double> scales = listed("scales", attributes.reals("scales", none), rank);
  std::vector<Sampling> samplings(rank, Sampling(attributes));
  for (size_t dim = 0; dim < rank; ++dim) {
    Sampling& sampling = samplings[dim];
    sampling.in = dims[dim];
    sampling.length = scales.empty() ? sizes[dim] : scales[dim] * dims[dim];
    require(sampling.length >= 0 && sampling.length <= kMaxElements,
            "dimension {} cannot take the size {}", dim, sampling.length);
    // Scales are fp32 in files, where 0.6 x 5 means 3.
    const bool small = sampling.length < 0x1p24;
    sampling.out =
        !sizes.empty() ? sizes[dim] : int64_t(small ? float(sampling.length) : sampling.length);
    require(sampling.out == 0 || (sampling.in > 0 && sampling.length > 0),
            "dimension {} is empty, and cannot take the size {}", dim, sampling.out);
    if (sampling.coordinates == Coordinates::Crop && attributes.contains("roi")) {
      const std::vector<double> roi = listed("roi", attributes.reals("roi"), 2 * rank);
      sampling.start = roi[dim];
      sampling.end = roi[rank + dim];
      require(std::abs(sampling.start) + std::abs(sampling.end) < kMaxElements,
              "roi is out of range");
    }
  }
  return samplings;
}

std::vector<View> lowerResize(Lowering& lowering) {
  const View& x = lowering.input(0);
  const std::vector<Sampling> samplings = samplingsOf(lowering.attributes, x.dims);
  Dims dims;
  for (const Sampling& sampling : samplings) dims.push_back(sampling.out);
  if (product(dims) == 0) return {quantizedLike(lowering.allocate(dims, x.dtype), x)};

  const bool weighs = Sampling(lowering.attributes).mode != Mode::Nearest;
  if (weighs) requireKind(x, kNumbers);
  const bool rounds = weighs && !isFloat(x.dtype);
  const Dims order = x.storageOrder();
  View y = x.permute(order);
  if (rounds) y = castTo(lowering, y, bitsOf(x.dtype) <= 16 ? DType::Float32 : DType::Float64);
  // Inner dimensions first: their runs are short, so they are best moved while there are few.
  for (int dim = x.rank() - 1; dim >= 0; --dim) {
    const Sampling& sampling = samplings[order[dim]];
    if (!sampling.changesNothing()) y = resampleAlong(lowering, y, dim, sampling);
  }
  if (rounds) y = castTo(lowering, lowering.call("Round", {y}), x.dtype);
  return {quantizedLike(y.permute(inverseOrder(order)), x)};
}

const RegisterOperators kResize{{
    {"Resize",
     "x: resampled to sizes or by scales, which list all dimensions. mode is nearest, linear or "
     "cubic",
     {"sizes", "scales", "mode", "coordinate_transformation_mode", "nearest_mode", "cubic_coeff_a",
      "exclude_outside", "antialias", "roi", "extrapolation_value"},
     1,
     1,
     lowerResize},
}};

}  // namespace
}  // namespace smaug
