"""Graphs and tensors of SMAUG's Python API, on the C++ builder."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar, Token
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from smaug import _core
from smaug._core import InputError
from smaug._values import Array, Path, as_array
from smaug.enums import DataLayout, DataStorageFormat, DataType, HostMemoryAccessPolicy, OpType
from smaug.model import Model, Node, nodes_of

_TYPE_NAMES = {
    DataType.Int32: "int32",
    DataType.Int64: "int64",
    DataType.Float16: "fp16",
    DataType.Float32: "fp32",
    DataType.Float64: "fp64",
    DataType.Bool: "bool",
}


class _Backend(NamedTuple):
    dtype: str
    image_layout: DataLayout


_BACKENDS = {
    "Reference": _Backend("fp32", DataLayout.NCHW),
    "SMV": _Backend("fp16", DataLayout.NHWC),
}
_current: "ContextVar[Graph]" = ContextVar("graph")


class Quantization(NamedTuple):
    """real = scale * (code - zero_point): one pair, or one for each position along `axis`."""

    scale: ArrayLike
    zero_point: ArrayLike = 0
    axis: int = 0

    def _native(self) -> tuple[list[float], list[int], int]:
        scales, zero_points = np.broadcast_arrays(np.ravel(self.scale), np.ravel(self.zero_point))
        return scales.tolist(), zero_points.tolist(), self.axis


class Shape(NamedTuple):
    """A tensor's sizes, and what they mean."""

    dims: list[int]
    layout: DataLayout


class Tensor:
    """Stored values, or the result of an operator.

    A stored tensor is a weight unless it goes through `input_data`. With `dims` and no
    `tensor_data` it can be timed but has no values.

    Args:
        data_type: A `DataType`, or a name such as "int8". By default it is that of `tensor_data`,
            else the backend's.
    """

    def __init__(
        self,
        dims: Sequence[int] | None = None,
        name: str | None = None,
        data_layout: int = DataLayout.NCHW,
        data_type: int | str | None = None,
        data_format: int = DataStorageFormat.Uncompressed,
        tensor_data: ArrayLike | None = None,
        *,
        quantization: Quantization | None = None,
    ) -> None:
        if data_format != DataStorageFormat.Uncompressed:
            raise InputError("the only data_format is Uncompressed")
        self.name = name
        self.quantization = quantization
        self.tensor_data: Array | None = None if tensor_data is None else as_array(tensor_data)
        self.dtype = _type_name(data_type)
        if self.tensor_data is not None:
            dims = self.tensor_data.shape
            self.dtype = self.dtype or self.tensor_data.dtype.name
        if dims is None:
            raise InputError("a Tensor needs dims or tensor_data")
        self.shape = Shape([int(size) for size in dims], DataLayout(data_layout))
        self._graph: Graph | None = None

    def dims(self, index: int) -> int:
        """The size of one dimension."""
        return self.shape.dims[index]

    def __repr__(self) -> str:
        return f"<Tensor {self.name}: {self.dtype}{self.shape.dims} {self.shape.layout.name}>"


