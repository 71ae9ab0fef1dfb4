"""The same jobs through the C++ library, Python and the command line, on one thread.

A job loads a model and plans it, and then makes its report, its output or its page. The command is
timed from start to exit, and the other two inside a process that is running already.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import dense_chains as chains
import numpy as np
from yardstick import SMAUG, best_seconds, library_seconds, milliseconds, print_table, time_process

import smaug


def in_python(model: str | Path, job: str, folder: Path) -> None:
    simulator = smaug.Simulator(model, threads=1)
    if job == "values":
        with (folder / "python.npy").open("wb") as file:
            np.save(file, simulator.run()[0])
            os.fdatasync(file)  # As the other two do.
    elif job == "page":
        simulator.write_html(folder / "python.html")
    else:
        simulator.report.total["cycles"]


def measure(title: str, model: str | Path, job: str, folder: Path) -> list[str]:
    (library,) = library_seconds(model, folder, job)
    repeats = 10 if library < 0.1 else 2
    python = best_seconds(partial(in_python, model, job, folder), repeats)
    options = {"values": [f"--outputs={folder}"], "page": [f"--html={folder}/r.html"]}.get(job, [])
    command = time_process(SMAUG, "run", model, "--threads=1", *options, repeats=repeats).seconds
    if job == "values":
        for name in ("python.npy", "output_0.npy"):
            np.testing.assert_array_equal(np.load(folder / name), np.load(folder / "values/result"))
    ratios = (f"{seconds / library:.2f}" for seconds in (python, command))
    return [title, *map(milliseconds, (library, python, command)), *ratios]


def rows(folder: Path) -> Iterator[list[str]]:
    deep = chains.write_onnx(folder / "deep.onnx", chains.DEEP)
    models: dict[str, str | Path] = {
        "LeNet-5": "lenet5",
        "ResNet-50": "resnet50",
        str(chains.DEEP): deep,
    }
    for job, work in (("simulate", "timed"), ("values", "with values")):
        for name, model in models.items():
            yield measure(f"{name}, {work}", model, job, folder)
    yield measure("ResNet-50, its page with suggestions", "resnet50", "page", folder)


def main() -> None:
    header = ["Job", "C++, ms", "Python, ms", "Command, ms", "Python / C++", "Command / C++"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(Path(folder)))
    command = time_process(SMAUG, "--version").seconds
    package, numpy = (
        time_process(sys.executable, "-c", f"import {name}").seconds for name in ("smaug", "numpy")
    )
    print(
        f"\nThe command starts in {milliseconds(command)} ms. Python starts and imports smaug in "
        f"{milliseconds(package)} ms, or NumPy alone in {milliseconds(numpy)} ms."
    )


if __name__ == "__main__":
    main()
