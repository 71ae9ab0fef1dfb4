"""Networks, read from files or built in."""

import operator
import os
from collections.abc import Mapping
from typing import NamedTuple

from smaug import _core
from smaug._values import Array, Inputs, Path, named_arrays


class TensorInfo(NamedTuple):
    """The name and type of a model's tensor."""

    name: str
    shape: tuple[int, ...]
    dtype: str

    def __str__(self) -> str:
        return f"{self.name}: {self.dtype}{list(self.shape)}"


class Node(NamedTuple):
    """One operator of a model."""

    name: str
    op: str
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]


class _Recipe(NamedTuple):
    """The arguments of `load`."""

    source: str
    params: str
    dims: dict[str, int]
    inputs: list[tuple[str, Array]]
    litert_rounding: bool

    def load(self) -> "Model":
        return Model(_core.load(*self), self)


class Model:
    """A network with all its shapes known. `load` and `Graph.model` make one.

    A loaded model is pickled as its file's name and options.
    """

    def __init__(self, native: _core.Graph, recipe: _Recipe | None = None) -> None:
        self._native = native
        self._recipe = recipe
        self._given = recipe.inputs if recipe else []

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def inputs(self) -> list[TensorInfo]:
        return _describe(self._native, self._native.inputs())

    @property
    def outputs(self) -> list[TensorInfo]:
        outputs = _describe(self._native, self._native.outputs())
        names = self._native.output_names()
        return [output._replace(name=name) for output, name in zip(outputs, names, strict=True)]

    @property
    def nodes(self) -> list[Node]:
        """In an order in which they can run."""
        return nodes_of(self._native)

    def with_dims(self, dims: Mapping[str, int]) -> "Model":
        """The same model, loaded with other sizes for these symbolic dimensions."""
        if not dims:
            return self
        if self._recipe is None:
            raise _core.InputError(f"'{self.name}' has no symbolic dimension '{next(iter(dims))}'")
        return self._recipe._replace(dims={**self._recipe.dims, **dims}).load()

    def default_inputs(self) -> list[Array]:
        """For each input: its stored values, else seeded random ones."""
        return [array.copy() for array in self._native.default_inputs()]

    def save(self, prefix: Path, *, weights: bool = True) -> None:
        """Writes PREFIX_topo.pbtxt and, with `weights`, PREFIX_params.pb."""
        self._native.write(os.fspath(prefix), weights, "")

    def to_dot(self) -> str:
        """The dataflow graph in Graphviz's language."""
        return self._native.to_dot()

    def _network(self, options: _core.Options) -> _core.Network:
        return _core.Network(self._native, options, self._given)

    def __reduce__(self) -> tuple[object, tuple[_Recipe]]:
        if self._recipe is None:
            raise TypeError("a model that was built in Python cannot be pickled: save and load it")
        return _Recipe.load, (self._recipe,)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, side)) for side in (self.inputs, self.outputs))
        return f"<Model {self.name}: {len(self._native.nodes())} nodes, ({inputs}) -> ({outputs})>"


def load(
    source: Path,
    params: Path | None = None,
    *,
    dims: Mapping[str, int] | None = None,
    inputs: Inputs | None = None,
    litert_rounding: bool = False,
) -> Model:
    """Reads a model. Its weights are read only when values are computed.

    Args:
        source: An ONNX, TFLite or TOSA file, a protobuf topology, a SCALE-Sim layer table, or the
            name of a built-in network.
        params: The parameter file of a protobuf topology.
        dims: Sizes of symbolic dimensions, or the settings of a built-in network.
        inputs: For a model whose shapes or branches depend on its inputs.
        litert_rounding: Round TFLite's fully connected layers as LiteRT 1.3 and later do.
    """
    paths = os.fspath(source), os.fspath(params or "")
    sizes = {name: operator.index(size) for name, size in (dims or {}).items()}
    return _Recipe(*paths, sizes, named_arrays(inputs), litert_rounding).load()


def built_in_networks() -> list[str]:
    """The names that `load` takes in place of a file."""
    return _core.built_in_networks()


def nodes_of(graph: _core.Graph) -> list[Node]:
    return [
        Node(node.name, node.op, _describe(graph, node.inputs), _describe(graph, node.outputs))
        for node in graph.nodes()
    ]


def _describe(graph: _core.Graph, ids: list[int]) -> list[TensorInfo]:
    values = (graph.value(value) for value in ids if value >= 0)
    return [TensorInfo(name, tuple(dims), dtype) for name, dims, dtype in values]
