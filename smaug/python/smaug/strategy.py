"""Tiling strategies written in Python."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from smaug import _core
from smaug.hardware import Hardware


class Axis(NamedTuple):
    """A loop of a nest. Its kind is "parallel", "reduction", or "whole" if it cannot be cut."""

    name: str
    extent: int
    kind: str


class Operand(NamedTuple):
    """A tensor of a nest. Its role is "input", "weight", "accumulator", "scratch" or "output"."""

    name: str
    role: str
    dtype: str
    axes: tuple[str, ...]


class Buffering(NamedTuple):
    """How one operand is kept in its scratchpad.

    Attributes:
        depth: Tiles held at once: 2 overlaps transfers with compute.
        hold: An input's buffer spans this many of the innermost loops.
        slide: When a window moves on, its overlap with the last one stays on chip.
    """

    depth: int = 1
    hold: int = 0
    slide: bool = False


@dataclass
class Tiling:
    """How one nest is cut and ordered. By default it is one tile, single buffered.

    Attributes:
        tile: The tile size along each axis that is cut.
        order: The loops, outermost first. Axes that are not named go outside these.
        buffering: By operand.
        first_tile: The size of an axis's first tile, if that differs.
        last_tile: The most that its last tile may take, if that is more than the others.
        split_axis: The parallel axis that is shared out over `cores` cores.
        serpentine: The innermost loop runs backwards on every other trip of the one around it.
    """

    tile: dict[str, int] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    buffering: dict[str, Buffering] = field(default_factory=dict)
    first_tile: dict[str, int] = field(default_factory=dict)
    last_tile: dict[str, int] = field(default_factory=dict)
    split_axis: str | None = None
    cores: int = 1
    serpentine: bool = False


class TilingProblem:
    """One loop nest to tile, in the room that the rest of the network leaves it.

    Its methods work only while the strategy runs.

    Attributes:
        capacity: The free bytes of each scratchpad.
    """

    def __init__(self, native: _core.TilingProblem) -> None:
        self._native = native
        self.name = native.name()
        self.objective = native.objective()
        self.hardware = Hardware._of(native.hardware())
        self.capacity = native.capacity()
        self.axes = [Axis(*axis) for axis in native.axes()]
        self.operands = [
            Operand(
                name, role, dtype, tuple(a.name for i, a in enumerate(self.axes) if bits >> i & 1)
            )
            for name, role, dtype, bits in native.operands()
        ]

    def why_invalid(self, tiling: Tiling) -> str | None:
        """Why `tiling` cannot run, or None if it can."""
        return self._native.why_invalid(self._to_native(tiling))

    def fits(self, tiling: Tiling) -> bool:
        return self.why_invalid(tiling) is None

    def footprint(self, tiling: Tiling) -> dict[str, int]:
        """The bytes that a tiling which fits needs in each scratchpad."""
        return self._native.footprint(self._to_native(tiling))

    def time(self, tiling: Tiling) -> dict[str, Any]:
        """The figures of this nest by itself, from idle hardware, under a tiling that fits."""
        return self._native.time(self._to_native(tiling))

    def ask(self, strategy: str = "search") -> list[Tiling]:
        """What a registered strategy proposes."""
        return [self._from_native(tiling) for tiling in self._native.ask(strategy)]

    def _to_native(self, tiling: Tiling) -> _core.Tiling:
        if not isinstance(tiling, Tiling):
            raise TypeError(f"{self.name}: found {tiling!r}, expected a smaug.Tiling")
        axes, operands = [axis.name for axis in self.axes], [item.name for item in self.operands]
        split = [] if tiling.split_axis is None else [tiling.split_axis]
        self._require_known(
            "axis",
            [*tiling.tile, *tiling.first_tile, *tiling.last_tile, *tiling.order, *split],
            axes,
        )
        self._require_known("operand", tiling.buffering, operands)

        def sizes(chosen: Mapping[str, int]) -> list[int]:
            return [
                min(operator.index(chosen.get(name, extent)), extent)
                for name, extent, _ in self.axes
            ]

        order = [name for name in axes if name not in tiling.order] + list(tiling.order)
        return _core.Tiling(
            sizes(tiling.tile),
            sizes(tiling.tile | tiling.first_tile) if tiling.first_tile else [],
            sizes(tiling.tile | tiling.last_tile) if tiling.last_tile else [],
            [axes.index(name) for name in order],
            axes.index(split[0]) if split else -1,
            tiling.cores,
            [_core.Buffering(*tiling.buffering.get(name, Buffering())) for name in operands],
            tiling.serpentine,
        )

    def _from_native(self, native: _core.Tiling) -> Tiling:
        axes = [axis.name for axis in self.axes]
        return Tiling(
            dict(zip(axes, native.tile, strict=True)),
            [axes[axis] for axis in native.order],
            {
                operand.name: Buffering(chosen.depth, chosen.hold, chosen.slide)
                for operand, chosen in zip(self.operands, native.buffering, strict=True)
            },
            dict(zip(axes, native.first_tile, strict=False)),
            dict(zip(axes, native.last_tile, strict=False)),
            axes[native.split_axis] if native.split_axis >= 0 else None,
            native.cores,
            native.serpentine,
        )

    def _require_known(self, kind: str, names: Iterable[str], known: Sequence[str]) -> None:
        for name in names:
            if name not in known:
                raise _core.InputError(
                    f"{self.name} has no {kind} '{name}', but {', '.join(known)}"
                )

    def __repr__(self) -> str:
        axes = ", ".join(f"{axis.name}={axis.extent}" for axis in self.axes)
        return f"<TilingProblem {self.name}: {axes}>"


#: Proposes one or more tilings, or none if nothing fits. The planner takes the best of them.
Strategy: TypeAlias = Callable[[TilingProblem], Tiling | Iterable[Tiling] | None]


def strategies() -> list[str]:
    """The names of the registered strategies."""
    return _core.strategies()


def to_native(strategy: Strategy) -> Callable[[_core.TilingProblem], list[_core.Tiling]]:
    def propose(native: _core.TilingProblem) -> list[_core.Tiling]:
        problem = TilingProblem(native)
        answer = strategy(problem)
        tilings = [answer] if isinstance(answer, Tiling) else answer or []
        return [problem._to_native(tiling) for tiling in tilings]

    return propose
