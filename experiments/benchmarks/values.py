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
from onnx_layers import layers
from onnx_models import model_of

import smaug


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


def in_turns(ours: Callable[[], object], theirs: Callable[[], object]) -> tuple[float, float]:
    """The best time of each. Turns let both see the same state of the machine."""
    repeats = max(2, min(50, int(0.05 / yardstick.best_seconds(ours, 2))))
    turns = [[yardstick.best_seconds(call, repeats) for call in (ours, theirs)] for _ in range(4)]
    return min(turn[0] for turn in turns), min(turn[1] for turn in turns)


def random_input(kind: onnx.TypeProto.Tensor, random: np.random.Generator) -> Any:
    """Floats below one, bools, or integers small enough to be indices."""
    dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
    values = random.random([dim.dim_value for dim in kind.shape.dim])
    if dtype.kind == "b":
        return values > 0.5
    return (values if dtype.kind == "f" else values * 99).astype(dtype)


def beside_ort(model: onnx.ModelProto, hardware: str, threads: int) -> tuple[float, float]:
    session = yardstick.ort_session(model, threads)
    random = np.random.default_rng(0)
    feed: dict[str, Any] = {}
    for given in model.graph.input:
        if given.name in {wanted.name for wanted in session.get_inputs()}:
            feed[given.name] = random_input(given.type.tensor_type, random)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        onnx.save(model, path)
        simulator = smaug.Simulator(smaug.load(path), smaug.Hardware(hardware), threads=threads)
        inputs = list(feed.values())
        expected = session.run(None, feed)[0].astype(float)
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
