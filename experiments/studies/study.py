"""What the studies share: their options, and how they save a table and a plot."""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure


def parser(description: str | None, model: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument(
        "--model", default=model, help=f"a file or a built-in network; default {model}"
    )
    options.add_argument("--out", type=Path, default=Path("."), help="the folder for the results")
    return options


def new_figure() -> Figure:
    return Figure(figsize=(11, 4.5), layout="constrained")


def runnable(table: pd.DataFrame) -> pd.DataFrame:
    """The designs of a sweep that can run its model. There must be some."""
    designs = table[table["error"] == ""]
    if designs.empty:
        raise SystemExit(f"no design can run the model: {table['error'].iloc[0]}")
    return designs


def save(name: str, folder: Path, table: pd.DataFrame, figure: Figure) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / f"{name}.csv", index=False)
    figure.savefig(folder / f"{name}.png", dpi=120)
    print(f"Wrote {folder / name}.csv and .png")
