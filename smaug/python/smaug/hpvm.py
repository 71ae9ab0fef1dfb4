"""HPVM's thirteen tensor operations, on NCHW tensors. Pairs of sizes are (rows, columns)."""

import os
from collections.abc import Sequence

from smaug._core import Builder, Sliding
from smaug._values import Path
from smaug.enums import DataLayout
from smaug.graph import Tensor, built, current_graph


def read_weights(path: Path, dims: Sequence[int]) -> Tensor:
    """One of HPVM's `.bin` files: float32 without a header. It is read when values are needed."""
    graph = current_graph()
    return graph.result(graph._builder.raw_weights(os.fspath(path), dims), DataLayout.NCHW)


def add(x: Tensor, bias: Tensor, name: str = "add") -> Tensor:
    """Dimensions of size one are broadcast."""
    return built(Builder.add, [x, bias], name=name)


def mul(x: Tensor, weights: Tensor, name: str = "mul") -> Tensor:
    """The matrix product of x as [N, K] and weights [1, 1, K, M], as [N, M, 1, 1].

    Weights [K, M] give [N, M].
    """
    return built(Builder.mul, [x, weights], name=name)


def relu(x: Tensor, name: str = "relu") -> Tensor:
    """max(x, 0)"""
    return built(Builder.relu, [x], name=name)


def clipped_relu(x: Tensor, min: float = 0, max: float = 6, name: str = "clipped_relu") -> Tensor:
    """x, clamped to [min, max]."""
    return built(Builder.clipped_relu, [x], min, max, name=name)


def tanh(x: Tensor, name: str = "tanh") -> Tensor:
    """The hyperbolic tangent."""
    return built(Builder.tanh, [x], name=name)


def sigmoid(x: Tensor, name: str = "sigmoid") -> Tensor:
    """1 / (1 + exp(-x))"""
    return built(Builder.sigmoid, [x], name=name)


def softmax(x: Tensor, name: str = "softmax") -> Tensor:
    """Over the channels."""
    return built(Builder.softmax, [x], name=name)


def convolution(
    x: Tensor,
    filter: Tensor,
    pad: Sequence[int] = (0, 0),
    stride: Sequence[int] = (1, 1),
    name: str = "convolution",
) -> Tensor:
    """`filter` is [outputs, channels, rows, columns]."""
    return built(Builder.convolution, [x, filter], Sliding(pad, stride), name=name)


def group_convolution(
    x: Tensor,
    filter: Tensor,
    pad: Sequence[int] = (0, 0),
    stride: Sequence[int] = (1, 1),
    name: str = "group_convolution",
) -> Tensor:
    """`filter` is [outputs, channels / groups, rows, columns], which gives the number of groups."""
    return built(Builder.group_convolution, [x, filter], Sliding(pad, stride), name=name)


def batch_norm(
    x: Tensor,
    gamma: Tensor,
    beta: Tensor,
    mean: Tensor,
    variance: Tensor,
    epsilon: float = 1e-3,
    name: str = "batch_norm",
) -> Tensor:
    """The parameters have one element for each channel, in any shape."""
    return built(Builder.batch_norm, [x, gamma, beta, mean, variance], epsilon, name=name)


def pool_max(
    x: Tensor,
    window: Sequence[int],
    pad: Sequence[int] = (0, 0),
    stride: Sequence[int] = (1, 1),
    name: str = "pool_max",
) -> Tensor:
    """The largest value of each window, padding left out."""
    return built(Builder.pool_max, [x], window, Sliding(pad, stride), name=name)


def pool_min(
    x: Tensor,
    window: Sequence[int],
    pad: Sequence[int] = (0, 0),
    stride: Sequence[int] = (1, 1),
    name: str = "pool_min",
) -> Tensor:
    """The smallest value of each window, padding left out."""
    return built(Builder.pool_min, [x], window, Sliding(pad, stride), name=name)


def pool_mean(
    x: Tensor,
    window: Sequence[int],
    pad: Sequence[int] = (0, 0),
    stride: Sequence[int] = (1, 1),
    name: str = "pool_mean",
) -> Tensor:
    """The mean of each window, padding left out of the count too."""
    return built(Builder.pool_mean, [x], window, Sliding(pad, stride), name=name)
