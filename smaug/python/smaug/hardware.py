"""Descriptions of accelerators."""

import html
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, Self

from smaug import _core
from smaug._values import Path, as_text


class Hardware:
    """An accelerator: a preset or a hardware file, with some keys overridden. It never changes.

    Hardware("edge", {"array.rows": 64, "scratchpads.main.size": "2MiB"})
    """

    def __init__(
        self, base: "Path | Hardware" = "edge", settings: Mapping[str, object] | None = None
    ) -> None:
        if not isinstance(base, Hardware | str | os.PathLike):
            raise TypeError(
                f"found a {type(base).__name__} as the hardware, expected a preset, a file or a "
                'Hardware, such as Hardware("edge", {"array.rows": 64})'
            )
        pairs = [(key, as_text(value)) for key, value in (settings or {}).items()]
        self._native: _core.Hardware = (
            base._native.with_settings(pairs)
            if isinstance(base, Hardware)
            else _core.Hardware(os.fspath(base), pairs)
        )

    @classmethod
    def from_text(cls, text: str) -> Self:
        """From the contents of a hardware file."""
        return cls._of(_core.hardware_from_text(text))

    @classmethod
    def _of(cls, native: _core.Hardware) -> Self:
        hardware = cls.__new__(cls)
        hardware._native = native
        return hardware

    @staticmethod
    def presets() -> list[str]:
        """The names of the presets."""
        return _core.presets()

    @property
    def name(self) -> str:
        return self._native.get("name")

    @property
    def area_mm2(self) -> float:
        """The silicon area, which does not depend on any model."""
        return self._native.area_mm2()

    def keys(self) -> list[str]:
        """Every key that can be set or varied."""
        return self._native.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, key: str) -> Any:
        """The value of a key: a number, a truth value or a word."""
        text = self._native.get(key)
        if key.split(".")[-1] == "name":
            return text
        try:
            return json.loads("Infinity" if text == "inf" else text)
        except json.JSONDecodeError:
            return text

    def to_text(self) -> str:
        """Every field as resolved, as a hardware file."""
        return self._native.to_text()

    def to_dict(self) -> dict[str, Any]:
        """Every field as resolved, nested as in a report."""
        return dict(json.loads(self._native.to_json()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hardware) and self.to_text() == other.to_text()

    def __hash__(self) -> int:
        return hash(self.to_text())

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Hardware.from_text, (self.to_text(),)

    def __repr__(self) -> str:
        return (
            f"<Hardware {self.name}: {self['cores']} x {self['array.rows']}x{self['array.cols']} "
            f"{self['array.kind']} at {self['clock_mhz']} MHz, {self['dram.gbps']} GB/s, "
            f"{self.area_mm2:.2f} mm2>"
        )

    def _repr_html_(self) -> str:
        summary, text = html.escape(repr(self)[1:-1]), html.escape(self.to_text())
        return f"<details><summary>{summary}</summary><pre>{text}</pre></details>"
