"""Seeded, valid TOSA operations. KINDS lists each operator with each of its types and ranks."""

import zlib
from functools import partial

import numpy as np
from tosa_graphs import FLOATS, Given, Operation, as_saved, constant

INTEGERS = ("int8", "int16", "int32")
NUMBERS = INTEGERS + FLOATS
ALL = (*NUMBERS, "bool")
NARROW = ("int8", "int16", *FLOATS)
BITS = {"int4": 4, "int8": 8, "int16": 16, "int32": 32, "int48": 48}


class Draw:
    """The random choices for one operation."""

    def __init__(self, name, seed=0):
        self.rng = np.random.default_rng([zlib.crc32(name.encode()), seed])

    def int(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def ints(self, low, high, count):
        return [self.int(low, high) for _ in range(count)]

    def pick(self, *choices):
        return choices[self.int(0, len(choices) - 1)]

    def shape(self, rank):
        """Most have enough elements to need several tiles of a tiny scratchpad."""
        return self.ints(1, [0, 3000, 70, 18, 9, 6, 5][rank], rank)

    def tensor(self, dtype, shape, bounds=None, is_constant=False):
        if dtype in FLOATS:
            return Given(dtype, self.rng.uniform(*(bounds or (-2, 2)), shape), is_constant)
        if bounds is None and dtype != "bool":
            high = 2 ** (BITS[dtype] - 1) - 1
            bounds = (-high if dtype == "int4" else -high - 1, high)
        return Given(
            dtype, self.rng.integers(*(bounds or (0, 1)), shape, endpoint=True), is_constant
        )

    def with_nans(self, dtype, shape):
        tensor = self.tensor(dtype, shape)
        if dtype in FLOATS:
            tensor.values[self.rng.random(shape) < self.pick(0, 0.05, 0.7)] = np.nan
        return tensor

    def nan_mode(self):
        return {"nan_mode": self.pick("propagate", "ignore")}

    def zero_point(self, dtype):
        return constant(dtype, [self.int(-128, 127) if dtype == "int8" else 0])

    def broadcast(self, shape):
        return [1 if self.int(0, 3) == 0 else size for size in shape]


def shape_of(values):
    return constant("shape", values)


def concat(draw, dtype, rank):
    shape, axis = draw.shape(rank), draw.int(0, rank - 1)
    sizes = draw.ints(1, shape[axis], draw.int(1, 4))
    parts = [draw.tensor(dtype, [*shape[:axis], size, *shape[axis + 1 :]]) for size in sizes]
    shape[axis] = sum(sizes)
    return Operation("CONCAT", parts, dtype, shape, {"axis": axis})


def pad(draw, dtype, rank):
    shape, pads = draw.shape(rank), draw.ints(0, 2 if rank < 5 else 1, 2 * rank)
    inputs = [draw.tensor(dtype, shape), shape_of(pads), draw.tensor(dtype, [1], None, True)]
    padded = [size + pads[2 * i] + pads[2 * i + 1] for i, size in enumerate(shape)]
    return Operation("PAD", inputs, dtype, padded)


def reshape(draw, dtype, rank):
    shape = draw.shape(rank)
    target = [1] * draw.int(1 if rank else 0, 6)
    for size in shape:
        target[draw.int(0, len(target) - 1)] *= size
    return Operation("RESHAPE", [draw.tensor(dtype, shape), shape_of(target)], dtype, target)


def reverse(draw, dtype, rank):
    x = draw.tensor(dtype, draw.shape(rank))
    return Operation("REVERSE", [x], dtype, x.shape, {"axis": draw.int(0, rank - 1)})


def slice_(draw, dtype, rank):
    x = draw.tensor(dtype, draw.shape(rank))
    sizes = [draw.int((size + 1) // 2, size) for size in x.shape]
    starts = [draw.int(0, whole - size) for whole, size in zip(x.shape, sizes, strict=True)]
    return Operation("SLICE", [x, shape_of(starts), shape_of(sizes)], dtype, sizes)


def tile(draw, dtype, rank):
    x, repeats = draw.tensor(dtype, draw.shape(rank)), draw.ints(1, 3 if rank < 4 else 2, rank)
    return Operation("TILE", [x, shape_of(repeats)], dtype, np.multiply(x.shape, repeats).tolist())


def transpose(draw, dtype, rank):
    x, order = draw.tensor(dtype, draw.shape(rank)), draw.rng.permutation(rank).tolist()
    return Operation("TRANSPOSE", [x], dtype, [x.shape[i] for i in order], {"perms": order})


def argmax(draw, dtype, rank):
    x, axis = draw.with_nans(dtype, draw.shape(rank)), draw.int(0, rank - 1)
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    return Operation("ARGMAX", [x], "int32", shape, {"axis": axis, **draw.nan_mode()})


def windows(draw, kernel, dilation):
    """Sizes of an input and an output that the windows cover exactly, and their attributes."""
    inputs, outputs, pads, strides = [], [], [], draw.ints(1, 3, len(kernel))
    for taps, spacing, stride in zip(kernel, dilation, strides, strict=True):
        before, after = draw.ints(0, taps - 1, 2)
        outputs.append(draw.int(taps, 9 if len(kernel) == 2 else 4))
        inputs.append((outputs[-1] - 1) * stride + (taps - 1) * spacing + 1 - before - after)
        pads += [before, after]
    return inputs, outputs, {"pad": pads, "stride": strides}


def pool(op, draw, dtype, accumulator=None):
    kernel, batch, channels = draw.ints(1, 4, 2), draw.int(1, 2), draw.int(1, 20)
    sizes, outputs, attributes = windows(draw, kernel, [1, 1])
    shape = [batch, *sizes, channels]
    if op == "MAX_POOL2D":
        inputs, own = [draw.with_nans(dtype, shape)], draw.nan_mode()
    else:
        inputs = [draw.tensor(dtype, shape), draw.zero_point(dtype), draw.zero_point(dtype)]
        own = {"acc_type": accumulator}
    return Operation(
        op, inputs, dtype, [batch, *outputs, channels], attributes | own | {"kernel": kernel}
    )


def convolution(op, draw, dtype, weights, accumulator, kernel=None):
    kernel = kernel or draw.ints(1, 3, 3 if op == "CONV3D" else 2)
    batch, channels, filters = draw.int(1, 2), draw.int(1, 20), draw.int(1, 20)
    if op == "TRANSPOSE_CONV2D":
        sizes, strides = draw.ints(3, 7, 2), draw.ints(1, 3, 2)
        pads = [draw.int(1 - kernel[i // 2], 2) for i in range(4)]
        outputs = [
            (sizes[i] - 1) * strides[i] + sum(pads[2 * i : 2 * i + 2]) + kernel[i] for i in (0, 1)
        ]
        attributes = {"out_pad": pads, "stride": strides}
    else:
        dilation = draw.ints(1, 2, len(kernel))
        sizes, outputs, attributes = windows(draw, kernel, dilation)
        attributes["dilation"] = dilation
    layout = [filters, *kernel, channels]
    if op == "DEPTHWISE_CONV2D":
        layout = [*kernel, channels, draw.int(1, 3)]
        filters = channels * layout[3]
    result = dtype if dtype in FLOATS else accumulator
    bias_bounds = None if dtype in FLOATS else (-(2 ** (BITS[result] - 2)), 2 ** (BITS[result] - 2))
    inputs = [
        draw.tensor(dtype, [batch, *sizes, channels]),
        draw.tensor(weights, layout, None, draw.int(0, 3) > 0 or weights == "int4"),
        draw.tensor(result, [draw.pick(1, filters, filters)], bias_bounds, True),
        draw.zero_point(dtype),
        draw.zero_point(weights),
    ]
    attributes |= {"local_bound": False, "acc_type": accumulator}
    return Operation(op, inputs, result, [batch, *outputs, filters], attributes)


def fully_connected(draw, dtype, weights, accumulator):
    """TOSA 1.0 writes it as a 1x1 convolution between two reshapes."""
    conv = convolution("CONV2D", draw, dtype, weights, accumulator, kernel=[1, 1])
    batch, features, outputs = draw.int(1, 9), draw.int(1, 300), conv.shape[3]
    image = [batch, 1, 1, features]
    x = draw.tensor(dtype, [batch, features])
    conv.inputs[0] = Operation("RESHAPE", [x, shape_of(image)], dtype, image)
    conv.inputs[1] = draw.tensor(weights, [outputs, 1, 1, features], None, True)
    conv.shape = [batch, 1, 1, outputs]
    if conv.dtype == "int48":  # which RESHAPE does not take
        return conv
    return Operation("RESHAPE", [conv, shape_of([batch, outputs])], conv.dtype, [batch, outputs])


def matmul(draw, dtype, result):
    batch, (rows, inner, columns) = draw.int(1, 3), draw.ints(1, 60, 3)
    a, b = draw.tensor(dtype, [batch, rows, inner]), draw.tensor(dtype, [batch, inner, columns])
    inputs = [a, b, draw.zero_point(dtype), draw.zero_point(dtype)]
    return Operation("MATMUL", inputs, result, [batch, rows, columns])


def elementwise(op, bounds, draw, dtype):
    """`bounds` has an entry for each input."""
    shape = draw.shape(draw.int(0, 6))
    bounds = [(0, BITS[dtype] - 1) if one == "shift" else one for one in bounds]
    inputs = [draw.tensor(dtype, draw.broadcast(shape), one) for one in bounds]
    attributes, result = {}, "bool" if op in ("EQUAL", "GREATER", "GREATER_EQUAL") else dtype
    if op in ("MAXIMUM", "MINIMUM"):
        inputs, attributes = [draw.with_nans(dtype, x.shape) for x in inputs], draw.nan_mode()
    elif op == "ARITHMETIC_RIGHT_SHIFT":
        attributes = {"round": draw.pick(True, True, False)}
    elif op == "SELECT":
        inputs.insert(0, draw.tensor("bool", draw.broadcast(shape)))
    shape = list(np.broadcast_shapes(*(x.shape for x in inputs)))
    return Operation(op, inputs, result, shape, attributes)


def multiply(draw, dtype, shift):
    product = elementwise("MUL", [None, None], draw, dtype)
    product.inputs.append(constant("int8", [shift]))
    product.dtype = dtype if dtype in FLOATS else "int32"
    return product


def negate(draw, dtype):
    x = draw.tensor(dtype, draw.shape(3))
    return Operation("NEGATE", [x, draw.zero_point(dtype), draw.zero_point(dtype)], dtype, x.shape)


def clamp(draw, dtype):
    x = draw.with_nans(dtype, draw.shape(2))
    bounds = draw.tensor(dtype, [2]).values
    low, high = (list(bounds[i].tobytes()) for i in np.argsort(as_saved(bounds)))
    return Operation(
        "CLAMP", [x], dtype, x.shape, {"min_val": low, "max_val": high, **draw.nan_mode()}
    )


def table(draw, dtype):
    x = draw.tensor(dtype, draw.shape(2))
    if dtype == "int8":
        return Operation("TABLE", [x, draw.tensor(dtype, [256], None, True)], dtype, x.shape)
    return Operation(
        "TABLE", [x, draw.tensor(dtype, [513], (-16000, 16000), True)], "int32", x.shape
    )


def cast(draw, dtype, result):
    x = draw.tensor(dtype, draw.shape(2), (-60000, 60000) if dtype in FLOATS else None)
    if dtype in FLOATS:
        x.values.flat[::2] = draw.rng.integers(-300, 300, x.values.flat[::2].shape) / 2
    elif result == "bool":
        x.values.flat[::3] = 0
    return Operation("CAST", [x], result, x.shape)


def reduce(op, draw, dtype):
    shape = draw.shape(draw.int(2, 6))
    attributes = {"axis": draw.int(0, len(shape) - 1)}
    if op in ("REDUCE_MAX", "REDUCE_MIN"):
        x, attributes = draw.with_nans(dtype, shape), attributes | draw.nan_mode()
    else:
        x = draw.tensor(
            dtype, shape, {"int32": (-(2**24), 2**24), "bool": None}.get(dtype, (0.9, 1.1))
        )
    shape[attributes["axis"]] = 1
    return Operation(op, [x], dtype, shape, attributes)


def gather(draw, dtype):
    batch, rows, width = draw.int(1, 3), draw.int(1, 40), draw.int(1, 30)
    indices = draw.tensor("int32", [batch, draw.int(1, 50)], (0, rows - 1))
    x = draw.tensor(dtype, [batch, rows, width])
    return Operation("GATHER", [x, indices], dtype, [*indices.shape, width])


def scatter(draw, dtype):
    batch, rows, width = draw.int(1, 3), draw.int(1, 40), draw.int(1, 30)
    count = draw.int(1, rows)
    indices = Given("int32", [draw.rng.permutation(rows)[:count] for _ in range(batch)])
    x, updates = draw.tensor(dtype, [batch, rows, width]), draw.tensor(dtype, [batch, count, width])
    return Operation("SCATTER", [x, indices, updates], dtype, x.shape)


def resize(draw, dtype, mode):
    x = draw.tensor(dtype, [draw.int(1, 2), *draw.ints(4, 9, 3)])
    scale, offsets, borders, sizes = draw.ints(1, 6, 4), [], [], []
    for i in (0, 1):
        up, down = scale[2 * i : 2 * i + 2]
        offsets.append(draw.int(-up, up))
        span = (x.shape[i + 1] - 1) * up - offsets[i]
        sizes.append((span + draw.int(0, up - 1)) // down + 1)
        borders.append((sizes[i] - 1) * down - span)
    result = {"int8": "int32", "int16": "int48"}.get(dtype, dtype) if mode == "bilinear" else dtype
    inputs = [x, shape_of(scale), shape_of(offsets), shape_of(borders)]
    return Operation("RESIZE", inputs, result, [x.shape[0], *sizes, x.shape[3]], {"mode": mode})


def rescale(draw, dtype, result, rounding, unsigned="signed"):
    scale32 = rounding != "scale16"
    shape = draw.shape(draw.int(0, 4))
    per_channel = bool(shape) and draw.pick(True, False)
    channels = shape[-1:] if per_channel else [1]
    # The shifts bring most values into the result's range, and let some saturate.
    bits, mantissa = min(BITS[dtype], 40), 31 if scale32 else 15
    least = max(bits + 2, mantissa + bits - min(BITS[result] + 1, 30))
    points = [draw.zero_point(dtype), draw.zero_point(result)]
    for point, side in zip(points, ("from-unsigned", "to-unsigned"), strict=True):
        if unsigned == side and point.dtype == "int16":
            point.values[0] = draw.pick(0, -32768)
    inputs = [
        draw.tensor(dtype, shape, (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)),
        draw.tensor("int32" if scale32 else "int16", channels, (0, 2**mantissa - 1), True),
        draw.tensor("int8", channels, (least, least + 4), True),
        *points,
    ]
    attributes = {
        "scale32": scale32,
        "rounding_mode": rounding if scale32 else "single_round",
        "per_channel": per_channel,
        "input_unsigned": unsigned == "from-unsigned",
        "output_unsigned": unsigned == "to-unsigned",
    }
    return Operation("RESCALE", inputs, result, shape, attributes)


KINDS = {}


def _add(name, make, variants):
    for variant in variants:
        arguments = variant if isinstance(variant, tuple) else (variant,)
        key = "-".join([name.lower(), *map(str, arguments)])
        KINDS[key] = lambda draw, arguments=arguments: make(draw, *arguments)


def generate(kind, seed=0):
    return KINDS[kind](Draw(kind, seed))


def _ranks(types, least=1):
    return [(dtype, rank) for dtype in types for rank in range(least, 7)]


for _make in (concat, pad, reverse, slice_, tile, transpose):
    _add(_make.__name__.rstrip("_"), _make, _ranks(ALL))
_add("reshape", reshape, _ranks(ALL, 0))
_add("argmax", argmax, _ranks(NARROW))

_FLOAT_SUMS = [("fp16", "fp16"), ("fp16", "fp32"), ("bf16", "fp32"), ("fp32", "fp32")]
_PRODUCTS = [("int8", "int8", "int32"), ("int8", "int4", "int32"), ("int16", "int8", "int48")]
_PRODUCTS += [(dtype, dtype, sums) for dtype, sums in _FLOAT_SUMS]
for _op in ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D"):
    _add(_op, partial(convolution, _op), _PRODUCTS)
_add("fully_connected", fully_connected, _PRODUCTS)
_add("matmul", matmul, [("int8", "int32"), ("int16", "int48"), *_FLOAT_SUMS])
_add("max_pool2d", partial(pool, "MAX_POOL2D"), NARROW)
_add(
    "avg_pool2d", partial(pool, "AVG_POOL2D"), [("int8", "int32"), ("int16", "int32"), *_FLOAT_SUMS]
)

_HALF_RANGE = (-(2**30), 2**30 - 1)
for _ops, _types, _bounds in [
    ("ABS CEIL COS ERF EXP FLOOR SIGMOID SIN TANH IDENTITY", FLOATS, [(-5, 5)]),
    ("LOG RECIPROCAL RSQRT", FLOATS, [(0.01, 100)]),
    ("POW", FLOATS, [(0.1, 3), (-3, 3)]),
    ("ADD SUB MAXIMUM MINIMUM", FLOATS, [None, None]),
    ("ADD SUB MAXIMUM MINIMUM", ["int32"], [_HALF_RANGE, _HALF_RANGE]),
    ("EQUAL GREATER GREATER_EQUAL", ["int32", *FLOATS], [(-3, 3), (-3, 3)]),
    ("ABS CLZ", ["int32"], [(-(2**20), 2**20)]),
    ("INTDIV", ["int32"], [None, (-1000, -2)]),
    ("BITWISE_NOT", INTEGERS, [None]),
    ("BITWISE_AND BITWISE_OR BITWISE_XOR", INTEGERS, [None, None]),
    ("ARITHMETIC_RIGHT_SHIFT LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT", INTEGERS, [None, "shift"]),
    ("LOGICAL_NOT", ["bool"], [None]),
    ("LOGICAL_AND LOGICAL_OR LOGICAL_XOR", ["bool"], [None, None]),
    ("SELECT", ALL, [None, None]),
]:
    for _op in _ops.split():
        _add(_op, partial(elementwise, _op, _bounds), _types)
for _ops, _types in [
    ("REDUCE_ALL REDUCE_ANY", ["bool"]),
    ("REDUCE_MAX REDUCE_MIN", NUMBERS),
    ("REDUCE_PRODUCT", FLOATS),
    ("REDUCE_SUM", ["int32", *FLOATS]),
]:
    for _op in _ops.split():
        _add(_op, partial(reduce, _op), _types)
for _make, _types in [
    (negate, NUMBERS),
    (clamp, NARROW),
    (table, NARROW[:2]),
    (gather, ALL),
    (scatter, ALL),
]:
    _add(_make.__name__, _make, _types)
_add("mul", multiply, [*((dtype, 0) for dtype in NUMBERS), ("int32", 32), ("int32", 45)])
_add("resize", resize, [(dtype, mode) for dtype in NARROW for mode in ("nearest", "bilinear")])

_NO_CASTS = [{"fp16", "bf16"}, *({"bool", dtype} for dtype in FLOATS)]
_add("cast", cast, [(a, b) for a in ALL for b in ALL if a != b and {a, b} not in _NO_CASTS])
_ROUNDINGS = ("single_round", "double_round", "scale16")
_add("rescale", rescale, [(a, b, how) for a in INTEGERS for b in INTEGERS for how in _ROUNDINGS])
_add("rescale", rescale, [("int48", b, "scale16") for b in INTEGERS])
for _side in ("from-unsigned", "to-unsigned"):
    _add(
        "rescale", rescale, [(a, b, "single_round", _side) for a in NARROW[:2] for b in NARROW[:2]]
    )
