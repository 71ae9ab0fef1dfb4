"""Designs a second on one and two cores, memory as a sweep grows, and ZigZag beside them."""

import argparse
import csv
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from yardstick import SMAUG, Process, print_table, report_of, time_process

#: 7 x 7 x 6 x 4 = 1,176 designs.
SIZING = {
    "array.rows": "16:112:16",
    "array.cols": "16:112:16",
    "scratchpads.main.size": "256KiB:8MiB:x2",
    "dram.gbps": "6.4:51.2:x2",
}

#: ZigZag's default search for its own ResNet-18, on its own model of a TPU-like accelerator.
ZIGZAG = """
from importlib.resources import files
from zigzag.api import get_hardware_performance_zigzag
inputs = ("workload/resnet18.onnx", "hardware/tpu_like.yaml", "mapping/tpu_like.yaml")
paths = [str(files("zigzag") / "inputs" / name) for name in inputs]
get_hardware_performance_zigzag(*paths, loma_show_progress_bar=False)
"""
PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[1])"


def sweep_command(model: str, vary: dict[str, str], out: Path) -> list[object]:
    return [SMAUG, "sweep", model, *(f"--vary={key}={vary[key]}" for key in vary), "--out", out]


def time_sweep(model: str, vary: dict[str, str], out: Path, threads: int, repeats: int) -> Process:
    command = [*sweep_command(model, vary, out), "--overwrite", "--threads", threads]
    return time_process(*command, repeats=repeats)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        rows = list(csv.DictReader(file))
    if failed := [row for row in rows if row["error"]]:
        raise SystemExit(f"{len(failed)} designs did not run: {failed[0]['error']}")
    return rows


def check_against_run(model: str, rows: list[dict[str, str]]) -> None:
    for row in rows:
        settings = [f"--set={key}={row[key]}" for key in SIZING]
        total = report_of(model, *settings)["total"]
        if any(type(value)(row[key]) != value for key, value in total.items()):
            raise SystemExit(f"a row differs from `smaug run {model} {' '.join(settings)}`")


def cells(name: str, designs: int, threads: int, process: Process) -> list[object]:
    return [
        name,
        threads,
        f"{designs:,}",
        f"{process.seconds:.2f}",
        f"{designs / process.seconds:,.3g}"
        if designs < process.seconds
        else f"{designs / process.seconds:,.0f}",
        f"{process.cpu_seconds / designs * 1e3:,.2f}",
        f"{process.peak_megabytes:.0f}",
    ]


def measure(folder: Path, repeats: int, zigzag: str | None) -> Iterator[list[object]]:
    out = folder / "sweep.csv"
    for model, threads in (("resnet50", 1), ("resnet50", 2), ("resnet18", 1)):
        process = time_sweep(model, SIZING, out, threads, repeats)
        rows = read_rows(out)
        check_against_run(model, rows[::97])
        yield cells(f"smaug, {model}", len(rows), threads, process)
    if zigzag:
        yield cells(
            "ZigZag, resnet18", 1, 1, time_process(zigzag, "-c", ZIGZAG, repeats=1, cwd=folder)
        )
    for speeds in (10, 100):
        vary = {"array.rows": "1:40", "array.cols": "1:25", "dram.gbps": f"1:{speeds}"}
        process = time_sweep("minerva", vary, out, 2, 1)
        designs = len(read_rows(out))
        yield cells("smaug, minerva", designs, 2, process)
    again = [*sweep_command("minerva", vary, out), "--html", folder / "sweep.html"]
    yield cells(
        "The same, resumed whole, with its page", designs, 1, time_process(*again, repeats=1)
    )
    copy = time_process(sys.executable, "-c", PANDAS, out, repeats=1)
    yield cells("pandas, reading and writing that table", designs, 1, copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument(
        "--zigzag",
        nargs="?",
        const=sys.executable,
        metavar="PYTHON",
        help="also run ZigZag, which takes a minute, in a Python that has zigzag-dse",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Sweep", "Threads", "Designs", "Seconds", "Designs/s", "CPU ms each", "Peak MB"],
            measure(Path(folder), arguments.repeats, arguments.zigzag),
        )


if __name__ == "__main__":
    main()
