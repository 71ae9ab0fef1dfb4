"""What the benchmarks share: the ORT yardstick, the timing of a process, and Markdown tables.

One ORT is the steady-state time of one fp32 ResNet-50 inference in ONNX Runtime on one thread.
Measured in the same run, it makes times comparable between machines. Run this file to print it.
"""

import functools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

sys.path.append(str(Path(__file__).resolve().parents[1]))
from locations import BUILD as BUILD
from locations import OUTSIDE_DATA as OUTSIDE_DATA
from locations import ROOT as ROOT
from locations import SMAUG as SMAUG


def outside_data(relative: str) -> Path:
    """A path in the folder of outside data. If it is absent, the rest of the script is skipped."""
    if not (OUTSIDE_DATA / relative).exists():
        print(f"skipped: outside data is absent: {OUTSIDE_DATA / relative}", file=sys.stderr)
        sys.exit()
    return OUTSIDE_DATA / relative


def output_of(*command: object) -> str:
    """The standard output of a command, which must succeed."""
    return subprocess.check_output(list(map(str, command)), text=True)


def report_of(*arguments: object) -> dict[str, Any]:
    """The JSON report of `smaug run`."""
    return dict(json.loads(output_of(SMAUG, "run", *arguments, "--json=-")))


def light_model(name: str = "resnet50") -> Path:
    """A network of the onnx package. Its weights are ConstantOfShape nodes."""
    return Path(onnx.__file__).parent / "backend/test/data/light" / f"light_{name}.onnx"


def with_seeded_weights(path: Path, seed: int = 0) -> onnx.ModelProto:
    """A light model with random weights that keep its activations finite and non-zero."""
    model = onnx.load(path)
    graph = model.graph
    random = np.random.default_rng(seed)
    shapes = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    norms = [node for node in graph.node if node.op_type == "BatchNormalization"]
    ranges = {node.input[1]: (0.4, 0.8) for node in norms}
    ranges |= {node.input[4]: (0.8, 1.2) for node in norms}

    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        name, shape = node.output[0], shapes[node.input[0]].tolist()
        bound = math.sqrt(6 / math.prod(shape[1:])) if len(shape) > 1 else 0.1
        low, high = ranges.get(name, (-bound, bound))
        values = random.uniform(low, high, shape).astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(values, name))
        graph.node.remove(node)

    stored = {tensor.name for tensor in graph.initializer}
    for declared in [value for value in graph.input if value.name in stored]:
        graph.input.remove(declared)
    model.ir_version = max(model.ir_version, 4)  # Earlier versions list initializers as inputs.
    return model


def ort_session(model: onnx.ModelProto | Path, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    source = str(model) if isinstance(model, Path) else model.SerializeToString()
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def best_seconds(call: Callable[[], object], repeats: int = 10) -> float:
    """The shortest of `repeats` calls: other work on the machine only ever adds time."""

    def once() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


@functools.cache
def ort_seconds() -> float:
    """One ORT."""
    session = ort_session(with_seeded_weights(light_model()))
    image = np.random.default_rng(0).random((1, 3, 224, 224), np.float32)
    feed = {session.get_inputs()[0].name: image}
    return best_seconds(lambda: session.run(None, feed), 20)


@dataclass(frozen=True)
class Process:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stdout: str

    @property
    def orts(self) -> float:
        return self.seconds / ort_seconds()


def time_process(*command: object, repeats: int = 5, cwd: Path | None = None) -> Process:
    """The fastest of `repeats` runs of a whole process, which must succeed."""
    # A child's peak memory starts at its parent's size, so the parent must be a small program.
    gnu_time = shutil.which("time")
    if gnu_time is None:
        raise SystemExit("the benchmarks need GNU time: apt-get install time")

    def once() -> Process:
        with tempfile.NamedTemporaryFile("r") as usage:
            arguments = [gnu_time, "-f", "%M", "-o", usage.name, *map(str, command)]
            before, start = os.times(), time.perf_counter()
            done = subprocess.run(arguments, capture_output=True, text=True, check=False, cwd=cwd)
            seconds, after = time.perf_counter() - start, os.times()
            if done.returncode != 0:
                raise RuntimeError(f"{' '.join(arguments[5:])} failed:\n{done.stderr}")
            cpu = after.children_user + after.children_system
            cpu -= before.children_user + before.children_system
            return Process(seconds, cpu, int(usage.read()) * 1024 / 1e6, done.stdout)

    return min((once() for _ in range(repeats)), key=lambda process: process.seconds)


def library_seconds(source: object, folder: Path, *jobs: str) -> list[float]:
    """The best time of each of these jobs of library.cpp, which write in `folder`/JOB."""
    program = BUILD / "bin" / "benchmark_library"
    return list(map(float, output_of(program, source, folder, *jobs).split()))


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table. Each row is printed as soon as it is made."""
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


if __name__ == "__main__":
    print(f"1 ORT = {ort_seconds() * 1e3:.1f} ms")
