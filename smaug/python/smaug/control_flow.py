"""Branches. Only those that the inputs take are planned, timed and run."""

from collections.abc import Callable, Sequence

from smaug._core import InputError
from smaug.enums import OpType
from smaug.graph import Tensor, original


def switch(input_tensor: Tensor, pred: Tensor, name: str = "switch") -> list[Tensor]:
    """Returns [false branch, true branch]. The one boolean in `pred` says which gets the tensor."""
    return original(OpType.Switch, [input_tensor, pred], name)


def merge(input_tensors: Sequence[Tensor], name: str = "merge") -> Tensor:
    """The first of the tensors whose branch is taken."""
    return original(OpType.Merge, input_tensors, name)[0]


def cond(
    predication: Tensor,
    true_fn: Callable[[], Tensor | Sequence[Tensor]],
    false_fn: Callable[[], Tensor | Sequence[Tensor]],
    name: str = "cond",
) -> list[Tensor]:
    """The results of `true_fn` if `predication` holds, else those of `false_fn`."""
    if_true, if_false = _listed(true_fn()), _listed(false_fn())
    if len(if_true) != len(if_false):
        raise InputError(f"{name}: the branches give {len(if_true)} and {len(if_false)} tensors")
    # Switching the results is enough: what only the other branch needs is then dropped.
    return [
        merge(
            [
                switch(yes, predication, f"{name}:true")[1],
                switch(no, predication, f"{name}:false")[0],
            ],
            name,
        )
        for yes, no in zip(if_true, if_false, strict=True)
    ]


def _listed(results: Tensor | Sequence[Tensor]) -> list[Tensor]:
    return [results] if isinstance(results, Tensor) else list(results)
