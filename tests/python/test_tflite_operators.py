"""Generated models against LiteRT's reference kernels: integers bit for bit."""

import itertools
import os

import numpy as np
import pytest
from numpy import float32, int8, int16, int32, int64, uint8
from tflite_models import INT4, Model, options, table

SAME, VALID = 0, 1
NONE, RELU, RELU1, RELU6, TANH = range(5)
CODES = [int8, uint8, int16]
SMALL = [f"--set=scratchpads.{name}.size=512" for name in ("input", "weight", "output")]
# Each model is run on each of these machines, with each of these vector instructions.
RUNS = [(["--hw=edge"], "avx512"), (["--hw=textbook", *SMALL], "avx2"), (["--hw=edge"], "baseline")]


@pytest.fixture
def check(smaug_command, tmp_path):
    def compare(model, tolerance=1e-5, kernels="BUILTIN_REF"):
        expected = model.litert_outputs(kernels)
        (tmp_path / "model.tflite").write_bytes(model.to_bytes())
        arguments = ["run", tmp_path / "model.tflite", "--litert-rounding", "--threads=1"]
        for i, values in enumerate(model.feeds):
            np.save(tmp_path / f"input_{i}.npy", values)
            arguments += ["--input", tmp_path / f"input_{i}.npy"]
        for machine, isa in RUNS:
            environment = os.environ | {"SMAUG_MAX_ISA": isa}
            smaug_command(*arguments, *machine, "--outputs", tmp_path / isa, env=environment)
            for i, theirs in enumerate(expected):
                ours = np.load(tmp_path / isa / f"output_{i}.npy")
                where = f"output {i} with {isa}"
                assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), where
                if theirs.dtype == float32:
                    bound = tolerance * np.abs(theirs).max(initial=1)
                    np.testing.assert_allclose(ours, theirs, rtol=0, atol=bound, err_msg=where)
                else:
                    np.testing.assert_array_equal(ours, theirs, where)
        # Saturated outputs would hide faults of rounding.
        assert max(len(np.unique(each)) for each in expected) > 4

    return compare


def spanning(dtype, reach, offset=0):
    """The type, scale and zero point of codes that cover about [-reach, reach]."""
    zero = {int8: offset, uint8: 128 + offset}.get(dtype, 0)
    return dtype, reach / (32768 if dtype == int16 else 128), zero


def layer(model, dtype, weight_type, shape, axis=0, per_channel=True, bias_type=None):
    """Weights and a bias for inputs that span [-1, 1], and a result that they do not saturate."""
    channels = shape[axis]
    scale = model.random.uniform(0.5, 1, channels if per_channel and dtype != uint8 else 1)
    scale = (scale / (7 if weight_type == INT4 else 127)).astype(float32)
    weights = model.weights(shape, weight_type, scale, 121 if weight_type == uint8 else 0, axis)
    bias_type = bias_type or {float32: float32, int16: int64}.get(dtype, int32)
    bias_scale = scale * float32(spanning(dtype, 1)[1])
    bias = model.weights([channels], bias_type, bias_scale, bound=1 if dtype == float32 else 900)
    return (
        weights,
        bias,
        model.tensor(*spanning(dtype, 0.9 * np.sqrt(np.prod(shape) / channels), -9)),
    )


PRODUCTS = [
    (int8, int8),
    (uint8, uint8),
    (int16, int8),
    (int8, INT4),
    (int16, INT4),
    (float32, float32),
    (float32, int8),
]


