"""Sweeps over design spaces. The engine is the command line's."""

import functools
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeAlias

from smaug import _core
from smaug._options import Options, as_plan
from smaug._space import Space
from smaug._values import Path, as_text
from smaug.graph import Graph
from smaug.hardware import Hardware
from smaug.model import Model
from smaug.plan import Plan
from smaug.simulator import as_model
from smaug.strategy import Strategy

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

AnyModel: TypeAlias = Model | Graph | Path


def sweep(
    models: AnyModel | Sequence[AnyModel],
    hardware: Hardware | Path = "edge",
    vary: Mapping[str, Iterable[object]] | None = None,
    *,
    samples: int = 0,
    seed: int = 0,
    limits: Mapping[str, float] | Sequence[str] = (),
    pareto: Sequence[str] = (),
    out: Path | None = None,
    overwrite: bool = False,
    html: Path | None = None,
    executor: "Client | None" = None,
    progress: bool | None = None,
    objective: str = "cycles",
    strategy: str | Strategy = "search",
    fusion: bool = True,
    precision: str | None = None,
    plan: Plan | Path | None = None,
    threads: int = 0,
) -> "pd.DataFrame":
    """Times each model on every combination of the varied values, each with its own best plan.

    Args:
        models: One or several: models, graphs, or what `load` takes.
        hardware: The base that the varied keys override.
        vary: The values of hardware keys, `dim.NAME`, `precision`, `objective`, `strategy` or
            `fusion`. Keys joined by "+" vary together. A string is read as on the command line,
            so it may be a range: "64KiB:4MiB:x2".
        samples: If positive, take this many random points of the grid, chosen by `seed`.
        limits: Designs past these stay off the Pareto front. Either the most that some figures may
            be, or texts such as "area_mm2<=4" and "utilization>=0.5".
        pareto: The figures of the front, minimised unless written "max:KEY". The default is
            seconds, area_mm2 and energy_joules.
        out: A CSV file that gets each row as it finishes. The same call resumes from it.
        overwrite: Drop the rows that `out` has already.
        html: A file for a page with the Pareto plot.
        executor: A Dask client, whose workers then evaluate the designs.
        progress: Whether to show a progress bar. By default, terminals and notebooks get one.
        threads: Designs evaluated at once on this machine; 0 means one for each core.

    The other options are those of `Simulator`.

    Returns:
        A row for each design: `model`, the varied keys, the keys of a report's total, `pareto`, and
        `error`, which is empty unless the design cannot run. `attrs["summary"]` lists the best.
    """
    from tqdm.auto import tqdm

    listed = [models] if isinstance(models, Model | Graph | str | os.PathLike) else list(models)
    options = Options(objective, strategy, fusion, precision, as_plan(plan), threads)
    variables = [(keys, _texts(keys, values)) for keys, values in (vary or {}).items()]
    space = Space(Hardware(hardware), options, variables, samples, seed)
    ranking = _core.Ranking(_goals(pareto), _limits(limits))
    engine = space.sweep(
        [(_label(model, at), functools.partial(as_model, model)) for at, model in enumerate(listed)]
    )
    _core.check_destinations(
        [("out", os.fspath(out or "")), ("html", os.fspath(html or ""))],
        [file for source in (*listed, hardware, plan) for file in _files(source)],
    )
    shown = sys.stderr.isatty() or "ipykernel" in sys.modules if progress is None else progress

    with tempfile.TemporaryDirectory(prefix="smaug-") as folder:
        path = os.path.abspath(out or os.path.join(folder, "sweep.csv"))
        with (
            closing(_core.SweepTable(engine, ranking, path, overwrite)) as table,
            tqdm(
                total=engine.size(), initial=table.rows(), unit="design", disable=not shown
            ) as bar,
        ):

            def tick() -> None:
                bar.update(table.rows() - bar.n)

            if executor is None:
                table.run(tick)
            else:
                from smaug._cluster import run_on_cluster

                run_on_cluster(executor, space, engine, len(listed), table, tick)
            tick()
            summary = table.finish(os.fspath(html or ""))
        frame = _read(path)
    frame.attrs["summary"] = summary
    return frame


def _texts(keys: str, values: Iterable[object]) -> list[str]:
    if isinstance(values, str):
        return _core.parse_values(values)
    if not isinstance(values, Iterable):
        raise _core.InputError(f"{keys}: found {values!r}, expected a list of values")
    return [as_text(value) for value in values]


def _goals(pareto: Sequence[str]) -> list[str]:
    return pareto.split(",") if isinstance(pareto, str) else list(pareto)


def _limits(limits: Mapping[str, float] | Sequence[str]) -> list[str]:
    if isinstance(limits, Mapping):
        return [f"{key}<={most}" for key, most in limits.items()]
    return [limits] if isinstance(limits, str) else list(limits)


def _files(source: object) -> list[str]:
    """Those that a model, hardware or plan is read from."""
    if isinstance(source, Model) and source._recipe:
        return [source._recipe.source, source._recipe.params]
    return [os.fspath(source)] if isinstance(source, str | os.PathLike) else []


def _label(model: AnyModel, position: int) -> str:
    return f"{model.name}#{position}" if isinstance(model, Model | Graph) else os.fspath(model)


def _read(path: str) -> "pd.DataFrame":
    import pandas as pd

    # Before 3.1, pandas may lose the last bit of a number unless it is told not to.
    version = tuple(int(part) for part in pd.__version__.split(".")[:2])
    exact: dict[str, Any] = {"float_precision": "round_trip"} if version < (3, 1) else {}
    frame: pd.DataFrame = pd.read_csv(
        path,
        dtype={"model": str, "error": str},
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **exact,
    )
    flags = frame.columns.intersection(["within_limits", "pareto"])
    return frame.fillna({"error": ""}).astype(dict.fromkeys(flags, bool))
