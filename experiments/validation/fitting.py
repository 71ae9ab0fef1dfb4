"""Fits the presets' constants again, and scores each fit on rows that it has not seen."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from . import dram, gemmini, simulators, tpu
from .tables import HARDWARE_DATA, Point, Predictor, Row, compare, mean_error, read_table

FOLDS = 3
# A constant moves by factors of 2^(step / STEPS_PER_DOUBLING), from coarse to fine.
STEPS_PER_DOUBLING = 32
STEPS = (16, 8, 4, 2, 1)

Position = tuple[int, ...]


@dataclass(frozen=True)
class Fit:
    rows: Callable[[], list[Row]]
    predict: Predictor
    column: str
    # The constants, with round first guesses that do not come from the presets.
    guesses: dict[str, float]
    # Rows with the same key are held out together.
    key: Callable[[Row], str] = str


def table(name: str, keep: Callable[[Row], bool] = bool) -> Callable[[], list[Row]]:
    return lambda: list(filter(keep, read_table(HARDWARE_DATA / f"{name}.csv")))


def gemmini_rows() -> list[Row]:
    default = [row | {"cycles": row["cycles_median"]} for row in table("gemmini16_default_tiles")()]
    return default + table("gemmini16_tuned_tiles")()


def dram_fit(standard: str) -> Fit:
    rows = table("dram_dramsim3", lambda row: row["config"].startswith(standard))
    guesses = {"efficiency": 0.7, "activate_ns": 5, "bank_cycle_ns": 45, "write_recovery_ns": 15}
    constants = {f"dram.{name}": float(guess) for name, guess in guesses.items()}
    return Fit(
        rows,
        dram.useful_gbps,
        "useful_gbps",
        constants,
        lambda row: row["stride_bytes"] + " " + row["run_bytes"],
    )


FITS = {
    "gemmini": Fit(
        gemmini_rows,
        gemmini.cycles,
        "cycles",
        {"host.launch_ns": 50000, "dram.latency_ns": 150, "dma.page_cycles": 20},
        gemmini.layer_of,
    ),
    "tpu-v3": Fit(
        table("tpuv3_ops", tpu.is_v3_kernel),
        tpu.v3_cycles,
        "tpuv3_cycles",
        {"host.launch_ns": 1000, "vector.cycles.add": 1, "vector.cycles.multiply": 1},
    ),
    "tpu-v4": Fit(
        table("tpuv4_gemm"),
        tpu.v4_microseconds,
        "time_us_mean",
        {"host.launch_ns": 1000, "dram.efficiency": 0.5, "array.rates.fp16": 1},
    ),
    "smv": Fit(
        simulators.gem5_networks,
        simulators.smv_cycles,
        "cycles",
        {"array.step_cycles": 4, "host.flush_ns": 30},
    ),
    **{standard: dram_fit(standard) for standard in ("lpddr4", "ddr4", "hbm2")},
}


def descend(size: int, loss: Callable[[Position], float]) -> Position:
    """Pattern search: moves one constant, or failing that two, for as long as that helps."""
    directions = list(itertools.product((-1, 0, 1), repeat=size))
    singles, pairs = ([d for d in directions if size - d.count(0) == n] for n in (1, 2))

    def better(start: Position, step: int, ways: list[Position]) -> Position | None:
        near = [tuple(x + step * dx for x, dx in zip(start, way, strict=True)) for way in ways]
        found = min(near, key=loss, default=start)
        return found if loss(found) < loss(start) - 1e-4 else None

    best = (0,) * size
    for step in STEPS:
        while found := better(best, step, singles) or better(best, step, pairs):
            best = found
    return best


def cross_validate(fit: Fit) -> tuple[dict[str, float], float, float]:
    """The constants fitted to all rows, their mean error, and the mean error on held-out rows."""
    rows = fit.rows()
    keys = list(dict.fromkeys(map(fit.key, rows)))
    fold_of = {key: i % FOLDS for i, key in enumerate(keys)}

    def constants(position: Position) -> dict[str, float]:
        factors = (math.exp2(step / STEPS_PER_DOUBLING) for step in position)
        pairs = zip(fit.guesses.items(), factors, strict=True)
        return {name: float(f"{guess * factor:.3g}") for (name, guess), factor in pairs}

    @functools.cache
    def points(position: Position) -> list[Point]:
        return compare(rows, fit.predict, fit.column, constants(position))

    def among(folds: Iterable[int], position: Position) -> list[Point]:
        return [point for point in points(position) if fold_of[fit.key(point.row)] in folds]

    def fitted(folds: Sequence[int]) -> Position:
        def loss(position: Position) -> float:
            in_range = constants(position).get("dram.efficiency", 1) <= 1
            return mean_error(among(folds, position)) if in_range else math.inf

        return descend(len(fit.guesses), loss)

    held_out: list[Point] = []
    for fold in range(FOLDS):
        held_out += among([fold], fitted([other for other in range(FOLDS) if other != fold]))
    best = fitted(range(FOLDS))
    return constants(best), mean_error(points(best)), mean_error(held_out)


def print_fits(names: Iterable[str]) -> None:
    print("| Fit | Constants | Mean error | On held-out rows |\n|---|---|---|---|")
    for name in names:
        constants, error, held_out = cross_validate(FITS[name])
        values = ", ".join(f"`{key}` {value:g}" for key, value in constants.items())
        print(f"| {name} | {values} | {error:.1%} | {held_out:.1%} |", flush=True)