@pytest.mark.parametrize(("dtype", "weight_type"), PRODUCTS)
def test_convolutions_with_dilation_and_groups(check, dtype, weight_type):
    model = Model()
    x = model.input([2, 13, 11, 12], *spanning(dtype, 1, 5))
    hybrid = dtype == float32 and weight_type == int8
    for groups, padding, stride, dilation, activation, per_channel in [
        (1, SAME, (1, 1), (2, 3), NONE, True),
        (1, VALID, (2, 1), (3, 1), RELU, hybrid),
        (1, SAME, (2, 2), (1, 1), NONE, False),
        (3, SAME, (2, 3), (1, 1), RELU1, True),
        (2, SAME, (1, 2), (2, 2), RELU6, True),
    ]:
        shape = [18, 3, 2, 12 // groups]
        weights, bias, y = layer(model, dtype, weight_type, shape, 0, per_channel)
        settings = options("Conv2D", padding=padding, fusedActivationFunction=activation)
        settings.strideH, settings.strideW = stride
        settings.dilationHFactor, settings.dilationWFactor = dilation
        model.output("CONV_2D", [x, weights, bias], y, settings)
    check(model)


# LiteRT 2.5 reads the int4 weights of an int16 depthwise layer as int8, so it is no oracle there.
@pytest.mark.parametrize(("dtype", "weight_type"), [p for p in PRODUCTS if p != (int16, INT4)])
def test_depthwise_convolutions(check, dtype, weight_type):
    model = Model()
    x = model.input([2, 12, 9, 19], *spanning(dtype, 1, 5))
    for multiplier, padding, stride, dilation in [
        (1, SAME, 2, 1),
        (2, SAME, 1, 2),
        (3, VALID, 1, 3),
    ]:
        weights, bias, y = layer(model, dtype, weight_type, [1, 3, 3, 19 * multiplier], 3)
        settings = options("DepthwiseConv2D", padding=padding, depthMultiplier=multiplier)
        settings.strideH = settings.strideW = stride
        settings.dilationHFactor = settings.dilationWFactor = dilation
        model.output("DEPTHWISE_CONV_2D", [x, weights, bias], y, settings)
    check(model)


@pytest.mark.parametrize(("dtype", "weight_type"), [*PRODUCTS[:3], (float32, float32)])
def test_transposed_convolutions(check, dtype, weight_type):
    model = Model()
    x = model.input([1, 5, 4, 8], *spanning(dtype, 1, 5))
    for size, kernel, padding, stride in [
        ((10, 8), 3, SAME, 2),
        ((9, 7), 4, SAME, 2),
        ((11, 9), 3, VALID, 2),
        ((12, 10), 3, VALID, 2),
        ((15, 12), 2, SAME, 3),
    ]:
        weights, bias, y = layer(model, dtype, weight_type, [6, kernel, kernel, 8])
        settings = options("TransposeConv", padding=padding, strideH=stride, strideW=stride)
        model.output(
            "TRANSPOSE_CONV", [model.constant([1, *size, 6]), weights, x, bias], y, settings
        )
    check(model)


@pytest.mark.parametrize(("dtype", "weight_type"), [*PRODUCTS, (float32, INT4)])
def test_fully_connected(check, dtype, weight_type):
    model = Model()
    x = model.input([4, 25, 38], *spanning(dtype, 1, 5))
    for per_channel, keep, biased in itertools.product([False, True], repeat=3):
        weights, bias, y = layer(model, dtype, weight_type, [33, 38], 0, per_channel)
        settings = options("FullyConnected", keepNumDims=keep, asymmetricQuantizeInputs=keep)
        model.output("FULLY_CONNECTED", [x, weights, bias if biased else -1], y, settings)
    check(model)


@pytest.mark.parametrize("declared", [False, True])
def test_int16_layers_with_int32_bias(check, declared):
    model = Model()
    x = model.input([1, 9, 9, 8], *spanning(int16, 1))
    kind = {"quantizedBiasType": 2 if declared else 0}
    weights, bias, y = layer(model, int16, int8, [16, 3, 3, 8], bias_type=int32)
    model.output("CONV_2D", [x, weights, bias], y, options("Conv2D", strideH=1, strideW=1, **kind))
    weights, bias, y = layer(model, int16, int8, [16, 8], bias_type=int32)
    model.output("FULLY_CONNECTED", [x, weights, bias], y, options("FullyConnected", **kind))
    check(model)


@pytest.mark.parametrize(
    ("dtype", "other"), [(int8, int8), (int16, int16), (float32, float32), (float32, int8)]
)
def test_batch_matmul(check, dtype, other):
    model = Model()
    # With two batch dimensions, LiteRT 2.5's hybrid kernel is far from the product of the floats.
    a = model.input([2 if dtype == other else 1, 3, 17, 17], *spanning(dtype, 1, 5))
    for flip_a, flip_b in itertools.product([False, True], repeat=2):
        shape = [3, 9, 17] if flip_b else [3, 17, 9]
        b = model.weights(shape, *spanning(other, 1.1, -3 if dtype == int8 else 0))
        settings = options("BatchMatMul", adjX=flip_a, adjY=flip_b, asymmetricQuantizeInputs=flip_a)
        model.output("BATCH_MATMUL", [a, b], model.tensor(*spanning(dtype, 4.3, 2)), settings)
    check(model)


def test_sparse_weights_in_square_blocks(check):
    model = Model()
    kept = model.random.random((4, 6)) < 0.4
    segments = table("Int32Vector", values=[0, *np.cumsum(kept.sum(1))])
    indices = table("Uint8Vector", values=list(np.nonzero(kept)[1]))
    levels = [table("DimensionMetadata", denseSize=size) for size in (4, 0, 2, 3)]
    levels[1].format, levels[1].arraySegmentsType, levels[1].arrayIndicesType = 1, 1, 3
    levels[1].arraySegments, levels[1].arrayIndices = segments, indices
    sparsity = table(
        "SparsityParameters", traversalOrder=[0, 1, 2, 3], blockMap=[0, 1], dimMetadata=levels
    )
    stored = model.constant(model.values(kept.sum() * 6, float32), shape=[8, 18], sparsity=sparsity)
    dense = model.add("DENSIFY", [stored], model.tensor(float32, shape=[8, 18]))
    model.output("MUL", [model.input([8, 18], float32), dense], model.tensor(float32))
    check(model)


@pytest.mark.parametrize("dtype", [*CODES, float32])
def test_pools(check, dtype):
    model = Model()
    form = spanning(dtype, 3, -20)
    x = model.input([2, 11, 10, 7], *form)
    for name, padding, activation in itertools.product(
        ["AVERAGE_POOL_2D", "MAX_POOL_2D"] + ["L2_POOL_2D"] * (dtype == float32),
        [SAME, VALID],
        [NONE, RELU1],
    ):
        settings = options("Pool2D", padding=padding, fusedActivationFunction=activation)
        settings.filterHeight, settings.filterWidth, settings.strideH, settings.strideW = 4, 3, 2, 1
        model.output(name, [x], model.tensor(*form), settings)
    check(model)


@pytest.mark.parametrize("dtype", [*CODES, float32])
@pytest.mark.parametrize("name", ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"])
def test_reductions(check, name, dtype):
    model = Model()
    form = spanning(dtype, 1, 7)
    x = model.input([3, 7, 6, 20], *form)
    other = {"MEAN": spanning(dtype, 0.7, -4), "SUM": spanning(dtype, 9.1, -4)}.get(name, form)
    for axes, keep, result in itertools.product([[1, 2], [-1], [0, 2, 2]], [0, 1], [form, other]):
        settings = options("Reducer", keepDims=keep)
        model.output(name, [x, model.constant(axes)], model.tensor(*result), settings)
    check(model)


@pytest.mark.parametrize("dtype", [int8, int16])
def test_products_along_axes(check, dtype):
    model = Model()
    x = model.input([3, 17, 2, 20], *spanning(dtype, 1.6, 7))
    for axes, keep in [([0], False), ([2, 0], True)]:
        result = model.tensor(*spanning(dtype, 1.1, -4))
        model.output(
            "REDUCE_PROD", [x, model.constant(axes)], result, options("Reducer", keepDims=keep)
        )
    check(model)


@pytest.mark.parametrize("dtype", [int8, uint8])
def test_l2_normalisation(check, dtype):
    model = Model()
    for length in [1, 3, 600]:
        x = model.input([50, length], *spanning(dtype, 1, 7))
        model.output("L2_NORMALIZATION", [x], model.tensor(*spanning(dtype, 1)), options("L2Norm"))
    check(model)


@pytest.mark.parametrize("dtype", [*CODES, float32])
@pytest.mark.parametrize("name", ["Add", "Sub", "Mul"])
def test_arithmetic(check, name, dtype):
    model = Model()
    a = model.input([3, 20, 31], *spanning(dtype, 1.3, 7))
    for shape, activation in [([3, 20, 31], NONE), ([31], RELU), ([3, 1, 1], RELU1), ([], RELU6)]:
        b = model.input(shape, *spanning(dtype, 0.9, -11))
        settings = options(name, fusedActivationFunction=activation)
        model.output(name.upper(), [a, b], model.tensor(*spanning(dtype, 1.7, 3)), settings)
    check(model)


@pytest.mark.parametrize("name", ["Add", "Sub"])
def test_int16_sums_with_scales_that_are_powers_of_two(check, name):
    model = Model()
    a, b = model.input([999], int16, 2**-12), model.input([999], int16, 2**-15)
    for shifts, inputs in itertools.product([False, True], [[a, b], [b, a]]):
        model.output(
            name.upper(), inputs, model.tensor(int16, 2**-12), options(name, potScaleInt16=shifts)
        )
    check(model)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *itertools.product(["MAXIMUM", "MINIMUM"], [*CODES, float32]),
        *itertools.product(["SQUARED_DIFFERENCE"], [int8, float32]),
        *itertools.product(["PRELU"], [int8, uint8, float32]),
    ],
)
def test_other_binary_operators(check, name, dtype):
    model = Model()
    forms = [spanning(dtype, reach, zero) for reach, zero in [(1.3, 7), (0.9, -11), (2.1, -30)]]
    if name.endswith("IMUM"):
        forms = [forms[0]] * 3
    inputs = [model.input([2, 9, 9, 21], *forms[0]), model.input([1, 1, 21], *forms[1])]
    model.output(name, inputs, model.tensor(*forms[2]))
    check(model)


