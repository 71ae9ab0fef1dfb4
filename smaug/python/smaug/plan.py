"""Plans as values that can be edited, saved and replayed."""

import os
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from smaug import _core
from smaug._values import Path

_T = TypeVar("_T")


@dataclass
class OperandPlan:
    """How one operand is buffered. The planner makes the choices that are None.

    Attributes:
        depth: Tiles held at once: 2 overlaps transfers with compute.
        hold: The outermost loop that the buffer spans, or "" for none.
        slide: When a window moves on, its overlap with the last one stays on chip.
    """

    depth: int | None = None
    hold: str | None = None
    slide: bool | None = None


@dataclass
class NestPlan:
    """The choices for one loop nest. The planner makes those that are left out.

    Attributes:
        tile: The tile size along each axis.
        first_tile: The size of an axis's first tile, if that differs.
        last_tile: The most that its last tile may take, if that is more than the others.
        order: The loops, outermost first. Axes that are not named go outside these.
        split_axis: The parallel axis that is shared out over `cores` cores.
        keep: The operands whose whole tensors enter the scratchpad here and stay.
        chain: This nest and the `chain` - 1 after it run depth first, in stripes of `stripe_rows`.
        serpentine: The innermost loop runs backwards on every other trip of the one around it.
    """

    name: str
    tile: dict[str, int] = field(default_factory=dict)
    first_tile: dict[str, int] = field(default_factory=dict)
    last_tile: dict[str, int] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    split_axis: str | None = None
    cores: int | None = None
    operands: dict[str, OperandPlan] = field(default_factory=dict)
    keep: list[str] | None = None
    chain: int | None = None
    stripe_rows: int | None = None
    serpentine: bool | None = None


@dataclass
class Plan:
    """Choices for a network. Nests that it leaves out are searched. `plan[name]` finds a nest."""

    nests: list[NestPlan] = field(default_factory=list)
    fusion: bool | None = None

    @staticmethod
    def load(path: Path) -> "Plan":
        """Reads a file that `save` or `--save-plan` wrote."""
        return Plan._of(_core.read_plan(os.fspath(path)))

    @staticmethod
    def from_text(text: str) -> "Plan":
        return Plan._of(_core.plan_from_text(text))

    def save(self, path: Path) -> None:
        self._native().write(os.fspath(path))

    def to_text(self) -> str:
        return self._native().to_text()

    def __getitem__(self, name: str) -> NestPlan:
        return {nest.name: nest for nest in self.nests}[name]

    @staticmethod
    def _of(native: _core.Plan) -> "Plan":
        return _mirror(
            native, Plan(), {_core.NestPlan: lambda: NestPlan(""), _core.OperandPlan: OperandPlan}
        )

    def _native(self) -> _core.Plan:
        return _mirror(
            self, _core.Plan(), {NestPlan: _core.NestPlan, OperandPlan: _core.OperandPlan}
        )


def _mirror(source: Any, target: _T, makers: dict[type, Any]) -> _T:
    """Copies a dataclass to its compiled twin, or back. `makers` make the twins of its parts."""

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return [convert(item) for item in value]
        if isinstance(value, dict):
            return {key: convert(item) for key, item in value.items()}
        maker = makers.get(type(value))
        return _mirror(value, maker(), makers) if maker else value

    described: Any = source if hasattr(source, "__dataclass_fields__") else target
    for member in fields(described):
        setattr(target, member.name, convert(getattr(source, member.name)))
    return target
