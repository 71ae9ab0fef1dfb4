"""The layers of SMAUG's API. Images are first brought into the layout of the graph's backend."""

from smaug._layers import (
    batch_norm,
    convolution,
    elu,
    hard_tanh,
    lrelu,
    mat_mul,
    max_pool,
    relu,
    selu,
    sigmoid,
    softmax,
    tanh,
)
from smaug._sequences import LSTM, BahdanauAttention, BidirectionalLSTM

__all__ = [
    "LSTM",
    "BahdanauAttention",
    "BidirectionalLSTM",
    "batch_norm",
    "convolution",
    "elu",
    "hard_tanh",
    "lrelu",
    "mat_mul",
    "max_pool",
    "relu",
    "selu",
    "sigmoid",
    "softmax",
    "tanh",
]