class Graph:
    """A network under construction. Inside `with graph:`, each operator adds its node to it.

    It goes straight into a `Simulator` or a sweep. Unless `set_outputs` names them, its outputs are
    the results that nothing reads, the deepest first.

    Args:
        backend: "Reference" puts images in NCHW, and "SMV" in NHWC.
        mem_policy: Recorded in the topology file.
    """

    def __init__(
        self,
        name: str = "DefaultGraph",
        backend: str = "Reference",
        mem_policy: int = HostMemoryAccessPolicy.AllDma,
    ) -> None:
        if backend not in _BACKENDS:
            raise InputError(f"unknown backend '{backend}'; expected Reference or SMV")
        self.name = name
        self.backend = backend
        self.mem_policy = HostMemoryAccessPolicy(mem_policy)
        self._builder = _core.Builder(name)
        self._values: dict[Tensor, int] = {}
        self._outputs: list[int] = []
        self._initial_states: list[int] = []
        self._names = Counter[str]()
        self._tokens: list[Token[Graph]] = []

    def __enter__(self) -> Self:
        self._tokens.append(_current.set(self))
        return self

    def __exit__(self, *error: object) -> None:
        _current.reset(self._tokens.pop())

    def set_outputs(self, *tensors: Tensor) -> None:
        self._outputs = [self.value_of(tensor) for tensor in tensors]

    def model(self) -> Model:
        """The graph as it now stands."""
        if not self._builder.graph.inputs():
            message = f"'{self.name}' is all constants, and so takes no time: use input_data"
            warnings.warn(message, stacklevel=2)
        outputs = self._outputs or _unread(self._builder.graph)
        return Model(self._builder.finished(outputs, self._initial_states))

    def get_nodes(self) -> list[Node]:
        return nodes_of(self._builder.graph)

    def write_graph(self, name: Path | None = None) -> None:
        """Writes NAME_topo.pbtxt and NAME_params.pb."""
        settings = f'backend: "{self.backend}"\nmem_policy: {self.mem_policy.name}\n'
        self.model()._native.write(os.fspath(name or self.name), True, settings)

    def print_summary(self) -> None:
        """Lists the nodes."""
        print(f"{self.name} ({self.backend}, {self.mem_policy.name})")
        for node in self.get_nodes():
            inputs, outputs = (", ".join(map(str, side)) for side in (node.inputs, node.outputs))
            print(f"  {node.name} = {node.op}({inputs}) -> {outputs}")

    def __repr__(self) -> str:
        return f"<Graph {self.name}: {len(self._builder.graph.nodes())} nodes>"

    # What follows is for the operators of this package.

    @property
    def image_layout(self) -> DataLayout:
        return _BACKENDS[self.backend].image_layout

    def value_of(self, tensor: Tensor, *, is_input: bool = False, name: str | None = None) -> int:
        """The builder's number for `tensor`. A stored one is added when it is first used."""
        if not isinstance(tensor, Tensor):
            raise TypeError(f"found {type(tensor).__name__}, expected a smaug.Tensor")
        if tensor not in self._values:
            if tensor._graph is not None:
                raise InputError(f"'{tensor.name}' is a result of the graph '{tensor._graph.name}'")
            self._values[tensor] = self._builder.add_tensor(
                self.unique(name or tensor.name or "data"),
                is_input,
                tensor.shape.dims,
                tensor.dtype or _BACKENDS[self.backend].dtype,
                tensor.quantization._native() if tensor.quantization else None,
                tensor.tensor_data,
            )
        return self._values[tensor]

    def initial_state(self, dims: Sequence[int], dtype: str | None, name: str) -> Tensor:
        """An NC input that is zero by default, and comes after those that the script declares."""
        state = Tensor(
            name=name,
            data_layout=DataLayout.NC,
            tensor_data=np.zeros(dims, str(dtype).replace("fp", "float")),
        )
        self._initial_states.append(self.value_of(state))
        return state

    def result(self, value: int, layout: int) -> Tensor:
        name, dims, dtype = self._builder.graph.value(value)
        tensor = Tensor(dims, name, layout, dtype)
        tensor._graph = self
        self._values[tensor] = value
        return tensor

    def unique(self, name: str) -> str:
        """`name`, with a number after it if it is taken."""
        unique = name
        while unique in self._names:
            self._names[name] += 1
            unique = f"{name}_{self._names[name]}"
        self._names[unique] = 0
        return unique


def current_graph() -> Graph:
    graph = _current.get(None)
    if graph is None:
        raise InputError("operators must be called inside `with smaug.Graph(...):`")
    return graph


def input_data(input_tensor: Tensor, name: str | None = None) -> Tensor:
    """Makes a stored tensor an input of the graph. Its values are the input's default."""
    graph = current_graph()
    if (
        input_tensor._graph is None
        and graph._values.get(input_tensor) not in graph._builder.graph.inputs()
    ):
        graph._values.pop(input_tensor, None)
    return graph.result(
        graph.value_of(input_tensor, is_input=True, name=name), input_tensor.shape.layout
    )


