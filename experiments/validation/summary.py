"""Every comparison, printed as Markdown tables."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import dram, gemmini, simulators, tpu, vendors
from .simulator import Settings
from .tables import (
    HARDWARE_DATA,
    Point,
    Predictor,
    compare,
    grouped,
    mean_error,
    read_table,
    spearman,
)

# A layer with fewer tilings than this says nothing about ranking.
LEAST_RANKED = 3


@dataclass(frozen=True)
class Comparison:
    name: str
    title: str
    unit: str
    series: dict[str, list[Point]]
    # If set, each point is listed under this column of its row.
    label: str = ""
    notes: Sequence[str] = ()


def measured(
    table: str, predict: Predictor, column: str, settings: Settings | None = None
) -> list[Point]:
    return compare(read_table(HARDWARE_DATA / f"{table}.csv"), predict, column, settings)


def gemmini_tiles() -> Comparison:
    series = {
        "default tiles": measured("gemmini16_default_tiles", gemmini.cycles, "cycles_median"),
        "tuned tiles": measured("gemmini16_tuned_tiles", gemmini.cycles, "cycles"),
    }
    both = mean_error(point for points in series.values() for point in points)
    notes = [f"Mean error over both tables: {both:.1%}."]
    return Comparison("gemmini", "Gemmini, default and tuned tiles", "cycles", series, notes=notes)


def gemmini_ranking() -> Comparison:
    points = measured("gemmini_random_tiles", gemmini.cycles, "cycles")
    series = grouped(points, lambda row: "spilling" if gemmini.spills(row) else "not spilling")
    notes = []
    for name, part in {"all": points, **series}.items():
        layers = [g for g in grouped(part, gemmini.layer_of).values() if len(g) >= LEAST_RANKED]
        mean = statistics.fmean(map(spearman, layers))
        notes.append(f"Mean Spearman correlation, {name}: {mean:.3f} over {len(layers)} layers.")
    return Comparison("gemmini-random", "Gemmini, random tiles", "cycles", series, notes=notes)


def tpu_v4() -> Comparison:
    points = measured("tpuv4_gemm", tpu.v4_microseconds, "time_us_mean")
    return Comparison("tpu-v4", "TPU v4", "microseconds", {"GEMM": points})


def tpu_v3() -> Comparison:
    points = measured("tpuv3_ops", tpu.v3_cycles, "tpuv3_cycles")
    series = grouped(points, lambda row: "kernels" if tpu.is_v3_kernel(row) else "not fitted")
    return Comparison("tpu-v3", "TPU v3", "cycles", series, "workload")


def gem5() -> Comparison:
    points = compare(simulators.gem5_networks(), simulators.smv_cycles, "cycles")
    return Comparison("gem5", "SMAUG under gem5", "cycles", {"networks": points}, "net")


def dramsim3() -> Comparison:
    points = measured("dram_dramsim3", dram.useful_gbps, "useful_gbps")
    return Comparison("dram", "DRAMsim3", "GB/s", grouped(points, lambda row: row["config"]))


def scalesim() -> Comparison:
    rows = read_table(simulators.SCALESIM_ROWS)
    points = compare(rows, simulators.scalesim_cycles, "compute_cycles")
    notes = [f"Exact: {sum(point.error == 0 for point in points)} of {len(points)} rows."]
    series = grouped(points, lambda row: row["dataflow"])
    return Comparison("scalesim", "SCALE-Sim", "cycles", series, notes=notes)


def nvdla() -> Comparison:
    area = vendors.nvdla_mm2
    series = {
        "frames/s": measured("nvdla_primer", vendors.nvdla_fps, "resnet50_int8_fps"),
        "mm2 at 16 nm": measured("nvdla_primer", area, "area_mm2_16nm"),
        "mm2 at 28 nm": measured("nvdla_primer", area, "area_mm2_28nm", {"process_nm": 28}),
    }
    return Comparison("nvdla", "NVDLA, by multipliers", "frames/s or mm2", series, "macs")


def ethos() -> Comparison:
    tiny = ("ethos_u55_mlperf_tiny", vendors.ethos_cycles, "latency_in_npu_cycles")
    kit = measured("ethos_u55_eval_kit", vendors.ethos_cycles, "total_cycles")
    series = {
        "weights in flash": measured(*tiny),
        "weights in SRAM": measured(*tiny, {"cache.starts_with": "everything"}),
        "evaluation kit": [
            Point({"benchmark": "MobileNetV2"}, p.measured, p.predicted) for p in kit
        ],
    }
    return Comparison("ethos-u55", "Ethos-U55", "cycles", series, "benchmark")


COMPARISONS: list[Callable[[], Comparison]] = [
    gemmini_tiles,
    gemmini_ranking,
    tpu_v4,
    tpu_v3,
    gem5,
    dramsim3,
    scalesim,
    nvdla,
    ethos,
]


def lines_of(comparison: Comparison) -> Iterator[str]:
    yield f"## {comparison.title}\n"
    yield "| Rows | Count | Mean error | Median | Worst |\n|---|---|---|---|---|"
    for name, points in comparison.series.items():
        errors = [point.error for point in points]
        figures = (mean_error(points), statistics.median(errors), max(errors))
        yield f"| {name} | {len(points)} | " + " | ".join(f"{x:.1%}" for x in figures) + " |"
    if comparison.label:
        yield "\n| Rows | Row | Reference | Predicted | Error |\n|---|---|---|---|---|"
        for name, points in comparison.series.items():
            for p in points:
                digits = ",.0f" if p.measured >= 100 else ".2f"
                values = f"{p.measured:{digits}} | {p.predicted:{digits}}"
                error = p.predicted / p.measured - 1
                yield f"| {name} | {p.row[comparison.label]} | {values} | {error:+.1%} |"
    yield from ("", *comparison.notes, "") if comparison.notes else ("",)


def print_all(plots: Path | None) -> None:
    for run in COMPARISONS:
        try:
            comparison = run()
        except FileNotFoundError as error:
            print(f"Skipped {run.__name__}: outside data is absent: {error.filename}\n")
            continue
        print("\n".join(lines_of(comparison)), flush=True)
        if plots:
            draw(comparison, plots)


def draw(comparison: Comparison, folder: Path) -> None:
    """Predicted against reference values, on logarithmic axes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    axes = figure.subplots()
    for (name, points), marker in zip(comparison.series.items(), "os^vD", strict=False):
        x, y = [point.measured for point in points], [point.predicted for point in points]
        label = f"{name}: {mean_error(points):.1%}"
        axes.loglog(x, y, marker, markersize=4, alpha=0.6, markeredgewidth=0, label=label)
    ends = [min(axes.get_xlim() + axes.get_ylim()), max(axes.get_xlim() + axes.get_ylim())]
    axes.loglog(ends, ends, color="0.5", linewidth=0.8, zorder=0)
    axes.set(xlim=ends, ylim=ends, title=comparison.title)
    axes.set(xlabel=f"reference, {comparison.unit}", ylabel=f"predicted, {comparison.unit}")
    axes.legend(title="mean error", fontsize="small", title_fontsize="small")
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / f"{comparison.name}.png", dpi=90)
