"""Runs every benchmark in turn, and prints their tables."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = ["processes", "sweep", "values", "tflite", "onnx_files", "reports", "traffic", "vela"]

if __name__ == "__main__":
    for name in BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
