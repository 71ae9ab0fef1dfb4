"""Runs the `smaug` command on small generated models."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from locations import SMAUG

Settings = Mapping[str, float | str]
In = TypeVar("In")
Out = TypeVar("Out")


class SimulatorError(Exception):
    """A refusal, with a message for the user."""


@functools.cache
def program() -> str:
    found = str(SMAUG) if SMAUG.exists() else shutil.which("smaug")
    if found is None:
        raise SimulatorError(f"{SMAUG} is missing; run `make` first")
    return found


def smaug(*arguments: object, settings: Settings | None = None) -> str:
    """The standard output of one command."""
    overrides = [f"--set={key}={value}" for key, value in (settings or {}).items()]
    command = [program(), *map(str, arguments), *overrides]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SimulatorError(done.stderr.strip() or f"smaug ended with status {done.returncode}")
    return done.stdout


def report(model: object, preset: str, settings: Settings, *options: object) -> dict[str, Any]:
    text = smaug("run", model, "--hw", preset, "--json", "-", *options, settings=settings)
    result: dict[str, Any] = json.loads(text)
    return result


def layer_total(topology: str, preset: str, settings: Settings, plan: str = "") -> dict[str, float]:
    """The totals of a topology that is given as text, with the choices that `plan` forces."""
    with tempfile.TemporaryDirectory() as folder:
        model, forced = Path(folder, "layer.pbtxt"), Path(folder, "plan.pbtxt")
        model.write_text(topology)
        forced.write_text(plan)
        options = ["--plan", forced] if plan else []
        total: dict[str, float] = report(model, preset, settings, *options)["total"]
    return total


def one_layer(
    operator: str,
    dtype: str,
    inputs: Sequence[Sequence[int]],
    weights: Sequence[Sequence[int]] = (),
    fields: str = "",
) -> str:
    """A topology of one node, called "layer". Integer layers requantise their result."""
    element = f'dtype: "{dtype}"'
    if dtype.startswith("int"):
        element += " quantization { scales: 1 zero_points: 0 }"
        fields += f" result {{ {element} }}"
    tensors = [("inputs", dims) for dims in inputs] + [("constants", dims) for dims in weights]
    lines = [
        f'{kind} {{ name: "t{i}" dims: {list(dims)} {element} }}'
        for i, (kind, dims) in enumerate(tensors)
    ]
    parents = json.dumps([f"t{i}" for i in range(len(tensors))])
    node = f'nodes {{ name: "layer" type: "{operator}" parents: {parents} {fields} }}'
    return "\n".join(["format: 1", *lines, node])


def in_parallel(function: Callable[[In], Out], items: Iterable[In]) -> list[Out]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)
