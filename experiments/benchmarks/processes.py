"""Times whole `smaug` processes on one thread, in ORTs, with their peak memory."""

import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from topology_schema import write_seeded_params
from yardstick import OUTSIDE_DATA, SMAUG, light_model, ort_seconds, print_table, time_process

SMAUG_RESNET = OUTSIDE_DATA / "cases/smaug-zoo/resnet50/topo.pbtxt"


@dataclass
class Job:
    title: str
    arguments: list[object]
    target: str = ""
    repeats: int = 5


def dims(**sizes: int) -> list[object]:
    return [f"--dim={name}={size}" for name, size in sizes.items()]


def write_product(path: Path, size: int) -> Path:
    path.write_text(f"""format: 1
        inputs {{ name: "a" dims: [{size}, {size}] dtype: "fp16" }}
        nodes {{ name: "product" type: "MatMul" parents: "a" weights {{ outputs: {size} }} }}""")
    return path


def write_chain(path: Path, layers: int) -> Path:
    """A topology of convolutions and ReLUs whose length, and so file size, can be chosen."""
    lines = ['format: 1 inputs { name: "relu0" dims: [1, 64, 56, 56] }']
    for i in range(1, layers + 1):
        lines += [
            f'nodes {{ name: "conv{i}" type: "Conv" parents: "relu{i - 1}" pads: [1, 1, 1, 1]',
            "  weights { outputs: 64 kernel: [3, 3] } }",
            f'nodes {{ name: "relu{i}" type: "Relu" parents: "conv{i}" }}',
        ]
    path.write_text("\n".join(lines))
    return path


def smaug_resnet_jobs(folder: Path) -> Iterator[Job]:
    if not SMAUG_RESNET.exists():
        print(f"skipped: outside data is absent: {SMAUG_RESNET}", file=sys.stderr)
        return
    params = folder / "resnet50_params.pb"
    write_seeded_params(SMAUG_RESNET, params)
    model: list[object] = [SMAUG_RESNET, params, "--hw=smv"]
    yield Job("SMAUG's ResNet-50 on `smv`, timed", model)
    yield Job("The same, with values", [*model, "--outputs", folder], "5.8 ORT")
    logits = np.load(folder / "output_0.npy")
    if not (np.isfinite(logits).all() and logits.any()):
        raise SystemExit(f"the seeded parameters gave degenerate outputs: {logits}")


def file_size_jobs(folder: Path) -> Iterator[Job]:
    """Timing reads no weights, so the size of the parameter file should not matter."""
    for classes in (100_000, 1_000_000):
        prefix = folder / "wide"
        time_process(SMAUG, "convert", "minerva", prefix, *dims(classes=classes), repeats=1)
        params = Path(f"{prefix}_params.pb")
        title = f"Minerva with a parameter file of {params.stat().st_size / 1e6:,.0f} MB"
        yield Job(title, [f"{prefix}_topo.pbtxt", params])


def jobs(folder: Path) -> Iterator[Job]:
    quick, large = "1 ORT, 100 MB", "30 ORT, 500 MB"
    yield Job("ResNet-50 on `edge`, by name", ["resnet50"], quick, 10)
    yield Job("The same, from the weightless ONNX file", [light_model()], quick, 10)
    yield Job("The same, by name, batch 10", ["resnet50", *dims(batch=10)])
    yield from smaug_resnet_jobs(folder)
    decoder: list[object] = ["llama", "--hw=tpu-v4"]
    yield Job("7B decoder on `tpu-v4`, prefill of 2,048", decoder + dims(tokens=2048), large, 3)
    yield Job("The same, one decode step", decoder + dims(tokens=1, past=2048), large, 3)
    yield Job("The same, 320 layers", decoder + dims(tokens=1, past=2048, layers=320), repeats=3)
    product = write_product(folder / "product.pbtxt", 16384)
    yield Job("A 16384-cubed product on `smv`", [product, "--hw=smv"], repeats=3)
    for layers in (1_000, 10_000):
        chain = write_chain(folder / "chain.pbtxt", layers)
        yield Job(f"A topology of {layers:,} convolutions", [chain], repeats=3)
    yield from file_size_jobs(folder)


def measure(job: Job) -> list[object]:
    command = [SMAUG, "run", *job.arguments, "--threads=1", "--json=-"]
    process = time_process(*command, repeats=job.repeats)
    total = json.loads(process.stdout)["total"]
    figures = [f"{process.seconds * 1e3:,.0f}", f"{process.orts:.2f}"]
    return [job.title, f"{total['tiles']:,}", *figures, f"{process.peak_megabytes:.0f}", job.target]


def main() -> None:
    print(f"1 ORT = {ort_seconds() * 1e3:.1f} ms\n")
    with tempfile.TemporaryDirectory() as folder:
        header = ["Work", "Tiles", "ms", "ORT", "Peak MB", "Target"]
        print_table(header, map(measure, jobs(Path(folder))))


if __name__ == "__main__":
    main()
