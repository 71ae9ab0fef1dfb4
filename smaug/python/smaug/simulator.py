"""One network on one accelerator."""

import os
import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from smaug import _core
from smaug._options import Options, as_plan
from smaug._values import Array, Inputs, Path, named_arrays
from smaug.graph import Graph
from smaug.hardware import Hardware
from smaug.model import Model, load
from smaug.plan import Plan
from smaug.report import Report
from smaug.strategy import Strategy


class VerificationError(RuntimeError):
    """The tiled run differs from the reference backend's. The message names the first layer."""


class Suggestion(NamedTuple):
    """One change to the hardware. The figures are multiples of what they were."""

    key: str
    old: str
    new: str
    seconds: float
    dram_bytes: float
    energy_joules: float
    area_mm2: float


class Simulator:
    """Plans and times a network once, and computes its values on request.

    Other Python threads run meanwhile. Calls on one simulator take turns.

    Args:
        model: A model, a graph, or what `load` takes.
        hardware: A description, a preset's name or a hardware file.
        objective: "cycles", "traffic", "energy" or "edp".
        strategy: A registered strategy's name, or a function of a `TilingProblem`.
        fusion: False sends every node's result through DRAM.
        precision: Time the network as if it had this type, such as "int8". It then gives no values.
        plan: Choices to replay, or a file of them. What it leaves out is searched.
        backend: "reference" computes values untiled, each run from the initial state, and has no
            timing.
        threads: Host threads for computing values; 0 means all.
    """

    def __init__(
        self,
        model: Model | Graph | Path,
        hardware: Hardware | Path = "edge",
        *,
        objective: str = "cycles",
        strategy: str | Strategy = "search",
        fusion: bool = True,
        precision: str | None = None,
        plan: Plan | Path | None = None,
        backend: str = "scratchpad",
        threads: int = 0,
    ) -> None:
        if backend not in ("scratchpad", "reference"):
            raise _core.InputError(f"unknown backend '{backend}'; expected scratchpad or reference")
        self.model = as_model(model)
        self.hardware = Hardware(hardware)
        options = Options(objective, strategy, fusion, precision, as_plan(plan), threads)
        self._network = self.model._network(options.native())
        self._native = (
            _core.Simulator(self._network, self.hardware._native)
            if backend == "scratchpad"
            else None
        )
        self._report: Report | None = None
        self._lock = threading.Lock()

    @property
    def report(self) -> Report:
        """Cycles, traffic and energy, for the branches that the last run took."""
        with self._lock:
            self._report = self._report or Report(self._timed().report())
            return self._report

    @property
    def plan(self) -> Plan:
        """A copy of every choice that the planner made. Edit it, and give it to a new simulator."""
        with self._lock:
            return Plan._of(self._timed().plan())

    def run(self, inputs: Inputs | None = None, *, verify: bool = False) -> list[Array]:
        """Executes the plan tile by tile, and returns the outputs in the model's order.

        Recurrent state lasts until `reset`.

        Args:
            inputs: Arrays in the model's order, or a dict of them by name. Those that are left out
                have their stored values, else seeded random ones.
            verify: Also run the reference backend; raise `VerificationError` if a layer differs.
        """
        arrays = named_arrays(inputs) or self.model._given
        with self._lock:
            if self._native is None and not verify:
                return self._network.run_reference(arrays)
            return self._run_tiled(arrays, verify)

    def reset(self) -> None:
        """Returns recurrent state to its initial values."""
        with self._lock:
            if self._native is not None:
                self._native.reset()

    def explain(self, layer: str | None = None) -> str:
        """A layer's loops, tiles and buffers, and what limits it. Default: the costliest."""
        with self._lock:
            return self._timed().explain(layer or "")

    def suggest(self) -> list[Suggestion]:
        """Tries single changes to the hardware, and returns the most helpful, best first."""
        with self._lock:
            return [
                Suggestion(key, old, new, *ratios)
                for (key, old, new), ratios in self._timed().suggest()
            ]

    def write_html(self, path: Path, *, suggest: bool = True) -> None:
        """The report as one offline page."""
        with self._lock:
            self._timed().write_html(os.fspath(path), suggest)

    def write_trace(self, path: Path, layers: Sequence[str] = ()) -> None:
        """The timeline of some layers, or of all, for Perfetto."""
        names = [layers] if isinstance(layers, str) else layers
        with self._lock:
            self._timed().write_trace(os.fspath(path), names)

    def write_dram_trace(self, path: Path) -> None:
        """Each request to DRAM, as DRAMsim3 reads them."""
        with self._lock:
            self._timed().write_dram_trace(os.fspath(path))

    def _run_tiled(self, arrays: list[tuple[str, Array]], verify: bool) -> list[Array]:
        native = self._timed()
        if native.has_branches():
            self._report = None
        if not verify:
            return native.run(arrays)
        outputs, mismatch = native.verify(arrays)
        if mismatch is not None:
            layer, error, tolerance = mismatch
            raise VerificationError(
                f"layer '{layer}' differs from the reference backend by {error:.3g} of its largest "
                f"value, expected at most {tolerance:.3g}"
            )
        return outputs

    def _timed(self) -> _core.Simulator:
        if self._native is None:
            raise _core.InputError("the reference backend gives only values")
        return self._native

    def __repr__(self) -> str:
        if self._native is None:
            return f"<Simulator of {self.model.name} on the reference backend>"
        cycles = self.report.total["cycles"]
        return f"<Simulator of {self.model.name} on {self.hardware.name}: {cycles:,} cycles>"

    def _repr_html_(self) -> str | None:
        return self.report._repr_html_() if self._native else None


def as_model(model: Model | Graph | Path, dims: Mapping[str, int] | None = None) -> Model:
    if isinstance(model, Graph):
        model = model.model()
    return model.with_dims(dims or {}) if isinstance(model, Model) else load(model, dims=dims)