def as_activation(tensor: Tensor) -> Tensor:
    """What a layer works on is an input, even if the script did not say so."""
    current_graph().value_of(tensor, is_input=True)
    return tensor


def operators() -> dict[str, str]:
    """What `op` takes: each operator's inputs, result and attributes, by its name."""
    return {
        name: f"{summary} Attributes: {', '.join(attributes) or 'none'}."
        for name, (summary, attributes) in _core.operators().items()
    }


def op(
    operator: str,
    /,
    *inputs: Tensor | None,
    name: str | None = None,
    result_type: int | str | None = None,
    quantization: Quantization | None = None,
    **attributes: Any,
) -> Any:
    """Adds any of `operators()`: `op("Gelu", x, approximate="tanh")`.

    Operands are taken as they are, whatever their layouts. None leaves an optional one out.
    Quantised operators need `result_type` and `quantization`.

    Returns:
        The result, or a list if there are several.
    """
    graph = current_graph()
    values = graph._builder.add_node(
        operator,
        [-1 if tensor is None else graph.value_of(tensor) for tensor in inputs],
        {key: _attribute(value) for key, value in attributes.items() if value is not None},
        graph.unique(name or operator),
        _type_name(result_type),
        quantization._native() if quantization else None,
    )
    results = [_like_first(graph, value, inputs) for value in values]
    return results[0] if len(results) == 1 else results


def built(
    method: Callable[..., int], inputs: Sequence[Tensor], *settings: object, name: str
) -> Tensor:
    """Calls a method of the C++ builder."""
    graph = current_graph()
    value = method(graph._builder, *map(graph.value_of, inputs), *settings, graph.unique(name))
    return _like_first(graph, value, inputs)


def original(
    operator: OpType,
    inputs: Sequence[Tensor],
    name: str,
    params: Mapping[str, Any] | None = None,
    *,
    layout: int | None = None,
    output_dims: Sequence[Sequence[int]] = (),
) -> list[Tensor]:
    """Adds one of SMAUG's nodes, by the code that reads them from its files."""
    graph = current_graph()
    layout = inputs[0].shape.layout if layout is None else DataLayout(layout)
    outputs = [{"shape": {"dims": dims, "layout": layout}} for dims in output_dims]
    values = graph._builder.add_original(
        graph.unique(name),
        _text_format({"op": operator, "params": params or {}, "output_tensors": outputs})[1:-1],
        [(graph.value_of(tensor), int(tensor.shape.layout)) for tensor in inputs],
    )
    return [graph.result(value, layout) for value in values]


def _text_format(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + " ".join(f"{key}: {_text_format(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(_text_format, value)) + "]"
    return json.dumps(np.asarray(value).item())


def _attribute(value: Any) -> Any:
    array = np.asarray(value)
    return (array.astype(int) if array.dtype == bool else array).tolist()


def _type_name(data_type: int | str | None) -> str | None:
    return data_type if isinstance(data_type, str) else _TYPE_NAMES.get(DataType(data_type or 0))


def _like_first(graph: Graph, value: int, inputs: Sequence[Tensor | None]) -> Tensor:
    """A result has the layout of the first operand of its rank; a matrix, failing that, NC."""
    rank = len(graph._builder.graph.value(value)[1])
    layouts = (each.shape.layout for each in inputs if each and len(each.shape.dims) == rank)
    return graph.result(value, next(layouts, DataLayout.NC if rank == 2 else DataLayout.X))


def _unread(graph: _core.Graph) -> list[int]:
    """The results of the nodes that nothing reads: the deepest first, and of those the latest."""
    nodes = graph.nodes()
    read = {value for node in nodes for value in node.inputs}
    depth: dict[int, int] = {}
    for node in nodes:
        depth |= dict.fromkeys(
            node.outputs, 1 + max((depth.get(v, 0) for v in node.inputs), default=0)
        )
    sinks = [
        value for node in reversed(nodes) if read.isdisjoint(node.outputs) for value in node.outputs
    ]
    return sorted(sinks, key=lambda value: -depth[value])
