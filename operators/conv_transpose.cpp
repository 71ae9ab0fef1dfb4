// Input i and tap t add to output i x stride + t x dilation - padding. So the outputs of one phase
// of the stride are a plain convolution of the input with some of the taps, in reverse.

#include <numeric>

#include "core/operator.h"
#include "operators/conv.h"

namespace smaug {
namespace {

/// Each phase is a nest of its own.
constexpr int64_t kMaxPhases = 4096;

/// `conv` for those outputs along `dim` whose position leaves the remainder `phase`.
Convolution phaseOf(Convolution conv, int dim, int64_t phase) {
  const Slide slide = conv.slides[dim];
  const int64_t common = std::gcd(slide.stride, slide.dilation), tapStep = slide.stride / common;
  const auto distance = [&](int64_t tap) { return tap * slide.dilation - slide.before - phase; };
  const int64_t end = std::min(tapStep, slide.kernel);
  int64_t first = 0;
  while (first < end && distance(first) % slide.stride != 0) ++first;
  const int64_t taps = first < end ? ceilDiv(slide.kernel - first, tapStep) : 0;
  const int64_t last = taps > 0 ? first + (taps - 1) * tapStep : 0;

  conv.w = conv.w.slice(dim, last, taps, -tapStep);
  conv.slides[dim] = {.size = slide.size,
                      .kernel = taps,
                      .dilation = slide.dilation / common,
                      .before = distance(last) / slide.stride,
                      .outputs = ceilDiv(slide.outputs - phase, slide.stride)};
  return conv;
}

void emitPhases(const Convolution& conv, const Product& product, const View& target, int dim) {
  if (dim == std::ssize(conv.slides) || conv.w.size() == 0) {
    // The model multiplies each input by each tap, whether or not padding crops the result.
    Dims work(conv.x.dims.begin(), conv.x.dims.end() - 2);
    work.push_back(conv.w.size());
    double macs = 1;
    for (const int64_t size : work) macs *= static_cast<double>(size);
    require(macs < 0x1p62, "{:.3g} multiply-accumulates are too many to count", macs);
    return conv.emit(product, target,
                     std::reduce(work.begin(), work.end(), int64_t{1}, std::multiplies{}));
  }
  const Slide& slide = conv.slides[dim];
  for (int64_t phase = 0; phase < std::min(slide.stride, slide.outputs); ++phase) {
    const Convolution part = phaseOf(conv, dim, phase);
    emitPhases(part, product, target.slice(dim + 1, phase, part.slides[dim].outputs, slide.stride),
               dim + 1);
  }
}

std::vector<View> lowerConvTranspose(Lowering& lowering) {
  Convolution conv = Convolution::of(lowering, true);
  const Dims extra = lowering.attributes.integers("output_padding", Dims(conv.slides.size(), 0));
  require(extra.size() == conv.slides.size(), "output_padding has {} values, expected {}",
          extra.size(), conv.slides.size());
  int64_t phases = 1;
  for (size_t i = 0; i < extra.size(); ++i) {
    Slide& slide = conv.slides[i];
    require(extra[i] >= 0 && extra[i] <= kMaxSlide,
            "output_padding has the value {}, expected 0 to {}", extra[i], kMaxSlide);
    slide.outputs =
        (slide.size - 1) * slide.stride + slide.reach() + extra[i] - slide.before - slide.after;
    require(slide.outputs >= 1, "padding {} and {} leaves no output", slide.before, slide.after);
    phases *= std::min(slide.stride, slide.outputs);
    require(phases <= kMaxPhases, "the product of the strides is more than {}", kMaxPhases);
  }
  const Product product(lowering, conv.groups() * conv.columns());
  const View sums = product.allocate(conv.outputDims());
  emitPhases(conv, product, sums, 0);
  return {inNodeLayout(lowering, product.finish(sums))};
}

const RegisterOperators kConvTranspose{{
    {"ConvTranspose",
     "x, w, [bias]: transposed convolution in one to three dimensions. w is [channels, outputs of "
     "a group, taps...], or with channels_last [outputs, taps..., channels of a group].",
     Product::withAttributes(
         {"strides", "pads", "dilations", "group", "output_padding", "channels_last"}),
     2, 3, lowerConvTranspose},
}};

}  // namespace
}  // namespace smaug
