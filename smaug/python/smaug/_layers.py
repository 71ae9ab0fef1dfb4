"""The layers and activations of `smaug.nn`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from smaug._core import InputError
from smaug.enums import DataLayout, OpType, PaddingType
from smaug.graph import Tensor, as_activation, current_graph, original
from smaug.tensor import reorder

ActivationParams: TypeAlias = Mapping[str, float] | None

#: For each function: its operator, the schema's field for its parameters, and their defaults.
_ACTIVATIONS: dict[str, tuple[OpType, str, dict[str, float]]] = {
    "relu": (OpType.ReLU, "", {}),
    "lrelu": (OpType.LReLU, "lrelu_params", {"slope": 0.2}),
    "elu": (OpType.ELU, "elu_params", {"alpha": 0.1}),
    "selu": (OpType.SELU, "elu_params", {"alpha": 1.6733, "lambda_param": 1.0507}),
    "tanh": (OpType.Tanh, "", {}),
    "hard_tanh": (OpType.HardTanh, "hard_tanh_params", {"min": -1, "max": 1}),
    "sigmoid": (OpType.Sigmoid, "", {}),
    "softmax": (OpType.Softmax, "", {}),
}
_PADDINGS = {"same": PaddingType.SamePadding, "valid": PaddingType.ValidPadding}


def convolution(
    input_tensor: Tensor,
    filter_tensor: Tensor,
    stride: Sequence[int],
    padding: str,
    activation: str | None = None,
    activation_params: ActivationParams = None,
    name: str = "conv",
) -> Tensor:
    """A 2-D convolution. "same" pads by the kernel's size less one, whatever the stride."""
    if padding not in _PADDINGS:
        raise InputError(f"{name}: unknown padding '{padding}'; expected same or valid")
    operands = [_as_image(as_activation(input_tensor)), _as_image(filter_tensor)]
    params = {"conv_params": {"padding": _PADDINGS[padding], "stride": stride}}
    return original(
        OpType.Convolution3d, operands, name, params | _fused(activation, activation_params)
    )[0]


def mat_mul(
    input_tensor: Tensor,
    weight_tensor: Tensor,
    activation: str | None = None,
    activation_params: ActivationParams = None,
    name: str = "mat_mul",
) -> Tensor:
    """A fully connected layer, with weights [outputs, inputs] in NC or [inputs, outputs] in CN."""
    operands = [reorder(as_activation(input_tensor), DataLayout.NC), weight_tensor]
    return original(OpType.InnerProduct, operands, name, _fused(activation, activation_params))[0]


def batch_norm(
    input_tensor: Tensor,
    mean_tensor: Tensor,
    var_tensor: Tensor,
    gamma_tensor: Tensor,
    beta_tensor: Tensor,
    activation: str | None = None,
    activation_params: ActivationParams = None,
    name: str = "batch_norm",
) -> Tensor:
    """(x - mean) * var * gamma + beta: `var_tensor` holds 1 / sqrt(variance + epsilon)."""
    x = as_activation(input_tensor)
    x = _as_image(x) if len(x.shape.dims) == 4 else x
    operands = [x, mean_tensor, var_tensor, gamma_tensor, beta_tensor]
    return original(OpType.BatchNorm, operands, name, _fused(activation, activation_params))[0]


def max_pool(
    input_tensor: Tensor, pool_size: Sequence[int], stride: Sequence[int], name: str = "max_pool"
) -> Tensor:
    """The largest value in each window, without padding."""
    params = {"pool_params": {"pool_size": pool_size, "stride": stride}}
    return original(OpType.MaxPooling, [_as_image(as_activation(input_tensor))], name, params)[0]


def relu(input_tensor: Tensor, name: str = "relu") -> Tensor:
    """max(x, 0)"""
    return activate("relu", input_tensor, {}, name)


def lrelu(input_tensor: Tensor, slope: float = 0.2, name: str = "lrelu") -> Tensor:
    """x, or slope * x where it is negative."""
    return activate("lrelu", input_tensor, {"slope": slope}, name)


def elu(input_tensor: Tensor, alpha: float = 0.1, name: str = "elu") -> Tensor:
    """x, or alpha * (exp(x) - 1) where it is negative."""
    return activate("elu", input_tensor, {"alpha": alpha}, name)


def selu(
    input_tensor: Tensor, alpha: float = 1.6733, lambda_param: float = 1.0507, name: str = "selu"
) -> Tensor:
    """lambda_param * elu(x, alpha)"""
    return activate("selu", input_tensor, {"alpha": alpha, "lambda_param": lambda_param}, name)


def tanh(input_tensor: Tensor, name: str = "tanh") -> Tensor:
    """The hyperbolic tangent."""
    return activate("tanh", input_tensor, {}, name)


def hard_tanh(
    input_tensor: Tensor, min: float = -1, max: float = 1, name: str = "hard_tanh"
) -> Tensor:
    """x, clamped to [min, max]."""
    return activate("hard_tanh", input_tensor, {"min": min, "max": max}, name)


def sigmoid(input_tensor: Tensor, name: str = "sigmoid") -> Tensor:
    """1 / (1 + exp(-x))"""
    return activate("sigmoid", input_tensor, {}, name)


def softmax(input_tensor: Tensor, name: str = "softmax") -> Tensor:
    """Over each row. An image is flattened first."""
    x = as_activation(input_tensor)
    return activate("softmax", reorder(x, DataLayout.NC) if len(x.shape.dims) == 4 else x, {}, name)


def activate(function: str, x: Tensor, given: ActivationParams, name: str) -> Tensor:
    params = _fused(function, given)
    return original(params["act_params"].pop("activation"), [as_activation(x)], name, params)[0]


def _fused(function: str | None, given: ActivationParams) -> dict[str, Any]:
    if function is None:
        return {}
    if function not in _ACTIVATIONS:
        raise InputError(f"unknown activation '{function}'; expected {', '.join(_ACTIVATIONS)}")
    operator, field, defaults = _ACTIVATIONS[function]
    for key in given or {}:
        if key not in defaults:
            raise InputError(f"{function} has no parameter '{key}'")
    params = {field: {**defaults, **(given or {})}} if field else {}
    return {"act_params": {"activation": operator, **params}}


def _as_image(tensor: Tensor) -> Tensor:
    return reorder(tensor, current_graph().image_layout)
