#include "core/operator.h"

namespace smaug {
namespace {

/// `view` as [batch, heads, length, size]. At rank 3 it is [batch, length, heads x size].
View byHeads(Lowering& lowering, const View& view) {
  if (view.rank() == 4) return view;
  const int64_t heads = lowering.attributes.integer("num_heads");
  require(heads > 0 && view.dims[2] % heads == 0, "{} features do not divide into {} heads",
          view.dims[2], heads);
  return lowering.reshape(view, {view.dims[0], view.dims[1], heads, view.dims[2] / heads})
      .permute({0, 2, 1, 3});
}

/// The cosines or sines of each position, broadcast to the `pairs` of [batch, heads, length, size].
View angles(Lowering& lowering, int input, const Dims& pairs) {
  View table = lowering.input(input);
  require(table.dtype == lowering.input(0).dtype, "the input is {}, but its table is {}",
          nameOf(lowering.input(0).dtype), nameOf(table.dtype));
  if (lowering.has(3)) table = lowering.call("Gather", {table, lowering.input(3)});
  require((table.rank() == 2 || table.rank() == 3) && table.dims.back() == pairs.back(),
          "the angles are {}; expected [batch x] length x {}", toString(table.dims), pairs.back());
  return (table.rank() == 3 ? table.unsqueeze(1) : table).broadcast(pairs);
}

std::vector<View> lowerRotaryEmbedding(Lowering& lowering) {
  const View& input = lowering.input(0);
  require((input.rank() == 3 || input.rank() == 4) && laneOf(input.dtype) == DType::Float32,
          "the input is {}; expected fp16, bf16 or fp32 of rank 3 or 4", toString(input.type()));
  const View output = lowering.allocateLike(input, input.dims, input.dtype);
  const View x = byHeads(lowering, input), y = byHeads(lowering, output);

  const int64_t size = x.dims[3], asked = lowering.attributes.integer("rotary_embedding_dim", 0);
  const int64_t rotated = asked == 0 ? size : asked, half = rotated / 2;
  require(rotated >= 0 && rotated <= size && rotated % 2 == 0,
          "cannot rotate {} of a head's {} features in pairs", rotated, size);
  const bool interleaved = lowering.attributes.flag("interleaved");
  const auto part = [&](const View& view, int which) {
    return interleaved ? view.slice(3, which, half, 2) : view.slice(3, which * half, half);
  };

  const View real = part(x, 0), imaginary = part(x, 1);
  const View cos = angles(lowering, 1, real.dims), sin = angles(lowering, 2, real.dims);
  const auto rotation = [](float sign) {
    return elementwise<float, float, float, float, float>(
        {VectorOp::Multiply, 2},
        [sign](float a, float b, float c, float s) { return a * c + sign * b * s; });
  };
  lowering.mapInto(part(y, 0), rotation(-1), {real, imaginary, cos, sin});
  lowering.mapInto(part(y, 1), rotation(1), {imaginary, real, cos, sin});
  if (rotated < size)
    lowering.copy(y.slice(3, rotated, size - rotated), x.slice(3, rotated, size - rotated));
  return {output};
}

const RegisterOperators kRotaryEmbedding{{
    {"RotaryEmbedding",
     "x, cos, sin, [position_ids]: pairs of each head's features, rotated by their position",
     {"interleaved", "num_heads", "rotary_embedding_dim"},
     3,
     4,
     lowerRotaryEmbedding},
}};

}  // namespace
}  // namespace smaug
