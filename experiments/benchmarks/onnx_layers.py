"""Single layers of each family of operators, at any size."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto
from onnx_models import Net

Layers = dict[str, Callable[[Net], str]]


class Sizes:
    """Images of `side` pixels and `width` channels, and matrices of 8 x `side` rows."""

    def __init__(self, side: int, width: int) -> None:
        self.side, self.width, self.rows = side, width, 8 * side

    def image(self, net: Net, dtype: int = TensorProto.FLOAT) -> str:
        return net.input(1, self.width, self.side, self.side, dtype=dtype)

    def matrix(self, net: Net, dtype: int = TensorProto.FLOAT) -> str:
        return net.input(self.rows, self.rows, dtype=dtype)


def convolutions(sizes: Sizes) -> Layers:
    side, width, image = sizes.side, sizes.width, sizes.image
    return {
        "Conv 3x3": lambda n: n.conv(image(n), width, width, 3),
        "Conv 1x1": lambda n: n.conv(image(n), width, width, 1),
        "Conv 7x7 on RGB": lambda n: n.conv(n.input(1, 3, 2 * side, 2 * side), 3, width, 7),
        "Conv to one channel": lambda n: n.conv(image(n), width, 1, 3),
        "Conv dilated": lambda n: n.conv(image(n), width, width, 3, dilations=[4, 4], pads=[4] * 4),
        "Conv groups of 4": lambda n: n.conv(image(n), width, width, 3, group=width // 4),
        "Conv depthwise": lambda n: n.conv(image(n), width, width, 3, group=width),
        "Conv 1-D": lambda n: n.conv(n.input(1, width, side * side), width, width, 5, rank=1),
        "Conv 3-D": lambda n: n.conv(n.input(1, 24, 8, side, side), 24, 24, 3, rank=3),
        "ConvTranspose": lambda n: n.upsample(image(n), width, width),
    }


def products(sizes: Sizes) -> Layers:
    side, width, rows, matrix = sizes.side, sizes.width, sizes.rows, sizes.matrix

    def attention(net: Net) -> str:
        q, k, v = (net.input(1, rows, 8, 64) for _ in range(3))
        return net.attention(q, k, v, 64)

    def integer_product(net: Net) -> str:
        weights = net.constant(net.random.integers(-64, 64, (rows, rows)), np.int8)
        return net.op("MatMulInteger", matrix(net, TensorProto.UINT8), weights)

    def einsum(net: Net) -> str:
        q, k = (net.input(4, 2 * side, 8, 64) for _ in range(2))
        return net.op("Einsum", q, k, equation="bqhd,bkhd->bhqk")

    def recurrent(net: Net, kind: str, gates: int, batch: int) -> str:
        cells = 4 * width
        w, r = (net.weights(1, gates * cells, cells, fan_in=cells) for _ in range(2))
        return net.op(kind, net.input(50, batch, cells), w, r, hidden_size=cells)

    return {
        "MatMul": lambda n: n.linear(matrix(n), rows, rows),
        "MatMul one row": lambda n: n.linear(n.input(1, 4 * rows), 4 * rows, 4 * rows),
        "MatMul one column": lambda n: n.op("MatMul", n.input(4 * rows, rows), n.input(rows, 1)),
        "MatMul batched": lambda n: n.op("MatMul", *(n.input(width, side, side) for _ in range(2))),
        "MatMul int8": integer_product,
        "Attention": attention,
        "Einsum": einsum,
        "LSTM of one sequence": lambda n: recurrent(n, "LSTM", 4, 1),
        "GRU of 16 sequences": lambda n: recurrent(n, "GRU", 3, 16),
    }


def reductions(sizes: Sizes) -> Layers:
    width, image, matrix = sizes.width, sizes.image, sizes.matrix
    window: dict[str, Any] = {"kernel_shape": [3, 3], "pads": [1] * 4}

    def normalization(net: Net, kind: str, parameters: int) -> str:
        ones = net.constant(np.ones(width), np.float32)
        return net.op(kind, image(net), ones, net.weights(width), *[ones] * (parameters - 2))

    return {
        "MaxPool": lambda n: n.op("MaxPool", image(n), strides=[2, 2], **window),
        "AveragePool": lambda n: n.op("AveragePool", image(n), **window),
        "GlobalAveragePool": lambda n: n.op("GlobalAveragePool", image(n)),
        "GlobalMaxPool": lambda n: n.op("GlobalMaxPool", image(n)),
        "BatchNormalization": lambda n: normalization(n, "BatchNormalization", 4),
        "InstanceNormalization": lambda n: normalization(n, "InstanceNormalization", 2),
        "LayerNormalization": lambda n: n.layer_norm(matrix(n), sizes.rows),
        "LRN": lambda n: n.op("LRN", image(n), size=5),
        "Softmax": lambda n: n.op("Softmax", matrix(n)),
        "ReduceSum": lambda n: n.op("ReduceSum", matrix(n), n.constant([0])),
        "ReduceMax uint8": lambda n: n.op(
            "ReduceMax", matrix(n, TensorProto.UINT8), n.constant([1])
        ),
        "ArgMax": lambda n: n.op("ArgMax", image(n), axis=1),
        "CumSum along rows": lambda n: n.op("CumSum", image(n), n.constant(3)),
        "CumSum over channels": lambda n: n.op("CumSum", image(n), n.constant(1)),
    }


def elementwise(sizes: Sizes) -> Layers:
    rows, image = sizes.rows, sizes.image
    return {
        "Relu": lambda n: n.op("Relu", image(n)),
        "Relu int8": lambda n: n.op("Relu", image(n, TensorProto.INT8)),
        "Gelu": lambda n: n.op("Gelu", image(n)),
        "Sin": lambda n: n.op("Sin", image(n)),
        "Pow": lambda n: n.op("Pow", image(n), n.constant(1.7, np.float32)),
        "Add": lambda n: n.op("Add", image(n), image(n)),
        "Mul, short rows": lambda n: n.op("Mul", n.input(rows, rows, 3), n.weights(3)),
        "And": lambda n: n.op("And", *(image(n, TensorProto.BOOL) for _ in range(2))),
        "Cast": lambda n: n.op("Cast", image(n), to=TensorProto.INT32),
        "QuantizeLinear": lambda n: n.op("QuantizeLinear", image(n), n.constant(0.01, np.float32)),
        "Trilu": lambda n: n.op("Trilu", sizes.matrix(n)),
    }


def movements(sizes: Sizes) -> Layers:
    side, rows, image, matrix = sizes.side, sizes.rows, sizes.image, sizes.matrix
    index = TensorProto.INT64

    def every_other(net: Net) -> str:
        bounds = map(net.constant, ([0, 0], [side, side], [2, 3], [2, 2]))
        return net.op("Slice", image(net), *bounds)

    def space_to_depth(net: Net) -> str:
        return net.op("SpaceToDepth", net.input(1, 64, 2 * side, 2 * side), blocksize=2)

    def scatter_rows(net: Net) -> str:
        places = net.constant(net.random.permutation(rows)[: rows // 2, None])
        return net.op("ScatterND", matrix(net), places, net.input(rows // 2, rows))

    def scatter_sums(net: Net) -> str:
        operands = matrix(net), matrix(net, index), matrix(net)
        return net.op("ScatterElements", *operands, axis=1, reduction="add")

    def resize(net: Net, scale: float, mode: str) -> str:
        scales = net.constant([1, 1, scale, scale], np.float32)
        return net.op("Resize", image(net), "", scales, mode=mode)

    return {
        "Transpose": lambda n: n.op("Transpose", matrix(n)),
        "Concat": lambda n: n.op("Concat", image(n), image(n), axis=1),
        "Pad": lambda n: n.op("Pad", image(n), n.constant([0, 0, 3, 3] * 2), mode="reflect"),
        "Slice": every_other,
        "DepthToSpace": lambda n: n.op("DepthToSpace", image(n), blocksize=2),
        "SpaceToDepth": space_to_depth,
        "Gather": lambda n: n.op("Gather", matrix(n), n.input(rows, dtype=index)),
        "GatherElements": lambda n: n.op("GatherElements", matrix(n), matrix(n, index), axis=1),
        "ScatterND": scatter_rows,
        "ScatterElements, adding": scatter_sums,
        "Resize up": lambda n: resize(n, 2, "linear"),
        "Resize down": lambda n: resize(n, 0.5, "nearest"),
    }


def layers(side: int, width: int) -> Layers:
    families = convolutions, products, reductions, elementwise, movements
    return {
        name: build for family in families for name, build in family(Sizes(side, width)).items()
    }
