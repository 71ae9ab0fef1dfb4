"""What a network costs on an accelerator."""

import html
import json
from functools import cached_property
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

    def __init__(self, native: _core.Report) -> None:
        self._native = native
        self.model = native.model().decode(errors="replace")
        self.total: dict[str, Any] = dict(native.total())

    # The rest takes about half as long as planning, so it is made when first asked for.

    @cached_property
    def hardware(self) -> dict[str, Any]:
        return dict(self._parsed["hardware"])

    @cached_property
    def layers(self) -> list[dict[str, Any]]:
        return list(self._parsed["layers"])

    @cached_property
    def _parsed(self) -> dict[str, Any]:
        return self.to_dict()

    @cached_property
    def _json(self) -> str:
        return _text(self._native.json())

    @cached_property
    def _csv(self) -> str:
        return _text(self._native.csv())

    @cached_property
    def _table(self) -> str:
        return _text(self._native.table(False))

    @cached_property
    def _full_table(self) -> str:
        return _text(self._native.table(True))

    def __getstate__(self) -> dict[str, Any]:
        texts = ["_json", "_csv", "_table", "_full_table"]
        return {name: getattr(self, name) for name in ("model", "total", *texts)}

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


def _text(written: bytes) -> str:
    return written.decode(errors="backslashreplace")
