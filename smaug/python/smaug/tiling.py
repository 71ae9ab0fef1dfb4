"""Cutting arrays into tiles, halos included, as SMAUG's tensor utilities do."""

from collections.abc import Iterator, Sequence
from typing import Literal

from numpy.typing import ArrayLike

from smaug import _core
from smaug._values import Array, as_array


class TiledArray:
    """A copy of an array, cut into tiles. It is a sequence of them, in row-major order.

    The tiles may be written to; `untile` gathers them.

    Attributes:
        grid: The number of tiles along each dimension.
        origins: Where each tile starts in the array.
    """

    def __init__(self, native: _core.TiledTensor) -> None:
        self._native = native
        self._tiles = [native.tile(index) for index in range(native.size())]
        self.grid = tuple(native.grid())
        self.origins = [tuple(native.origin(index)) for index in range(native.size())]

    def __len__(self) -> int:
        return len(self._tiles)

    def __getitem__(self, index: int) -> Array:
        return self._tiles[index]

    def __iter__(self) -> Iterator[Array]:
        return iter(self._tiles)

    def untile(self) -> Array:
        """The array with the tiles' present values. Where they overlap, the later one wins."""
        return self._native.untile().copy()

    def __repr__(self) -> str:
        return f"<TiledArray: a grid of {self.grid}, the first tile {self[0].shape}>"


def tile(
    array: ArrayLike,
    shape: Sequence[int],
    *,
    window: Sequence[int] = (0, 0),
    stride: Sequence[int] = (1, 1),
    padding: Literal["same", "valid"] = "valid",
    channels_last: bool = True,
) -> TiledArray:
    """Cuts `array` into boxes of at most `shape`. The last on an axis takes what remains.

    With a `window` of (rows, columns) that slides over an NHWC or NCHW image, each position of the
    window lies in one tile, so neighbours share a halo of window - stride rows or columns.
    """
    if padding not in ("same", "valid"):
        raise _core.InputError(f"unknown padding '{padding}'; expected same or valid")
    return TiledArray(
        _core.tile(as_array(array), shape, channels_last, window, stride, padding == "same")
    )


def tile_runs(array: ArrayLike, length: int) -> TiledArray:
    """Cuts the elements of `array`, in row-major order, into runs of 1 x `length`."""
    return TiledArray(_core.tile_runs(as_array(array), length))


def padded_tile_size(most: int, padding: int, window: int, stride: int) -> int:
    """The largest size up to `most` in which, after `padding`, a window ends at the very end."""
    return _core.padded_tile_size(most, padding, window, stride)


def copy_region(
    target: Array,
    source: ArrayLike,
    target_origin: Sequence[int],
    source_origin: Sequence[int],
    size: Sequence[int],
) -> None:
    """Copies the box of `size` between arrays of one type. Refuses to reach outside either."""
    target[...] = _core.copy_region(
        as_array(target), as_array(source), target_origin, source_origin, size
    )


def copy_run(
    target: Array,
    source: ArrayLike,
    target_origin: Sequence[int],
    source_origin: Sequence[int],
    count: int,
) -> None:
    """Copies `count` elements in row-major order. The two arrays may differ in shape and rank."""
    target[...] = _core.copy_run(
        as_array(target), as_array(source), target_origin, source_origin, count
    )
