"""What a network costs on an accelerator."""

import html
import json
from typing import TYPE_CHECKING, Any, NamedTuple

from smaug import _core, plots

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class ResultKey(NamedTuple):
    """The unit and the meaning of one figure."""

    unit: str
    definition: str


def result_keys() -> dict[str, ResultKey]:
    """The keys of a report's total, which are also the columns of a sweep."""
    return {name: ResultKey(unit, definition) for name, unit, definition in _core.result_keys()}


class Report:
    """The figures of one simulation, with the same keys as `smaug run --json`.

    Attributes:
        model: The network's name.
        hardware: Every field of the hardware, as resolved.
        total: The figures of the whole network.
        layers: For each layer its `name`, `op`, `nodes`, figures and `plan`.
    """

    def __init__(self, simulator: _core.Simulator) -> None:
        texts = (text.decode(errors="backslashreplace") for text in simulator.report())
        self._json, self._csv, self._table, self._full_table = texts
        results = self.to_dict()
        self.model: str = results["model"]
        self.hardware: dict[str, Any] = results["hardware"]
        self.total: dict[str, Any] = results["total"]
        self.layers: list[dict[str, Any]] = results["layers"]

    def to_json(self) -> str:
        """As `smaug run --json` writes it."""
        return self._json

    def to_csv(self) -> str:
        """As `smaug run --csv` writes it."""
        return self._csv

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each layer: its name, operator and figures."""
        import pandas as pd

        figures = [key for key in result_keys() if self.layers and key in self.layers[0]]
        return pd.DataFrame(self.layers, columns=["name", "op", *figures])

    def plot(self, key: str = "cycles", ax: "Axes | None" = None) -> "Axes":
        """A bar for each layer."""
        return plots.layers(self.to_pandas(), key, ax)

    def table(self, *, all_layers: bool = False) -> str:
        """As `smaug run` prints it. Without `all_layers`, a large network shows its costliest."""
        return self._full_table if all_layers else self._table

    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.table())}</pre>"
