"""Operators that rearrange tensors."""

from collections.abc import Sequence

from smaug._core import InputError
from smaug.enums import DataLayout, OpType
from smaug.graph import Tensor, original


def reorder(input_tensor: Tensor, target_layout: int, name: str = "reorder") -> Tensor:
    """Permutes to `target_layout`. From four dimensions to NC, flattens in the present order."""
    if input_tensor.shape.layout == target_layout:
        return input_tensor
    return original(OpType.Reorder, [input_tensor], name, layout=target_layout, output_dims=[[]])[0]


def flatten(input_tensor: Tensor, name: str = "flatten") -> Tensor:
    """An image as NC."""
    return reorder(input_tensor, DataLayout.NC, name)


def concat(input_tensors: Sequence[Tensor], axis: int = 0, name: str = "concat") -> Tensor:
    """Joins tensors along `axis`."""
    if not input_tensors:
        raise InputError(f"{name}: there are no tensors to join")
    return original(OpType.Concat, input_tensors, name, {"concat_params": {"concat_axis": axis}})[0]


def split(
    input_tensor: Tensor,
    num_or_size_splits: int | Sequence[int],
    axis: int = 0,
    name: str = "split",
) -> list[Tensor]:
    """Cuts `axis` into a number of equal pieces, or into pieces of the listed sizes."""
    extent, sizes = input_tensor.dims(axis), num_or_size_splits
    if not isinstance(sizes, Sequence):
        if sizes <= 0 or extent % sizes != 0:
            raise InputError(f"{name}: cannot cut {extent} into {sizes} equal pieces")
        sizes = [extent // sizes] * sizes
    pieces = [list(input_tensor.shape.dims) for _ in sizes]
    for piece, size in zip(pieces, sizes, strict=True):
        piece[axis] = size
    params = {"split_params": {"split_axis": axis}}
    return original(OpType.Split, [input_tensor], name, params, output_dims=pieces)


def reshape(
    input_tensor: Tensor, shape: Sequence[int], layout: int, name: str = "reshape"
) -> Tensor:
    """The same elements in row-major order, with other sizes."""
    return original(OpType.Reshape, [input_tensor], name, layout=layout, output_dims=[shape])[0]


def expand_dims(input_tensor: Tensor, axis: int = 0, name: str = "expand_dims") -> Tensor:
    """Adds a time axis of size one to an NC tensor: axis 1 gives NTC, and axis 2 NCT."""
    dims = input_tensor.shape.dims
    if len(dims) != 2 or axis not in (1, 2):
        raise InputError(f"{name}: found {dims} and axis {axis}, expected NC and axis 1 or 2")
    layout = DataLayout.NTC if axis == 1 else DataLayout.NCT
    return reshape(input_tensor, [*dims[:axis], 1, *dims[axis:]], layout, name)


def squeeze(input_tensor: Tensor, axis: int, name: str = "squeeze") -> Tensor:
    """Drops an axis of size one from an NTC or NCT tensor, which gives NC."""
    dims = list(input_tensor.shape.dims)
    if len(dims) != 3 or dims.pop(axis) != 1:
        raise InputError(f"{name}: cannot drop axis {axis} of {input_tensor.shape.dims} to get NC")
    return reshape(input_tensor, dims, DataLayout.NC, name)


def unstack(input_tensor: Tensor, axis: int, name: str = "unstack") -> list[Tensor]:
    """An NC tensor for each position along `axis`."""
    pieces = split(input_tensor, input_tensor.dims(axis), axis, f"{name}:split")
    return [squeeze(piece, axis, f"{name}:squeeze") for piece in pieces]


def repeat(input_tensor: Tensor, multiples: Sequence[int], name: str = "repeat") -> Tensor:
    """Tiles the whole tensor, `multiples` times along each axis."""
    dims = input_tensor.shape.dims
    if len(multiples) != len(dims):
        raise InputError(f"{name}: found {len(multiples)} multiples, expected {len(dims)}")
    repeated = [size * times for size, times in zip(dims, multiples, strict=True)]
    return original(OpType.Repeat, [input_tensor], name, output_dims=[repeated])[0]


def stack(input_tensor: Tensor, multiple: int, axis: int, name: str = "stack") -> Tensor:
    """Adds `axis`, as `expand_dims` does, and repeats along it."""
    expanded = expand_dims(input_tensor, axis, f"{name}:expand_dims")
    return repeat(expanded, [multiple if at == axis else 1 for at in range(3)], f"{name}:repeat")


def padding(input_tensor: Tensor, padding_size: Sequence[int], name: str = "padding") -> Tensor:
    """Adds zeros: before and after the first dimension, then the second, and so on."""
    params = {"padding_params": {"padding_size": padding_size}}
    return original(OpType.Padding, [input_tensor], name, params)[0]
