"""A sweep's designs on the workers of a Dask cluster."""

import functools
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from distributed import Client, as_completed

from smaug import _core
from smaug._space import Space
from smaug.model import Model

#: A batch should take this long: enough to hide the scheduler's work, and little to lose.
_BATCH_SECONDS = 0.5
_MOST_IN_BATCH = 1000
_BATCHES_PER_THREAD = 3

Dims: TypeAlias = frozenset[tuple[str, int]]


@dataclass(frozen=True)
class _Unloadable:
    reason: str


@dataclass
class _Job:
    """All that a worker needs. It has each model's topology at each size, and no weights."""

    space: Space
    topologies: list[dict[Dims, str | _Unloadable]]

    @functools.cached_property
    def sweep(self) -> _core.Sweep:
        return self.space.sweep(
            [(str(at), functools.partial(_load, sizes)) for at, sizes in enumerate(self.topologies)]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self.space, self.topologies)


def run_on_cluster(
    client: Client,
    space: Space,
    sweep: _core.Sweep,
    models: int,
    table: _core.SweepTable,
    tick: Callable[[], None],
) -> None:
    """Fills `table`, with a bounded number of batches under way."""
    # As part of the task graph, and not scattered data, the job outlives any worker that holds it.
    job = client.submit(_Job, space, _topologies(sweep, models), pure=False)
    running = as_completed(loop=client.loop)
    batch_size = 1

    def submit_more() -> None:
        room = _BATCHES_PER_THREAD * max(sum(client.nthreads().values()), 1) - running.count()
        while room > 0 and (designs := table.claim(batch_size)):
            running.add(client.submit(_evaluate, job, designs, pure=False))
            room -= 1

    try:
        submit_more()
        for finished in running.batches():
            for results, seconds in client.gather(finished):
                for design, cells in results.items():
                    table.add(design, cells)
                fitting = int(len(results) * _BATCH_SECONDS / max(seconds, 1e-6))
                batch_size = max(1, min(fitting, 4 * len(results), _MOST_IN_BATCH))
            tick()
            submit_more()
    finally:
        running.clear()
        job.release()


def _topologies(sweep: _core.Sweep, models: int) -> list[dict[Dims, str | _Unloadable]]:
    topologies: list[dict[Dims, str | _Unloadable]] = [{} for _ in range(models)]
    for model, dims in sweep.tasks():
        try:
            topology: str | _Unloadable = sweep.network(model, dims).unsimplified.to_text()
        except _core.InputError as error:
            topology = _Unloadable(str(error))
        topologies[model][frozenset(dims.items())] = topology
    return topologies


def _load(sizes: Mapping[Dims, str | _Unloadable], dims: Mapping[str, int]) -> Model:
    topology = sizes[frozenset(dims.items())]
    if isinstance(topology, _Unloadable):
        raise _core.InputError(topology.reason)
    return Model(_core.graph_from_text(topology))


def _evaluate(job: _Job, designs: list[int]) -> tuple[dict[int, list[str]], float]:
    sweep = job.sweep
    start = time.perf_counter()
    return {design: sweep.evaluate(design) for design in designs}, time.perf_counter() - start
