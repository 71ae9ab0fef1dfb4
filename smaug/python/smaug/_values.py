"""Python's and NumPy's values as the compiled module takes them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smaug._core import InputError

Array: TypeAlias = NDArray[Any]
Path: TypeAlias = str | os.PathLike[str]
#: Arrays in the model's input order, arrays by name, or the one array of a single input.
Inputs: TypeAlias = Iterable[ArrayLike] | Mapping[str, ArrayLike] | Array


def as_array(values: ArrayLike) -> Array:
    """Row-major and in the machine's byte order. The types of ml_dtypes get their stand-ins."""
    array = np.asarray(values)
    stand_in = {"bfloat16": np.float32, "int4": np.int8}.get(array.dtype.name)
    if stand_in is None and (array.dtype.kind not in "biuf" or array.itemsize > 8):
        raise InputError(f"found an array of {array.dtype}, expected real numbers or booleans")
    return np.asarray(array, stand_in or array.dtype.newbyteorder("="), order="C")


def named_arrays(inputs: Inputs | None) -> list[tuple[str, Array]]:
    if inputs is None:
        return []
    if hasattr(inputs, "__array__"):  # PyTorch's and JAX's tensors too.
        return [("", as_array(np.asarray(inputs)))]
    if isinstance(inputs, Mapping):
        return [(name, as_array(values)) for name, values in inputs.items()]
    return [("", as_array(values)) for values in inputs]


def as_text(value: object) -> str:
    """A setting as the command line takes it."""
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)
