"""Checks pretrained models against ONNX Runtime, and prints a Markdown table.

    pip install -r experiments/requirements-pretrained.txt
    python experiments/pretrained.py [NAME...] [--folder DIR] [--hw NAME]

Models that are not yet in the folder are downloaded and exported, about 800 MB in all.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from pretrained_models import MODELS, Feeds, fetch

sys.path.append(str(Path(__file__).parent / "benchmarks"))
from yardstick import ROOT, ort_session, print_table, report_of

# As a share of the largest output.
FLOAT_TOLERANCE = 1e-4
# In steps of a quantised output. A sum that lies on a tie may round either way, and later layers
# spread the difference.
QUANTIZED_TOLERANCE = 2


def simulate(path: Path, feeds: Feeds, hardware: str) -> tuple[NDArray[Any], dict[str, Any]]:
    """The first output of the tiled run, and its report."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [path, "--hw", hardware, "--outputs", folder]
        for name, values in feeds.items():
            np.save(f"{folder}/{name}.npy", values)
            arguments += ["--input", f"{name}={folder}/{name}.npy"]
        report = report_of(*arguments)
        return np.load(f"{folder}/output_0.npy"), report


def output_step(path: Path) -> float | None:
    """The scale of the model's output, if that is quantised."""
    graph = onnx.load(path, load_external_data=False).graph
    last = next(node for node in graph.node if graph.output[0].name in node.output)
    if last.op_type != "DequantizeLinear":
        return None
    scale = next(tensor for tensor in graph.initializer if tensor.name == last.input[1])
    return float(onnx.numpy_helper.to_array(scale))


def check(name: str, folder: Path, hardware: str) -> list[object]:
    path, feeds = fetch(name, folder), MODELS[name][1]()
    expected = ort_session(path).run(None, feeds)[0]
    output, report = simulate(path, feeds, hardware)
    difference = np.abs(output - expected).max() if output.shape == expected.shape else np.inf
    if step := output_step(path):
        steps = np.round(difference / step)
        error, agrees = f"{steps:.0f} steps", steps <= QUANTIZED_TOLERANCE
    else:
        share = difference / np.abs(expected).max()
        error, agrees = f"{share:.1e}", share <= FLOAT_TOLERANCE
    fused = sum(layer["op"] == "Attention" for layer in report["layers"])
    return [name, fused, f"{report['total']['cycles']:,}", error, "yes" if agrees else "NO"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks pretrained models against ONNX Runtime.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(MODELS)}")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "pretrained")
    parser.add_argument("--hw", default="edge")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MODELS):
        parser.error(f"unknown models: {', '.join(sorted(unknown))}")
    rows = [check(name, arguments.folder, arguments.hw) for name in arguments.names or MODELS]
    print_table(["Model", "Fused attention layers", "Cycles", "Largest error", "Agrees"], rows)
    raise SystemExit(any(row[-1] != "yes" for row in rows))


if __name__ == "__main__":
    main()
