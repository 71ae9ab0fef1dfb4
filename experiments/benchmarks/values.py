"""How long values take through the scratchpads, beside ONNX Runtime: networks and single layers.

Each pair runs in turns in one process, and its results are compared. Needs the smaug package.
"""

import argparse
import functools
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx_models
import yardstick
from onnx_models import Net, model_of

import smaug

Build = Callable[[Net], str]


@dataclass
class Case:
    name: str
    make: Callable[[], onnx.ModelProto]
    # The target for our time over ONNX Runtime's.
    limit: float | None
    threads: int = 1


def light(name: str) -> onnx.ModelProto:
    return yardstick.with_seeded_weights(yardstick.light_model(name))


NETWORKS: dict[str, Callable[[], onnx.ModelProto]] = {
    "ResNet-50": lambda: light("resnet50"),
    "MobileNetV2": lambda: model_of(onnx_models.mobilenet_v2),
    "ShuffleNet": lambda: light("shufflenet"),
    "DenseNet-121": lambda: light("densenet121"),
    "U-Net": lambda: model_of(onnx_models.unet),
    "ViT-base": lambda: model_of(onnx_models.vit),
    "BERT-base": lambda: model_of(onnx_models.bert),
    "LSTM": lambda: model_of(onnx_models.lstm),
}


def layers(side: int, width: int) -> dict[str, Build]:
    """Each family of operators, on images of `side` pixels and matrices of 8 x `side` rows."""
    rows = 8 * side

    def image(net: Net) -> str:
        return net.input(1, width, side, side)

    def matrix(net: Net) -> str:
        return net.input(rows, rows)

    def attention(net: Net) -> str:
        q, k, v = (net.input(1, rows, 8, 64) for _ in range(3))
        return net.attention(q, k, v, 64)

    def lookup(net: Net) -> str:
        return net.op("Gather", matrix(net), net.input(rows, dtype=onnx.TensorProto.INT64))

    def integer_product(net: Net) -> str:
        weights = net.constant(net.random.integers(-64, 64, (rows, rows)), np.int8)
        return net.op("MatMulInteger", net.input(rows, rows, dtype=onnx.TensorProto.UINT8), weights)

    def batch_norm(net: Net) -> str:
        ones = net.constant(np.ones(width), np.float32)
        return net.op("BatchNormalization", image(net), ones, net.weights(width), ones, ones)

    def resize(net: Net) -> str:
        scales = net.constant([1, 1, 2, 2], np.float32)
        return net.op("Resize", image(net), "", scales, mode="linear")

    window: dict[str, Any] = {"kernel_shape": [3, 3], "pads": [1] * 4}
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
        "MatMul": lambda n: n.linear(matrix(n), rows, rows),
        "MatMul one row": lambda n: n.linear(n.input(1, 4 * rows), 4 * rows, 4 * rows),
        "MatMul one column": lambda n: n.op("MatMul", n.input(4 * rows, rows), n.input(rows, 1)),
        "MatMul batched": lambda n: n.op("MatMul", *(n.input(width, side, side) for _ in range(2))),
        "MatMul int8": integer_product,
        "Attention": attention,
        "MaxPool": lambda n: n.op("MaxPool", image(n), strides=[2, 2], **window),
        "AveragePool": lambda n: n.op("AveragePool", image(n), **window),
        "GlobalAveragePool": lambda n: n.op("GlobalAveragePool", image(n)),
        "Relu": lambda n: n.op("Relu", image(n)),
        "Gelu": lambda n: n.op("Gelu", image(n)),
        "Add": lambda n: n.op("Add", image(n), image(n)),
        "BatchNormalization": batch_norm,
        "LayerNormalization": lambda n: n.layer_norm(matrix(n), rows),
        "Softmax": lambda n: n.op("Softmax", matrix(n)),
        "ReduceSum": lambda n: n.op("ReduceSum", matrix(n), n.constant([0])),
        "Transpose": lambda n: n.op("Transpose", matrix(n)),
        "Concat": lambda n: n.op("Concat", image(n), image(n), axis=1),
        "Gather": lookup,
        "Resize": resize,
    }


def in_turns(ours: Callable[[], object], theirs: Callable[[], object]) -> tuple[float, float]:
    """The best time of each. Turns let both see the same state of the machine."""
    repeats = max(2, min(50, int(0.05 / yardstick.best_seconds(ours, 2))))
    turns = [[yardstick.best_seconds(call, repeats) for call in (ours, theirs)] for _ in range(4)]
    return min(turn[0] for turn in turns), min(turn[1] for turn in turns)


def beside_ort(model: onnx.ModelProto, hardware: str, threads: int) -> tuple[float, float]:
    session = yardstick.ort_session(model, threads)
    random = np.random.default_rng(0)
    feed: dict[str, Any] = {}
    for given in session.get_inputs():
        dtype = given.type.removeprefix("tensor(").removesuffix(")").replace("float", "float32")
        feed[given.name] = (random.random(given.shape) * (1 if "float" in dtype else 99)).astype(
            dtype
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        onnx.save(model, path)
        simulator = smaug.Simulator(smaug.load(path), smaug.Hardware(hardware), threads=threads)
        inputs = list(feed.values())
        expected = session.run(None, feed)[0]
        tolerance = 1e-4 * np.abs(expected).max()
        np.testing.assert_allclose(simulator.run(inputs)[0], expected, rtol=0, atol=tolerance)
        return in_turns(lambda: simulator.run(inputs), lambda: session.run(None, feed))


def cases() -> Iterator[Case]:
    yield Case("ResNet-50, two threads", NETWORKS["ResNet-50"], 2.5, threads=2)
    for name, make in NETWORKS.items():
        yield Case(name, make, 2 if name == "ResNet-50" else 3)
    for size, side, width, limit in [("large", 150, 136, 5), ("small", 19, 24, None)]:
        for name, build in layers(side, width).items():
            yield Case(f"{name}, {size}", functools.partial(model_of, build), limit)


def measure(case: Case, hardware: str) -> list[str]:
    ours, theirs = beside_ort(case.make(), hardware, case.threads)
    verdict = ""
    if case.limit:
        verdict = f"{case.limit:g}: {'met' if ours <= case.limit * theirs else 'MISSED'}"
    return [case.name, f"{ours * 1e3:.3f}", f"{theirs * 1e3:.3f}", f"{ours / theirs:.2f}", verdict]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hw", default="edge", help="a preset or a hardware file")
    parser.add_argument("--only", default="", help="the cases whose name has this text")
    arguments = parser.parse_args()
    header = ["Case", "smaug (ms)", "ONNX Runtime (ms)", "Ratio", "Target"]
    chosen = (case for case in cases() if arguments.only in case.name)
    yardstick.print_table(header, (measure(case, arguments.hw) for case in chosen))


if __name__ == "__main__":
    main()
