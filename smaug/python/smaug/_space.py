"""The part of a sweep that is the same on every machine that works on it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from smaug import _core
from smaug._options import Options
from smaug.hardware import Hardware
from smaug.model import Model

#: Gives a model with these sizes for its symbolic dimensions.
Loader: TypeAlias = Callable[[Mapping[str, int]], Model]


@dataclass(frozen=True)
class Space:
    hardware: Hardware
    options: Options
    variables: list[tuple[str, list[str]]]
    samples: int
    seed: int

    def sweep(self, models: Sequence[tuple[str, Loader]]) -> _core.Sweep:
        """The designs of this space for `models`, each with its label."""

        def network(load: Loader, dims: Mapping[str, int], options: _core.Options) -> _core.Network:
            return load(dims)._network(options)

        return _core.Sweep(
            [(label, functools.partial(network, load)) for label, load in models],
            self.hardware._native,
            self.options.native(),
            self.variables,
            self.samples,
            self.seed % 2**64,
        )
