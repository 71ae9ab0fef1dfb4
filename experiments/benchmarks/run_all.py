"""Runs every benchmark in turn, or those that are named, and prints their tables."""

import os
import subprocess
import sys
from pathlib import Path

from yardstick import BUILD

BENCHMARKS = [
    *["processes", "interfaces", "sweep", "values", "tflite"],
    *["onnx_files", "readers", "reports", "traffic", "vela"],
]


def succeeds(name: str) -> bool:
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, str(Path(__file__).with_name(f"{name}.py"))]
    return subprocess.call(command, env={"PYTHONPATH": str(BUILD / "python"), **os.environ}) == 0


if __name__ == "__main__":
    if failed := [name for name in sys.argv[1:] or BENCHMARKS if not succeeds(name)]:
        raise SystemExit(f"failed: {', '.join(failed)}")
