"""Plots of reports and sweeps. Each draws on `ax`, or on a new figure, and returns the axes."""

from typing import TYPE_CHECKING

from smaug._core import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_MOST_LABELS = 60


def layers(table: "pd.DataFrame", key: str = "cycles", ax: "Axes | None" = None) -> "Axes":
    """A bar for each row of `Report.to_pandas()`. Cycles are split by what they are spent on."""
    _require_columns(table, key)
    ax = ax or _new_axes()
    parts = ["compute_cycles", "stall_cycles", "host_cycles"] if key == "cycles" else [key]
    bottom = table[key] * 0
    for part in parts:
        ax.bar(range(len(table)), table[part], bottom=bottom, label=part)
        bottom = bottom + table[part]
    if len(table) <= _MOST_LABELS:
        ax.set_xticks(range(len(table)), table["name"], rotation=90, size=7, parse_math=False)
    ax.set(xlabel="layer", ylabel=key)
    ax.legend()
    return ax


def pareto(
    table: "pd.DataFrame", x: str = "area_mm2", y: str = "seconds", ax: "Axes | None" = None
) -> "Axes":
    """A point for each design of a sweep, in a colour for each model. The front stands out."""
    _require_columns(table, x, y)
    ax = ax or _new_axes()
    for model, designs in table[table["error"] == ""].groupby("model", sort=False):
        front = designs[designs["pareto"]]
        (points,) = ax.plot(front[x], front[y], "o", label=f"{model!s}: Pareto front", zorder=3)
        ax.plot(designs[x], designs[y], ".", color=points.get_color(), alpha=0.25)
    ax.set(xlabel=x, ylabel=y, xscale="log", yscale="log")
    for text in ax.legend().get_texts():
        text.set_parse_math(False)
    return ax


def _new_axes() -> "Axes":
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(9, 5), layout="constrained")[1]


def _require_columns(table: "pd.DataFrame", *keys: str) -> None:
    for key in keys:
        if key not in table:
            raise InputError(f"unknown column '{key}'; the table has {', '.join(table.columns)}")
