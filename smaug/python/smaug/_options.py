"""The planning options that simulators and sweeps share."""

from dataclasses import dataclass

from smaug import _core
from smaug._values import Path
from smaug.plan import Plan
from smaug.strategy import Strategy, to_native


@dataclass(frozen=True)
class Options:
    objective: str
    strategy: str | Strategy
    fusion: bool
    precision: str | None
    plan: Plan
    threads: int

    def native(self) -> _core.Options:
        if isinstance(self.strategy, str):
            name, custom = self.strategy, None
        else:
            name = getattr(self.strategy, "__qualname__", type(self.strategy).__qualname__)
            name, custom = f"python:{name}", to_native(self.strategy)
        plan = self.plan._native()
        return _core.Options(
            self.objective, name, custom, self.fusion, self.precision, plan, self.threads
        )


def as_plan(plan: Plan | Path | None) -> Plan:
    if plan is None:
        return Plan()
    return plan if isinstance(plan, Plan) else Plan.load(plan)
