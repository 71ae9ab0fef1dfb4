#include "smaug/tosa/translation.h"

// Our operators read negative numbers as counted from the end; TOSA calls them errors.
namespace smaug::tosa {
namespace {

using format::Op;

ValueId pad(Translation& t) {
  const Dims pairs = atLeast(0, "padding", t.integers(1, "padding", int64_t{2} * t.rank()));
  return t.add("Pad", {t.inputs[0], t.inputs[2]}, {{"pads", beginningsFirst(pairs)}});
}

/// A list of the result's sizes, which may be open only where the result's are.
Dims sizesOf(const Translation& t, int input, std::string_view name, int rank) {
  const Dims sizes = t.integers(input, name, rank);
  const Shape& result = t.result().shape;
  for (int dim = 0; dim < rank; ++dim) {
    const bool open = sizes[dim] == kOpen && dim < result.rank() && result[dim] == kOpen;
    if (!open) atLeast(1, name, {sizes[dim]});
  }
  return sizes;
}

ValueId reshape(Translation& t) {
  const Dims shape = sizesOf(t, 1, "shape", t.result().shape.rank());
  return t.add("Reshape", {t.inputs[0]}, {{"shape", shape}});
}

ValueId slice(Translation& t) {
  const Dims starts = atLeast(0, "start", t.integers(1, "start", t.rank()));
  Dims ends = sizesOf(t, 2, "size", t.rank());
  for (int dim = 0; dim < t.rank(); ++dim) {
    if (ends[dim] == kOpen) ends[dim] = std::max<int64_t>(t.dims()[dim] - starts[dim], 1);
    require(ends[dim] <= t.dims()[dim] - starts[dim],
            "{} elements from {} do not fit dimension {} of {}", ends[dim], starts[dim], dim,
            toString(t.dims()));
    ends[dim] += starts[dim];
  }
  return t.add("Slice", {t.inputs[0]}, {{"starts", starts}, {"ends", ends}});
}

ValueId tile(Translation& t) {
  const Dims repeats = atLeast(1, "multiples", t.integers(1, "multiples", t.rank()));
  return t.add("Tile", {t.inputs[0]}, {{"repeats", repeats}});
}

ValueId transpose(Translation& t) {
  const Dims order = atLeast(0, "perms", listOf(t.settings<format::Transpose>().order()));
  return t.add("Transpose", {t.inputs[0]}, {{"perm", order}});
}

/// Each index becomes a tuple of one.
ValueId indexed(Translation& t, const char* op) {
  std::vector<ValueId> operands = t.inputs;
  operands[1] = t.add("Unsqueeze", {operands[1]}, {{"axes", Dims{2}}});
  return t.add(op, operands, {{"batch_dims", 1}});
}

constexpr Rule kRules[] = {
    {Op::CONCAT, "A -> A", "+",
     [](Translation& t) {
       return t.add("Concat", t.inputs, {{"axis", t.axis()}});
     },
     true},
    {Op::PAD, "A shape A -> A", "+c1", pad},
    {Op::RESHAPE, "A shape -> A", "*c", reshape},
    {Op::REVERSE, "A -> A", "+",
     [](Translation& t) {
       return t.add("Reverse", t.inputs, {{"axes", Dims{t.axis()}}});
     }},
    {Op::SLICE, "A shape shape -> A", "+cc", slice},
    {Op::TILE, "A shape -> A", "+c", tile},
    {Op::TRANSPOSE, "A -> A", "+", transpose},
    {Op::GATHER, "A int32 -> A", "32", [](Translation& t) { return indexed(t, "GatherND"); }},
    {Op::SCATTER, "A int32 A -> A", "323", [](Translation& t) { return indexed(t, "ScatterND"); }},
    {Op::IDENTITY, "A -> A | int4 -> int4 | int48 -> int48", "*",
     [](Translation& t) { return t.add("Identity", t.inputs); }},
};

}  // namespace

std::span<const Rule> layoutRules() { return kRules; }

}  // namespace smaug::tosa