def every_code(dtype):
    if dtype == float32:
        return np.linspace(-7, 7, 999, dtype=float32)
    return np.arange(
        np.iinfo(dtype).min, np.iinfo(dtype).max + 1, 7 if dtype == int16 else 1, dtype
    )


ACTIVATIONS = {
    "RELU": ([*CODES, float32], None),
    "RELU6": ([*CODES, float32], None),
    "RELU_N1_TO_1": ([int8, uint8, float32], None),
    "RELU_0_TO_1": ([int8, uint8, float32], None),
    "LEAKY_RELU": ([*CODES, float32], options("LeakyRelu", alpha=0.17)),
    "HARD_SWISH": ([int8, uint8, float32], None),
    "GELU": ([int8, uint8, float32], options("Gelu", approximate=True)),
    "ELU": ([int8, float32], None),
    "EXP": ([int8, float32], None),
    "ABS": ([int8, int16, float32], None),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_of_every_code(check, name):
    model = Model()
    dtypes, settings = ACTIVATIONS[name]
    for dtype, reach in itertools.product(dtypes, [0.011, 0.9, 2.9, 7.3, 31]):
        x = model.feed(every_code(dtype), *spanning(dtype, reach, 13)[1:])
        for each in [settings, options("Gelu")] if name == "GELU" else [settings]:
            model.output(name, [x], model.tensor(*spanning(dtype, 0.77 * reach, -50)), each)
    check(model)


@pytest.mark.parametrize("dtype", [*CODES, float32])
def test_logistic_and_tanh_of_every_code(check, dtype):
    model = Model()
    for reach in [1.7, 4, 8, 11.1, 16]:
        x = model.feed(every_code(dtype), *spanning(dtype, reach, 13)[1:])
        unit = spanning(dtype, 1) if dtype == int16 else spanning(dtype, 0.5, -128)
        model.output("LOGISTIC", [x], model.tensor(*unit))
        model.output("TANH", [x], model.tensor(*spanning(dtype, 1)))
    check(model)


def test_reciprocal_square_root_of_every_code(check):
    model = Model()
    x = model.feed(every_code(int8), 0.013, -128)
    model.output("RSQRT", [x], model.tensor(int8, 0.031, -128))
    check(model)


@pytest.mark.parametrize(
    ("dtype", "result"),
    [
        (int8, (int8, 1 / 256, -128)),
        (uint8, (uint8, 1 / 256, 0)),
        (int8, (int16, 1 / 65536, -32768)),
        (int16, (int16, 1 / 32768, 0)),
        (float32, (float32,)),
    ],
)
def test_softmax(check, dtype, result):
    model = Model()
    for length, reach, beta in [(2, 3, 1), (10, 9, 0.7), (33, 40, 1), (700, 11, 1.5)]:
        x = model.input([3, 9, length], *spanning(dtype, reach, 13))
        model.output("SOFTMAX", [x], model.tensor(*result), options("Softmax", beta=beta))
    check(model)


def test_conversions(check):
    model = Model()
    for dtype in CODES:
        form = spanning(dtype, 5.3, 13)
        x = model.feed(every_code(dtype), *form[1:])
        model.output("DEQUANTIZE", [x], model.tensor(float32))
        model.output("QUANTIZE", [model.feed(every_code(float32))], model.tensor(*form))
        for other in [int8, int16] if dtype == int16 else CODES:
            model.output("QUANTIZE", [x], model.tensor(*spanning(other, 4.1, -8)))
    for dtype, scale in [(np.float16, None), (int8, [0.1, 0.2, 0.3]), (INT4, [0.1, 0.2, 0.3])]:
        model.output(
            "DEQUANTIZE", [model.weights([5, 3], dtype, scale, axis=1)], model.tensor(float32)
        )
    check(model, tolerance=0)


@pytest.mark.parametrize("dtype", [*CODES, float32])
@pytest.mark.parametrize("kind", ["ResizeBilinear", "ResizeNearestNeighbor"])
def test_resize(check, kind, dtype):
    model = Model()
    form = spanning(dtype, 1, 7)
    x = model.input([2, 6, 7, 5], *form)
    name = "RESIZE_BILINEAR" if kind == "ResizeBilinear" else "RESIZE_NEAREST_NEIGHBOR"
    for size, (corners, half) in itertools.product(
        [[12, 14], [17, 9], [4, 1], [6, 7]], [(False, False), (True, False), (False, True)]
    ):
        settings = options(kind, alignCorners=corners, halfPixelCenters=half)
        model.output(name, [x, model.constant(size)], model.tensor(*form), settings)
    check(model)


def test_strided_slices(check):
    model = Model()
    form = spanning(int8, 1, 7)
    x = model.input([5, 6, 7, 8], *form)

    def add(begin, end, strides, **masks):
        lists = [model.constant(each) for each in (begin, end, strides)]
        model.output(
            "STRIDED_SLICE", [x, *lists], model.tensor(*form), options("StridedSlice", **masks)
        )

    add([1, 0, 2], [2, 0, 7], [1, 1, 2], ellipsisMask=2, shrinkAxisMask=1)
    add([0, 1, 0, -1], [0, 5, 0, 0], [1, 2, 1, 1], newAxisMask=5, shrinkAxisMask=8)
    add([0, 0, 1], [0, 0, 6], [1, 1, 3], ellipsisMask=1, newAxisMask=2)
    add([1, 2, 0, 3], [2, 3, 4, 2], [1, 1, 1, 1], offset=True)
    add([1, -2], [4, -9], [1, -2])
    for _ in range(30):
        begin, end = (model.random.integers(-9, 9, 4).tolist() for _ in range(2))
        strides = model.random.choice([-3, -1, 1, 2], 4).tolist()
        masks = (model.random.integers(16, size=2) | model.random.integers(16, size=2)).tolist()
        if np.empty([5, 6, 7, 8])[
            tuple(
                slice(
                    None if masks[0] >> i & 1 else begin[i],
                    None if masks[1] >> i & 1 else end[i],
                    strides[i],
                )
                for i in range(4)
            )
        ].size:
            add(begin, end, strides, beginMask=masks[0], endMask=masks[1])
    check(model)


@pytest.mark.parametrize("dtype", [int8, uint8, float32])
def test_layout_operators(check, dtype):
    model = Model()
    form = spanning(dtype, 1, 7)
    x, other = (model.input([4, 6, 4, 8], *form) for _ in range(2))
    ints = model.constant

    def add(name, inputs, settings=None, count=1):
        model.output(name, inputs, [model.tensor(*form) for _ in range(count)], settings)

    add("PACK", [x, other, x], options("Pack", valuesCount=3, axis=-2))
    add("UNPACK", [x], options("Unpack", num=4, axis=2), 4)
    add("SPLIT", [ints(1), x], options("Split", numSplits=3), 3)
    add("SPLIT_V", [x, ints([1, -1, 2]), ints(-1)], options("SplitV", numSplits=3), 3)
    add("SLICE", [x, ints([1, 0, 2, 3]), ints([2, -1, 1, 4])])
    add("GATHER", [x, ints([[5, 0], [2, 2]])], options("Gather", axis=1))
    places = model.feed(model.random.integers(0, 4, [4, 3], int32))
    add("GATHER", [x, places], options("Gather", axis=2, batchDims=1))
    add("GATHER_ND", [x, ints([[3, 5], [0, 1]])])
    pads = ints([[0, 0], [2, 1], [0, 3], [1, 0]])
    add("PAD", [x, pads])
    add("PADV2", [x, pads, model.weights([1], *form)])
    add("MIRROR_PAD", [x, pads], options("MirrorPad", mode=0))
    add("MIRROR_PAD", [x, pads], options("MirrorPad", mode=1))
    add("DEPTH_TO_SPACE", [x], options("DepthToSpace", blockSize=2))
    add("SPACE_TO_DEPTH", [x], options("SpaceToDepth", blockSize=2))
    add("SPACE_TO_BATCH_ND", [x, ints([2, 3]), ints([[1, 1], [2, 0]])])
    add("BATCH_TO_SPACE_ND", [x, ints([2, 2]), ints([[1, 0], [2, 1]])])
    add("RESHAPE", [x], options("Reshape", newShape=[-1, 12]))
    add(
        "RESHAPE",
        [x, model.add("SHAPE", [other], model.tensor(int32), options("Shape", outType=2))],
    )
    wider = model.add("EXPAND_DIMS", [x, ints(-2)], model.tensor(*form))
    add("SQUEEZE", [wider], options("Squeeze"))
    model.output("ARG_MAX", [x, ints(1)], model.tensor(int64), options("ArgMax", outputType=4))
    model.output("ARG_MIN", [x, ints(-1)], model.tensor(int32), options("ArgMin", outputType=2))
    model.output("TOPK_V2", [x, ints(3)], [model.tensor(*form), model.tensor(int32)])
    check(model, tolerance=0)


def test_uint8_concatenation_of_different_scales(check):
    model = Model()
    parts = [model.feed(every_code(uint8), scale, zero) for scale, zero in [(0.1, 3), (0.07, 140)]]
    model.output("CONCATENATION", parts, model.tensor(uint8, 0.13, 60), options("Concatenation"))
    check(model)


@pytest.mark.parametrize("scale", [0.01, [0.01, 0.02, 0.03, 0.04]])
def test_embedding_lookup_of_quantised_rows(check, scale):
    model = Model()
    places = model.feed(np.array([3, 0, 0, 2], int32))
    model.output(
        "EMBEDDING_LOOKUP", [places, model.weights([4, 9], int8, scale)], model.tensor(float32)
    )
    check(model)


def test_local_response_normalisation(check):
    model = Model()
    x = model.feed(model.values([2, 3, 4, 9], float32, 4))
    settings = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.1, beta=0.6)
    model.output("LOCAL_RESPONSE_NORMALIZATION", [x], model.tensor(float32), settings)
    # The reference kernel's window lacks its last channel; the optimised one's is TensorFlow's.
    check(model, kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES")


def test_float_operators(check):
    model = Model()
    x = model.feed(model.values([2, 3, 4, 9], float32, 4))
    positive = model.feed(model.random.uniform(0.5, 3, [4, 9]).astype(float32))

    def add(name, inputs, settings=None, dtype=float32):
        result = model.tensor(dtype)
        model.output(name, inputs, result, settings)
        return result

    for name in ["SIN", "COS", "NEG", "SIGN", "FLOOR", "CEIL", "ROUND", "SQUARE", "LOG_SOFTMAX"]:
        add(name, [x])
    for name in ["SQRT", "RSQRT", "LOG"]:
        add(name, [positive])
    for name in ["DIV", "FLOOR_DIV", "FLOOR_MOD"]:
        add(name, [x, positive])
    add("POW", [positive, x])
    add("ADD_N", [x, x, x])
    add("L2_NORMALIZATION", [x], options("L2Norm"))
    add("REDUCE_PROD", [positive, model.constant([0])], options("Reducer"))
    add("CUMSUM", [x, model.constant(2)], options("Cumsum", exclusive=True, reverse=True))
    model.output(
        "BROADCAST_TO", [positive, model.constant([2, 4, 9])], model.tensor(float32), version=2
    )
    add("FILL", [model.constant([2, 3]), model.weights([], float32)])
    whole = add("CAST", [x], dtype=int32)
    add("FLOOR_DIV", [whole, model.constant([-2])], dtype=int32)
    names = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
    truths = [add(name, [whole, model.constant([1])], dtype=bool) for name in names]
    add("LOGICAL_AND", truths[1:3], dtype=bool)
    add("LOGICAL_OR", [truths[0], add("LOGICAL_NOT", [truths[3]], dtype=bool)], dtype=bool)
    add("SELECT_V2", [truths[2], x, positive])
    for name in ["REDUCE_ANY", "REDUCE_ALL"]:
        add(name, [truths[2], model.constant([1])], options("Reducer"), bool)
    check(model)


@pytest.mark.parametrize(
    ("weight_type", "asymmetric"), [(float32, False), (int8, False), (int8, True)]
)
def test_svdf_of_floats_over_several_steps(check, weight_type, asymmetric):
    model = Model()
    weights = [model.weights(shape, weight_type, 1 / 127) for shape in ([12, 20], [12, 3])]
    bias, state = model.weights([6], float32), model.tensor(float32, shape=[2, 36], isVariable=True)
    settings = options(
        "SVDF", rank=2, fusedActivationFunction=RELU, asymmetricQuantizeInputs=asymmetric
    )
    for _ in range(5):
        inputs = [model.input([2, 20], float32), *weights, bias, state]
        model.output("SVDF", inputs, model.tensor(float32), settings)
    check(model)


@pytest.mark.parametrize("time_major", [False, True])
def test_integer_lstm_with_peepholes_and_a_narrow_projection(check, time_major):
    model = Model()
    cells, outputs, size = 12, 5, 7
    hidden = (int8, 0.012, -4)
    inputs = [model.input([6, 3, size] if time_major else [3, 6, size], int8, 0.02, 9)]
    inputs += [model.weights([cells, size], int8, 0.004) for _ in range(4)]
    inputs += [model.weights([cells, outputs], int8, 0.005) for _ in range(4)]
    inputs += [model.weights([cells], int16, 3e-5) for _ in range(3)]
    inputs += [model.weights([cells], int32, 8e-5, bound=5000) for _ in range(4)]
    inputs += [
        model.weights([outputs, cells], int8, 0.005),
        model.weights([outputs], int32, 3e-5, bound=999),
    ]
    inputs += [model.tensor(*hidden, shape=[3, outputs], isVariable=True)]
    inputs += [model.tensor(int16, 2**-11, shape=[3, cells], isVariable=True), -1, -1, -1, -1]
    intermediates = [model.tensor(int16, 2**-12) for _ in range(4)] + [
        model.tensor(int8, 0.007, -5)
    ]
    settings = options(
        "UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, timeMajor=time_major
    )
    settings.cellClip, settings.projClip = 1.5, 0.9
    model.output(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, model.tensor(*hidden), settings, intermediates
    )
    check(model)
