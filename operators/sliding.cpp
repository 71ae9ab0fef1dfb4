#include "operators/sliding.h"

namespace smaug {
namespace {

void requireWithin(std::string_view name, const Dims& values, size_t count, int64_t least) {
  require(values.size() == count, "{} has {} values, expected {}", name, values.size(), count);
  for (const int64_t value : values) {
    require(value >= least && value <= kMaxSlide, "{} has the value {}, expected {} to {}", name,
            value, least, kMaxSlide);
  }
}

Dims setting(const Attributes& attributes, std::string_view key, size_t count, int64_t fallback,
             int64_t least) {
  Dims values = attributes.integers(key, Dims(count, fallback));
  requireWithin(key, values, count, least);
  return values;
}

}  // namespace

void Slide::countOutputs(bool roundUp) {
  const int64_t room = size + before + after - reach();
  require(room >= 0 || (roundUp && room > -stride && size + before > 0),
          "a window of {} does not fit an input of {} with padding {} and {}", reach(), size,
          before, after);
  outputs = 1 + (roundUp ? ceilDiv(room, stride) : room / stride);
  if (roundUp && outputs > 1 && (outputs - 1) * stride >= size + before) --outputs;
}

View channelsLastInput(const Lowering& lowering) {
  const View& x = lowering.input(0);
  require(x.rank() >= 3 && x.rank() <= 5,
          "the input is {}, expected a batch, channels and one to three spatial dimensions",
          toString(x.type()));
  return lowering.attributes.flag("channels_last") ? x : x.moveDim(1, -1);
}

View inNodeLayout(const Lowering& lowering, const View& result) {
  return lowering.attributes.flag("channels_last") ? result : result.moveDim(-1, 1);
}

std::vector<Slide> slidesOf(const Attributes& attributes, const View& x, const Dims& kernel) {
  const size_t count = x.dims.size() - 2;
  const Dims sizes(x.dims.begin() + 1, x.dims.end() - 1);
  requireWithin("the input's spatial shape", sizes, count, 1);
  requireWithin("the kernel's shape", kernel, count, 1);
  const Dims strides = setting(attributes, "strides", count, 1, 1);
  const Dims dilations = setting(attributes, "dilations", count, 1, 1);
  const Dims pads = setting(attributes, "pads", 2 * count, 0, -kMaxSlide);
  std::vector<Slide> slides;
  for (size_t i = 0; i < count; ++i)
    slides.push_back({sizes[i], kernel[i], strides[i], dilations[i], pads[i], pads[count + i]});
  return slides;
}

std::vector<int> addPositionAxes(Nest& nest, int64_t batch, const std::vector<Slide>& slides) {
  std::vector<int> axes{nest.parallel("n", batch)};
  const std::string_view names = "dhw";
  size_t name = names.size() - slides.size();
  for (const Slide& slide : slides) axes.push_back(nest.parallel({names[name++]}, slide.outputs));
  return axes;
}

std::vector<int> addTapAxes(Nest& nest, const std::vector<Slide>& slides) {
  std::vector<int> axes;
  const std::string_view names = "trs";
  size_t name = names.size() - slides.size();
  for (const Slide& slide : slides) axes.push_back(nest.reduction({names[name++]}, slide.kernel));
  return axes;
}

std::vector<Index> windowIndex(View& x, const std::vector<Slide>& slides,
                               const std::vector<int>& positions, const std::vector<int>& taps) {
  std::vector<Index> index{positions[0]};
  for (int i = 0; i < std::ssize(slides); ++i) {
    Slide slide = slides[i];
    if (slide.kernel == 1 && slide.stride > 1 && slide.stride < slide.size && slide.before == 0) {
      x = x.slice(i + 1, 0, ceilDiv(slide.size, slide.stride), slide.stride);
      slide.stride = 1;
    }
    index.push_back(
        Index::window(positions[i + 1], slide.stride, taps[i], slide.dilation, slide.before));
  }
  return index;
}

}  // namespace smaug
